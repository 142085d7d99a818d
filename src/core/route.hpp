#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "solvent/dtype.hpp"
#include "solvent/system.hpp"

namespace solvent::core {

inline constexpr std::int64_t any_size = std::numeric_limits<std::int64_t>::max();

/// A set of enumerators, as bits.
template <class... Enum>
constexpr std::uint32_t set_of(Enum... members) {
  return ((1U << static_cast<unsigned>(members)) | ...);
}
inline constexpr std::uint32_t everything = ~0U;

constexpr bool is_spectral(Operation operation) {
  return operation == Operation::eigh || operation == Operation::eigvalsh ||
         operation == Operation::svd || operation == Operation::svdvals;
}

/// Whether the route "own:blocked" may take this from a fused kernel. A smaller matrix does not
/// repay its launches, and a longer one comes back to the fused kernel after a QR.
constexpr bool suits_blocked_route(Operation operation, std::int64_t m, std::int64_t n) {
  return is_spectral(operation) && m > 16 && n > 16 && 2 * m < 3 * n && 2 * n < 3 * m;
}

/// A row of a back end's route table. The first row that matches a call, and whose route can
/// serve it, is taken; if there is none, the plain "vendor" route is.
struct RouteRule {
  /// "own", "vendor", or "vendor:" and one of Routines::variants().
  std::string_view route;
  std::uint32_t operations = everything;
  std::uint32_t dtypes = everything;
  /// Bounds on max(m, n) and on the batch, inclusive.
  std::int64_t min_size = 0, max_size = any_size;
  std::int64_t min_batch = 0, max_batch = any_size;
  /// On the longer side of the first output, which grows with the right-hand sides.
  std::int64_t max_output_size = any_size;
  /// On min(m, n).
  std::int64_t min_short_side = 0, max_short_side = any_size;
};

}  // namespace solvent::core
