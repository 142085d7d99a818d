// The seeded search: a fixed number of draws, as many as fit in some seconds, or one again.
#include <chrono>
#include <iostream>

#include "function_trial.hpp"
#include "searcher.hpp"

namespace solvent::conformance {
namespace {

std::vector<std::string> searched_operations() {
  std::vector<std::string> names;
  for (const Operation operation : all_operations()) names.emplace_back(name_of(operation));
  for (const MatrixFunction function : all_functions) names.emplace_back(name_of(function));
  names.insert(names.end(), {"matmul", "spmm", "sddmm"});
  return names;
}

Random random_for(const Subject& subject) {
  std::uint64_t stream = 4 * std::uint64_t(subject.dtype) + std::uint64_t(subject.sizes);
  for (const char letter : subject.operation + subject.route_kind) stream = stream * 131 + letter;
  return Random(test_seed(), stream);
}

void quick_search(const std::string& operation) {
  Searcher searcher;
  for (const std::string& kind : route_kinds()) {
    for (const DType dtype : all_dtypes) {
      for (const Sizes sizes : {Sizes::small, Sizes::middle, Sizes::large}) {
        if (instrumented() && (kind != "own" || sizes != Sizes::small)) continue;
        const Subject subject{operation, dtype, kind, sizes};
        Random random = random_for(subject);
        searcher.search(subject, random,
                        instrumented()          ? 1500
                        : sizes == Sizes::small ? 20000
                                                : 8000);
      }
    }
  }
  searcher.report_failures();
}

/// Shares the time out among kinds of route and sizes, and each share among its subjects.
class LongSearch {
 public:
  explicit LongSearch(const SearchSettings& settings) : seconds_(settings.seconds) {
    // A process keeps to its own operations and types, so that no other compiles its kernels.
    Index turn = 0;
    for (const std::string& operation : searched_operations()) {
      if (!settings.operation.empty() && operation != settings.operation) continue;
      for (const DType dtype : all_dtypes) {
        if (turn++ % settings.parts == settings.part) add(operation, dtype);
      }
    }
  }

  void run() {
    const Clock::time_point start = Clock::now();
    for (double elapsed = 0; elapsed < seconds_; elapsed = seconds_since(start)) {
      // A compilation that starts near the end would overrun it.
      if (elapsed > 0.85 * seconds_)
        std::erase_if(shares_, [](const Share& share) {
          return share.sizes == Sizes::any || share.products;
        });
      std::erase_if(shares_, [](const Share& share) { return share.arms.empty(); });
      if (shares_.empty()) break;
      pull(*std::ranges::min_element(
          shares_, {}, [](const Share& share) { return share.seconds / share.weight; }));
    }
    for (const auto& [operation, count] : matrices_) {
      std::cout << "Searched " << count << " matrices of " << operation << '\n';
    }
    searcher_.report_failures();
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Arm {
    Subject subject;
    Random random;
    double work = 300, seconds = 0, matrices = 0;
    int misses = 0;
  };
  struct Share {
    std::string_view route_kind;
    Sizes sizes;
    bool products;
    double weight, seconds = 0;
    std::vector<Arm> arms{};
  };

  static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  void add(const std::string& operation, DType dtype) {
    for (const std::string& kind : route_kinds()) {
      for (Share& share : shares_) {
        if (share.route_kind != kind || share.products == routed_operation(operation).has_value())
          continue;
        const Subject subject{operation, dtype, kind, share.sizes};
        share.arms.push_back({subject, random_for(subject)});
      }
    }
  }

  /// The own route's small matrices make up the numbers, so those are kept level.
  void pull(Share& share) {
    const bool level = share.route_kind == "own" && share.sizes == Sizes::small;
    const auto arm =
        std::ranges::min_element(share.arms, {}, level ? &Arm::matrices : &Arm::seconds);
    const Clock::time_point start = Clock::now();
    const Index matrices = searcher_.search(arm->subject, arm->random, arm->work);
    const double seconds = seconds_since(start);
    share.seconds += seconds;
    arm->seconds += seconds;
    arm->matrices += double(matrices);
    matrices_[arm->subject.operation] += matrices;
    // Long enough to hide a wait for a shared card; short for a routine that waits for each matrix.
    const double least = level ? 1e5 : share.route_kind == "own" ? 1e4 : 100;
    arm->work = std::clamp(arm->work * (seconds < 0.1 ? 3 : seconds > 0.3 ? 0.5 : 1), least, 3e5);
    arm->misses = matrices == 0 ? arm->misses + 1 : 0;
    if (arm->misses == 8) share.arms.erase(arm);
  }

  double seconds_;
  std::vector<Share> shares_{
      {"own", Sizes::small, false, 54},   {"own", Sizes::middle, false, 9},
      {"own", Sizes::large, false, 6},    {"own", Sizes::any, false, 10},
      {"vendor", Sizes::small, false, 9}, {"vendor", Sizes::middle, false, 3},
      {"vendor", Sizes::any, false, 5},   {"own", Sizes::small, true, 1.5},
      {"own", Sizes::middle, true, 1},    {"vendor", Sizes::small, true, 0.5},
      {"vendor", Sizes::any, true, 1}};
  Searcher searcher_;
  std::map<std::string, Index> matrices_;
};

void repeat_case(const std::string& name) {
  const auto [draw, member] = parse_draw(name);
  Searcher searcher;
  searcher.repeat(draw, member);
  searcher.report_failures();
}

const std::vector<std::string> hard_on_a_cpu{
    // A constant A, and a B whose condition is 2e12: one triangle of L^-1 A L^-H is not enough.
    "eigh_generalized/float64/19x19/own/1/536806198764",
    // LAPACK's errors on the transpose of one of these are twice the bound.
    "polar/float64/4x6/vendor/341/205443545263",
    // Clustered and huge: scaled by a power of two, LAPACK's error on one of these may pass the
    // bound.
    "svd/complex128/3x3/vendor/75/39454182577",
    // Repeated rows make nearly parallel reflectors.
    "svd/complex64/96x53/vendor/13/506236484967"};

const std::vector<std::string> hard_on_a_gpu{
    // Singular vectors that are within the bound, but not when U P counts their errors again.
    "polar/float32/1x2/vendor/669/879992169323", "polar/complex128/5x5/own/968/963509837513",
    "polar/complex128/4x4/own/4969/541635932139",
    // A singular value at the cutoff, whose reciprocal overflows.
    "pinv/float64/2x2/own/2698/1057590597175", "pinv/complex128/3x3/own/853/998023428411"};

void hard_draws() {
  for (const std::string& name : on_cpu() ? hard_on_a_cpu : hard_on_a_gpu) {
    const Draw draw = parse_draw(name).first;
    const std::vector<std::string> routes =
        allowed_routes(routed_operation(draw.operation).value(), draw.dtype, draw.shape.m,
                       draw.shape.n, draw.batch);
    if (std::ranges::count(routes, draw.route) > 0) repeat_case(name);
  }
}

}  // namespace

void add_search_tests() {
  const SearchSettings& settings = search_settings();
  if (!settings.repeated.empty()) {
    add_test("Search", "again", [&] { repeat_case(settings.repeated); });
  } else if (settings.seconds > 0) {
    add_test("Search", "long", [&] { LongSearch(settings).run(); });
  } else if (scale() == Scale::cpu || scale() == Scale::emulator) {
    for (const std::string& operation : searched_operations()) {
      if (instrumented() && !dense_operation(operation)) continue;
      add_test("Search", operation, [=] { quick_search(operation); });
    }
    if (on_cpu()) add_test("Search", "hard_draws", hard_draws);
  } else if (scale() == Scale::full) {
    add_test("Search", "hard_draws", hard_draws);
  }
}

}  // namespace solvent::conformance
