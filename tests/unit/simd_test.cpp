// The choice of the CPU's instruction set and route, and life without LAPACK.
#include "backends/cpu/instruction_set.hpp"
#include "support.hpp"

namespace solvent::unit {
namespace {

/// Inverts, checks an entry of each A X, and returns the route.
std::string route_of_inv(std::int64_t batch, std::int64_t n) {
  const Queue queue("cpu");
  const std::vector<double> values = dominant(batch, n);
  const ConstView a(values.data(), {batch, n, n});
  std::string route;
  const Array x = inv(queue, a, {.route_taken = &route});
  const std::vector<double> products = matmul(queue, a, x).to_host<double>();
  for (std::int64_t i = 0; i < batch; ++i) {
    if (std::abs(products[(i + 1) * n * n - 1] - 1) > 1e-12) return "wrong";
  }
  return route;
}

/// Each case runs in a process of its own, from its start.
class Simd : public testing::Test {
 protected:
  Simd() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(Simd, ServesSmallMatricesAndLeavesLargeOnesToLapack) {
  EXPECT_EQ(route_of_inv(1, 3), "own");
  EXPECT_EQ(route_of_inv(1000, 16), "own");
  EXPECT_EQ(route_of_inv(1, 100), "vendor");
  EXPECT_EQ(route_of_inv(20, 200), "vendor");
}

TEST_F(Simd, TakesTheSetThatTheVariableNames) {
  const auto child = [](cpu::InstructionSet set) {
    setenv("SOLVENT_SIMD", std::string(name_of(set)).c_str(), 1);
    std::exit(cpu::instruction_set() == set && route_of_inv(5, 4) == "own" ? 0 : 1);
  };
  EXPECT_EXIT(child(cpu::InstructionSet::scalar), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(child(cpu::InstructionSet::baseline), testing::ExitedWithCode(0), "");
}

TEST_F(Simd, RefusesAnUnknownSet) {
  const auto child = [] {
    setenv("SOLVENT_SIMD", "sse9", 1);
    const auto call = [] { route_of_inv(1, 3); };
    std::exit(fails_with(ErrorCode::invalid_argument, {"SOLVENT_SIMD", "sse9"}, call) ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

TEST_F(Simd, ServesEverySizeWithoutLapack) {
  const auto child = [] {
    setenv("SOLVENT_LAPACK", "/absent/liblapack.so", 1);
    for (const BackendReport& report : diagnose()) {
      if (report.name != "cpu" || report.devices.empty()) continue;
      for (const std::string& note : report.notes) std::fputs(note.c_str(), stderr);
    }
    std::exit(route_of_inv(2, 300) == "own" ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "without LAPACK.*slower");
}

}  // namespace
}  // namespace solvent::unit
