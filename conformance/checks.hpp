// Holds the results of trials to the contract.
#pragma once

#include "trial.hpp"

namespace solvent::conformance {

/// Whether the route is a vendor's routine that is known to miss the accuracy bound.
bool exempt(const Trial& trial);

struct Assessment {
  /// Empty if there is none.
  std::string fault;
  /// Has no measures if the member has no answer.
  Verdict verdict{};
};

/// Checks a member's status, then its NaN outputs or their structure and accuracy.
Assessment assess(const Trial& trial, std::size_t index);
/// Fails the test for each member that has a fault.
void check(std::span<const Trial> trials);

/// Runs and checks. Returns the trials that did not throw.
std::vector<Trial> run_and_check(std::vector<Trial> trials);

/// The tolerance is absolute.
void expect_near(const Trial& trial, std::size_t member, std::size_t output, const Matrix& expected,
                 double tolerance_in_eps);

bool same_bits(const Matrix& x, const Matrix& y);

/// Members with the same inputs in both trials must have the same results, bit for bit.
void expect_same_bits(const Trial& first, const Trial& second, std::string_view when);

}  // namespace solvent::conformance
