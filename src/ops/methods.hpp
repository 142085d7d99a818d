// How each operation is composed from routines and utilities.
#pragma once

#include <cstdint>
#include <optional>

#include "core/problem.hpp"

namespace solvent::ops {

class Steps;

struct Method {
  /// Does one chunk of the batch, whose matrices may be empty. The status is written after it.
  void (*compose)(Steps& steps, const core::Problem& problem);
  /// The set of core::Routine that it may call.
  std::uint32_t routines;
  /// About how many copies of its largest operand it keeps in scratch memory.
  int copies = 2;
  /// Whether its errors are relative to A's norm; see kernels::Record.
  bool normwise = false;
  /// For a solve: the power of A that divides B.
  int degree = 0;
  /// Where a device has no kernel for this operation: the one that its "own" route builds on.
  std::optional<Operation> built_on{};
};

extern const Method cholesky_method, cholesky_solve_method, lu_factor_method, lu_solve_method,
    solve_method, solve_triangular_method, inv_method, determinant_method, qr_method, qr_r_method,
    qr_reflectors_method, form_q_method, apply_q_method, lstsq_method, pinv_method,
    matrix_rank_method, eigh_method, svd_method, svdvals_method, qr_pivoted_method;

inline const Method& method_of(Operation operation) {
  // In the order of Operation.
  static constexpr std::array methods{&cholesky_method,    &cholesky_solve_method,
                                      &lu_factor_method,   &lu_solve_method,
                                      &solve_method,       &solve_triangular_method,
                                      &inv_method,         &determinant_method,
                                      &determinant_method, &qr_method,
                                      &qr_r_method,        &qr_reflectors_method,
                                      &form_q_method,      &apply_q_method,
                                      &lstsq_method,       &pinv_method,
                                      &matrix_rank_method, &eigh_method,
                                      &eigh_method,        &svd_method,
                                      &svdvals_method,     &qr_pivoted_method};
  return *methods.at(static_cast<std::size_t>(operation));
}

}  // namespace solvent::ops
