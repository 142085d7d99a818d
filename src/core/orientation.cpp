#include "core/orientation.hpp"

namespace solvent::core {
namespace {

Matrices transposed_if(bool condition, const Matrices& x) { return condition ? x.transposed() : x; }

}  // namespace

Substitution substitution_of(const Problem& problem) {
  const auto& inputs = problem.inputs;
  const bool upper = problem.triangle == Triangle::upper;
  if (problem.operation == Operation::cholesky_solve) {
    return {.factors = transposed_if(upper, inputs[0]),
            .b = inputs[1],
            .conjugate = upper,
            .mirror = true};
  }
  const bool transposed = problem.transpose != Transpose::none;
  const bool conjugate = problem.transpose == Transpose::adjoint;
  if (problem.operation == Operation::solve_triangular) {
    return {.factors = transposed_if(transposed, inputs[0]),
            .b = inputs[1],
            .lower = upper == transposed,
            .upper = upper != transposed,
            .unit_lower = problem.unit_diagonal,
            .unit_upper = problem.unit_diagonal,
            .conjugate = conjugate};
  }
  return {.factors = transposed_if(transposed, inputs[0]),
          .b = inputs[2],
          .pivots = inputs[1],
          .unit_lower = !transposed,
          .unit_upper = transposed,
          .conjugate = conjugate,
          .permute_last = transposed};
}

// C op(Q) is (op(Q)^T C^T)^T, and Q^T is conj(Q)^H.
Reflection reflection_of(const Problem& problem) {
  const bool applies = problem.operation == Operation::apply_q;
  const bool right = applies && problem.side == Side::right;
  const Transpose transpose = applies ? problem.transpose : Transpose::none;
  const bool adjoint = (transpose != Transpose::none) != right;
  return {.tau = problem.inputs[1],
          .c = transposed_if(right, problem.inputs[2]),
          .result = transposed_if(right, problem.outputs[0]),
          .adjoint = adjoint,
          .conjugate = adjoint != (transpose == Transpose::adjoint)};
}

}  // namespace solvent::core
