// Every choice between routes on the CPU. The scoreboard's suite cpu-routes measures them.
#include "backends/cpu/route_table.hpp"

#include <array>
#include <vector>

#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/lapack.hpp"
#include "backends/cpu/per_process.hpp"
#include "backends/cpu/thread_pool.hpp"
#include "backends/cpu/workers.hpp"

namespace solvent::cpu {
namespace {

using core::RouteRule;
using core::set_of;

/// Our kernels take as long for one matrix as for a vector's worth. Up to `rule`'s sizes that is as
/// long as LAPACK takes for `break_even` matrices.
struct Tier {
  RouteRule rule;
  int break_even;
};

constexpr std::uint32_t reals = set_of(DType::float32, DType::float64);
constexpr std::uint32_t spectra =
    set_of(Operation::eigh, Operation::eigvalsh, Operation::svd, Operation::svdvals);
/// Compensating its updates makes our QR dearer.
constexpr std::uint32_t all_but_qr =
    ~set_of(Operation::qr, Operation::qr_pivoted, Operation::qr_r, Operation::qr_reflectors,
            Operation::form_q, Operation::apply_q, Operation::lstsq);

constexpr auto tiers = std::to_array<Tier>({
    {{.route = "own", .max_size = 16, .max_output_size = 1024}, 1},
    {{.route = "own", .dtypes = reals, .max_size = 24, .max_output_size = 128}, 1},
    {{.route = "own", .operations = spectra, .max_size = 24}, 1},
    {{.route = "own", .operations = spectra, .max_size = 40}, 2},
    {{.route = "own", .max_size = 24, .max_output_size = 1024}, 2},
    {{.route = "own", .max_size = 32, .max_output_size = 1024}, 3},
    {{.route = "own", .operations = all_but_qr, .max_size = 40, .max_output_size = 1024}, 3},
    {{.route = "own", .operations = all_but_qr, .max_size = 64, .max_output_size = 1024}, 4},
    {{.route = "own", .max_size = 64, .max_output_size = 1024, .max_short_side = 32}, 4},
    {{.route = "own", .max_size = 56, .max_output_size = 1024}, 5},
    {{.route = "own", .operations = all_but_qr, .max_size = 80, .max_output_size = 1024}, 5},
    {{.route = "own", .operations = all_but_qr, .max_size = 112, .max_output_size = 1024}, 6},
    {{.route = "own", .max_size = 128, .max_output_size = 1024}, 7},
    {{.route = "own", .max_size = 192, .max_output_size = 1024}, 12},
    {{.route = "own", .max_size = 512, .max_output_size = 512, .max_short_side = 32}, 7},
    {{.route = "own", .max_size = 8192, .max_output_size = 8192, .max_short_side = 8}, 6},
});

constexpr std::uint32_t matmul = set_of(ProductOperation::matmul);

constexpr auto product_tiers = std::to_array<Tier>({
    {{.route = "own", .operations = matmul, .max_size = 6}, 1},
    {{.route = "own", .operations = matmul, .max_size = 8, .min_batch = 16}, 4},
    {{.route = "own", .operations = matmul, .max_size = 12, .min_batch = 256}, 8},
});

/// The batch from which vectors hold `break_even` matrices on average, even if the last has but
/// one. After eight vectors, that one matters little.
int least_batch(int break_even, int lanes) {
  int vectors = 1;
  while (vectors < 8 && vectors * lanes + 1 < (vectors + 1) * break_even) ++vectors;
  return vectors * break_even;
}

/// A tier serves the types whose vectors have enough lanes, once each thread has enough matrices.
std::vector<RouteRule> rules_from(std::span<const Tier> candidates) {
  if (!lapack().ok()) return {{.route = "own"}};
  guard_forks();
  std::vector<RouteRule> rules;
  for (const auto& [tier, break_even] : candidates) {
    if (break_even == 1) {
      rules.push_back(tier);
      continue;
    }
    for (const DType real : {DType::float32, DType::float64}) {
      const int lanes = kernels_for(instruction_set(), real).lanes;
      if (lanes < break_even) continue;
      RouteRule& rule = rules.emplace_back(tier);
      rule.dtypes &= set_of(real, real == DType::float32 ? DType::complex64 : DType::complex128);
      rule.min_batch =
          std::max<std::int64_t>(rule.min_batch, least_batch(break_even, lanes) * thread_count());
    }
  }
  return rules;
}

struct Tables {
  std::vector<RouteRule> operations = rules_from(tiers), products = rules_from(product_tiers);
};

}  // namespace

std::span<const RouteRule> route_table() { return PerProcess<Tables>::get().operations; }
std::span<const RouteRule> product_table() { return PerProcess<Tables>::get().products; }

}  // namespace solvent::cpu
