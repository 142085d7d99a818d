// Scales each matrix by a power of two, so that squares neither overflow nor vanish.
#pragma once

#include "backends/cpu/simd/tile.hpp"

namespace solvent::kernels {

/// Two factors, since one cannot span subnormal to huge.
struct Scaling {
  R first, second;
  Condition finite;

  template <class E>
  SV_INLINE E apply(E x) const {
    return x * first * second;
  }
  template <class E>
  SV_INLINE E undo(E x) const {
    return x * inverse_power(second) * inverse_power(first);
  }
};

/// Brings the largest entry to 2^working_exponent. A matrix that is not finite becomes zero.
[[gnu::noinline]] inline Scaling scale_tile(Tile tile) {
  const R largest = magnitude(tile);
  Scaling scaling{inverse_power(clamp_power(largest)), constant_power(working_exponent),
                  is_finite(largest)};
  if (any(largest == 0)) {
    // Subnormal numbers all report one binade, and must still end up well above `negligible`.
    R raised = epsilon;
    for_entries(
        tile, [&](Index i, Index j) { raised = max(raised, binade(tile(i, j) * scaling.first)); });
    scaling.second *= select(largest == 0, inverse_power(raised), R(1));
  }
  for_entries(tile, [&](Index i, Index j) {
    tile(i, j) = select(scaling.finite, scaling.apply(tile(i, j)), T(0));
  });
  return scaling;
}

}  // namespace solvent::kernels
