// The worst errors seen, for SOLVENT_TEST_REPORT.
#pragma once

#include <string>

#include "contract/judge.hpp"

namespace solvent::conformance {

/// `error` is in eps, and `ratio` is that of the error to its bound.
void record(std::string_view operation, DType dtype, const std::string& route, double error,
            double ratio);
/// The worst of a verdict on `a`. If `truncated`, the errors count only against their bounds.
void record(std::string_view operation, DType dtype, const std::string& route,
            const contract::Matrix& a, const contract::Verdict& verdict, bool truncated = false);
void record(const contract::Problem& problem, const std::string& route,
            const contract::Verdict& verdict);
/// LAPACK's errors, under the route "lapack". Where it fails, they are left out.
void record_lapack(const contract::Problem& problem, std::vector<contract::Measure> measures);

/// Appends a line for each operation, dtype and route: those three, the worst error in eps, the
/// worst ratio of an error to its bound, and the number of answers judged.
void append_report();

}  // namespace solvent::conformance
