#include "cases.hpp"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "settings.hpp"

namespace solvent::conformance {
namespace {

constexpr int most_failures_kept = 8;

std::vector<Case> listed;

// Of the case that is running, whose threads may all fail at once.
std::atomic<int> call_count, failure_count;
std::mutex failures_mutex;
std::vector<std::string> kept_failures;
std::map<std::string, int> failures_by_route;

}  // namespace

void add_test(const std::string& suite, const std::string& name, std::function<void()> body,
              const std::string& route_kind) {
  listed.push_back({suite, name, route_kind, std::move(body)});
}

void count_call() { ++call_count; }

void fail(const std::string& message, const std::string& route) {
  const std::lock_guard lock(failures_mutex);
  ++failure_count;
  if (++failures_by_route[route] <= most_failures_kept) kept_failures.push_back(message);
}

std::vector<Case> list_cases() {
  // Beside a device, LAPACK only judges, and the shards of a run already fill the cores.
  if (!on_cpu()) setenv("OPENBLAS_NUM_THREADS", "1", 0);
  if (only_searches()) listed.clear();
  add_search_tests();
  if (only_searches()) return std::move(listed);
  add_operation_tests();
  add_number_tests();
  add_refinement_tests();
  add_shape_tests();
  add_large_tests();
  add_blocked_tests();
  add_lane_tests();
  add_process_tests();
  add_function_tests();
  add_matmul_tests();
  add_sparse_tests();
  add_conversion_tests();
  add_huge_product_tests();
  return std::move(listed);
}

Outcome run_case(const Case& given) {
  call_count = failure_count = 0;
  failures_by_route.clear();
  Outcome outcome;
  try {
    given.body();
    if (call_count == 0) outcome.skipped_because = "no chosen route serves this";
  } catch (const Skip& skip) {
    outcome.skipped_because = skip.reason;
  } catch (const std::exception& error) {
    fail(text("threw: ", error.what()));
  }
  outcome.failures.swap(kept_failures);
  if (const auto dropped = failure_count - std::ssize(outcome.failures); dropped > 0) {
    outcome.failures.push_back(text("and ", dropped, " more"));
  }
  if (failure_count > 0) outcome.skipped_because.clear();
  return outcome;
}

}  // namespace solvent::conformance
