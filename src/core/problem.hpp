#pragma once

#include <array>

#include "core/matrices.hpp"
#include "solvent/functions.hpp"
#include "solvent/options.hpp"
#include "solvent/system.hpp"

namespace solvent::core {

/// One of solvent/functions.hpp, with its own settings.
struct MatrixFunctionCall {
  MatrixFunction which;
  bool rotation = false;
  Power power{};
};

/// One checked call of an operation on one run of matrices. Inputs and outputs stand in the order
/// of the public function's parameters (for lstsq, of LstsqOutputs' members); A is inputs[0].
struct Problem {
  Operation operation = Operation::cholesky;
  std::array<Matrices, 3> inputs{};
  std::array<Matrices, 4> outputs{};
  /// Optional.
  Matrices status{};

  Triangle triangle = Triangle::lower;
  Transpose transpose = Transpose::none;
  Side side = Side::left;
  bool unit_diagonal = false;
  /// For a fused lstsq: A is square, and is taken as zero below its diagonal.
  bool is_upper_triangular = false;
  double rcond = 0;
  double atol = 0;
  /// If set, this is computed in place of `operation`, on which it is built and whose routes it
  /// takes.
  const MatrixFunctionCall* function = nullptr;

  DType dtype() const { return inputs[0].dtype; }
  std::int64_t batch() const { return inputs[0].batch; }
  std::int64_t m() const { return inputs[0].rows; }
  std::int64_t n() const { return inputs[0].cols; }
};

}  // namespace solvent::core
