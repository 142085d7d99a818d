// The SVD as a step of other operations.
#pragma once

#include "ops/steps.hpp"

namespace solvent::ops {

struct Decomposition {
  Matrices u, s, v;
  /// Whether `v` holds V^H rather than V.
  bool v_is_adjoint;

  /// What a product must do to `v` to have V^H, or V.
  Transpose for_v(bool adjoint) const {
    return adjoint == v_is_adjoint ? Transpose::none : Transpose::adjoint;
  }
};

/// Loads and conditions A.
Matrices load_copy(Steps& steps, const Matrices& a);
/// The same, or A^T if A is wide.
Matrices load_tall(Steps& steps, const Matrices& a);

/// Whether A^T must be decomposed in A's place. A routine that takes a wide A gets it so: on graded
/// matrices LAPACK's errors can differ tenfold between the two.
bool needs_turning(const Steps& steps, const Matrices& a);

/// The SVD of `work`, which is destroyed, and is wide only if the routine takes that. Without `u`,
/// only the values. Without `v`, that is put in scratch memory.
Decomposition decompose(Steps& steps, const Matrices& work, const Matrices& u = {},
                        const Matrices& v = {});

/// For each singular value its reciprocal, or zero beyond the rank that was noted.
Matrices reciprocals(Steps& steps, const Matrices& s);

}  // namespace solvent::ops
