// How transposed views let one fused kernel serve every triangle, side and transposition.
#pragma once

#include "core/problem.hpp"

namespace solvent::core {

/// cholesky_solve, lu_solve or solve_triangular, as a lower and then an upper triangular solve.
struct Substitution {
  Matrices factors, b, pivots{};
  /// Which of the two solves are made.
  bool lower = true, upper = true;
  bool unit_lower = false, unit_upper = false;
  bool conjugate = false;
  /// The upper triangle is the adjoint of the lower one.
  bool mirror = false;
  bool permute_last = false;
};
Substitution substitution_of(const Problem& problem);

/// form_q or apply_q, as a product from the left with Q, its adjoint, or the conjugate of either.
struct Reflection {
  Matrices tau, c, result;
  bool adjoint, conjugate;
};
Reflection reflection_of(const Problem& problem);

}  // namespace solvent::core
