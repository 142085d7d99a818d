// What is asked of this run, and what its tests are written in. See docs/accuracy.md.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "contract/matrix.hpp"
#include "solvent/solvent.hpp"

namespace solvent::conformance {

using namespace contract;

inline constexpr std::array all_dtypes{DType::float32, DType::float64, DType::complex64,
                                       DType::complex128};

enum class Scale { quick, cpu, full, sweep, sanitizer, emulator, emulator64 };

/// Either of the first two makes the search the only case.
struct SearchSettings {
  /// How long to search for.
  Index seconds = 0;
  /// The name of a call to repeat.
  std::string repeated{};
  /// The only one to search for that long; by default, all.
  std::string operation{};
  /// Which of how many processes this is.
  Index part = 0, parts = 1;
};

struct Settings {
  std::string device = "cpu";
  /// By default `cpu` on the CPU and `full` elsewhere.
  std::optional<Scale> scale{};
  /// "own", "vendor" (all of the vendor's) or "vendor:NAME". By default, all that the scale has.
  std::vector<std::string> routes{};
  /// Gives other random matrices.
  std::uint64_t seed = 0;
  SearchSettings search{};
};

/// From the variables SOLVENT_TEST_* and SOLVENT_SEARCH_*.
Settings settings_from_environment();
/// Once, before the cases are listed. Throws for a name that is no route's.
void configure(Settings chosen);

Scale scale();
/// Whether kernels run under a tool that checks them, and so very slowly.
bool instrumented();
std::uint64_t test_seed();
const SearchSettings& search_settings();
bool only_searches();

const std::string& device_name();
bool on_cpu();
/// Throws if the device is absent.
const Queue& test_queue();

/// "own", "vendor" or both: those that the settings allow.
std::vector<std::string> route_kinds();
/// Those of solvent::routes() that the settings allow.
std::vector<std::string> allowed_routes(Operation operation, DType dtype, Index m, Index n,
                                        Index batch);
std::vector<std::string> allowed_routes(ProductOperation operation, DType dtype, Index size);

/// Thrown by a test that cannot run here.
struct Skip {
  std::string reason;
};

/// Lists a test, which is skipped if it makes no call. `route_kind` is for one that tries only one.
void add_test(const std::string& suite, const std::string& name, std::function<void()> body,
              const std::string& route_kind = {});
/// Tells the current test that a route served it.
void count_call();
/// Fails the current test, and goes on. Only the first few failures of each route are kept.
void fail(const std::string& message, const std::string& route = {});

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
bool expect(bool condition, const Parts&... message) {
  if (!condition) fail(text(message...));
  return condition;
}

void add_search_tests();
void add_operation_tests();
void add_number_tests();
void add_refinement_tests();
void add_shape_tests();
void add_large_tests();
void add_blocked_tests();
void add_lane_tests();
void add_process_tests();
void add_soak_tests();
void add_function_tests();
void add_matmul_tests();
void add_sparse_tests();
void add_conversion_tests();
void add_huge_product_tests();

}  // namespace solvent::conformance
