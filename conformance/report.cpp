#include "report.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "settings.hpp"

namespace solvent::conformance {
namespace {

struct Worst {
  double error = 0, ratio = 0;
  Index count = 0;
};

std::mutex table_mutex;
/// By operation, type and route.
std::map<std::tuple<std::string_view, std::string_view, std::string>, Worst> table;

}  // namespace

void record(std::string_view operation, DType dtype, const std::string& route, double error,
            double ratio) {
  const std::scoped_lock lock(table_mutex);
  Worst& worst = table[{operation, name_of(dtype), route}];
  worst = {std::max(worst.error, error), std::max(worst.ratio, ratio), worst.count + 1};
}

void record(std::string_view operation, DType dtype, const std::string& route, const Matrix& a,
            const Verdict& verdict, bool truncated) {
  Worst worst;
  // Rounding alone never takes LAPACK so far: a number has left the range of the type.
  const double widest_bound = 1000 * epsilon_of(dtype) * double(std::max(a.rows(), a.cols()));
  for (const Measure& measure : verdict.measures) {
    if (std::isinf(measure.bound)) continue;
    if (!truncated && measure.bound <= widest_bound)
      worst.error = std::max(worst.error, measure.error / epsilon_of(dtype));
    worst.ratio = std::max(worst.ratio, measure.error / measure.bound);
  }
  record(operation, dtype, route, worst.error, worst.ratio);
}

void record(const Problem& problem, const std::string& route, const Verdict& verdict) {
  // A cutoff that the caller raised makes an error on purpose.
  const bool truncated = problem.options.rcond.has_value() || problem.options.atol > 0;
  record(name_of(problem.operation), problem.dtype, route, problem.inputs.at(0), verdict,
         truncated);
}

void record_lapack(const Problem& problem, std::vector<Measure> measures) {
  if (std::ranges::any_of(measures, [](const Measure& each) { return std::isinf(each.error); }))
    return;
  for (Measure& each : measures)
    each.bound = 10 * std::max(each.error, 2 * epsilon_of(problem.dtype));
  record(problem, "lapack", {measures, {}});
}

void append_report() {
  const char* path = std::getenv("SOLVENT_TEST_REPORT");
  if (path == nullptr || *path == '\0') return;
  std::ofstream file(path, std::ios::app);
  for (const auto& [key, worst] : table) {
    const auto& [operation, dtype, route] = key;
    // One write a line, so that shards can share the file.
    file << text(operation, '\t', dtype, '\t', route, '\t', worst.error, '\t', worst.ratio, '\t',
                 worst.count, '\n')
         << std::flush;
  }
  if (!file) throw std::runtime_error(text("cannot write the report to ", path));
}

}  // namespace solvent::conformance
