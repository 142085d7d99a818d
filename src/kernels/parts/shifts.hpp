// The shifts of the QR iterations, from a block's last 2 x 2 corner: its diagonal elements `above`
// and `below`, and their coupling. The lane may be a SIMD vector (element.hpp).
#pragma once

#include "kernels/parts/arithmetic.hpp"

namespace solvent::kernels {

/// Wilkinson's: the eigenvalue of a symmetric corner that is nearer to `below`.
SV_INLINE R nearer_eigenvalue(R above, R below, R coupling) {
  const R gap = R(0.5) * (above - below);
  const R coupling_square = coupling * coupling;
  const R total = fma(gap, gap, coupling_square);
  const R distance = abs(gap) + total * inverse_root(total);
  return below - SV_SELECT(gap < 0, -coupling_square, coupling_square) * reciprocal(distance);
}

/// Of a triangular corner. `above` and `below` are not negative.
SV_INLINE R smaller_singular_value(R above, R below, R coupling) {
  const R coupling_square = coupling * coupling;
  const R sum = fma(above + below, above + below, coupling_square);
  const R difference = fma(above - below, above - below, coupling_square);
  return 2 * above * below *
         reciprocal(fma(sum, inverse_root(sum), difference * inverse_root(difference)));
}

/// A shifted sweep would stall at a diagonal element this far below the couplings beside it.
constexpr Number tiny_pivot_ratio = is_single ? 0x1p-12 : 0x1p-26;

}  // namespace solvent::kernels
