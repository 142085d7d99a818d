#pragma once

#include "core/matrices.hpp"
#include "kernels/operand.hpp"

namespace solvent::gpu {

/// An absent operand has no data.
inline kernels::Operand operand(const core::Matrices& matrices, bool transposed = false) {
  if (!matrices.present) return {};
  const core::Matrices seen = transposed ? matrices.transposed() : matrices;
  return {seen.data, seen.batch_stride, seen.row_stride, seen.col_stride};
}

}  // namespace solvent::gpu
