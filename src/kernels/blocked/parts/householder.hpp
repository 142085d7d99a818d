// What the QR kernels share: their piece of a tall matrix, and reflectors of columns of any scale.
#pragma once

#include "kernels/blocked/parts/block.hpp"
#include "kernels/parts/arithmetic.hpp"

namespace solvent::kernels {

/// A block's piece, from row `first` of it on.
struct RowRange {
  long long piece, start;
  int rows;

  SV_INLINE RowRange(const Pieces& pieces, long long index, int first)
      : piece(index),
        start(index * pieces.height),
        rows(static_cast<int>(min(pieces.rows - start, 1LL * pieces.height)) - first) {}
};

/// Lifts any column whose squares sum to less than tiny_square into range.
constexpr R column_boost = is_single ? 0x1p99 : 0x1p700;

/// Once a matrix's rank is spent, reflectors would be made of rounding errors, and of their
/// rounding errors. Those can be nearly parallel, and cost Q its orthogonality. So what is left of
/// a column is dropped when its square is this fraction of the whole column's.
constexpr R idle_fraction = epsilon * epsilon * epsilon * epsilon;

}  // namespace solvent::kernels
