// Which singular values a least-squares solution uses.
#pragma once

#include "kernels/parts/arithmetic.hpp"
#include "kernels/parts/group.hpp"

namespace solvent::kernels {

/// The caller's cut-off, for a matrix that was multiplied by 2^shift.
struct Cutoff {
  R relative, absolute;

  SV_INLINE Cutoff(const FusedArguments& args, int shift)
      : relative(static_cast<R>(args.rcond)), absolute(Scale(shift)(static_cast<R>(args.atol))) {}

  /// Singular values above this count.
  SV_INLINE R below(R largest) const { return max(absolute, relative * largest); }

  /// Whether a triangle surely has full rank, given the squared Frobenius norms of it and of its
  /// computed inverse, which bound its singular values from above and below.
  SV_INLINE bool proves_full_rank(R square_norm, R inverse_square_norm) const {
    const R norm = sqrt(square_norm);
    // Past 1 / (n eps) the computed inverse proves nothing.
    return 2 * max(below(norm), N * epsilon * norm) * sqrt(inverse_square_norm) < 1;
  }
};

}  // namespace solvent::kernels
