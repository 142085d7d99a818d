// A square tile of a product, in registers. The threads form a square too, and the one at (x, y)
// has rows x, x + lanes, ... and columns y, y + lanes, ...
#pragma once

#include "kernels/blocked/parts/stage.hpp"

namespace solvent::kernels {

struct SquareTile {
  int x, y;
  T at[row_slots][row_slots];

  /// `down`: neighbouring threads take neighbouring rows.
  SV_INLINE explicit SquareTile(bool down)
      : x(down ? lane() : group_in_block()), y(down ? group_in_block() : lane()) {}

  SV_INLINE int row(int slot) const { return slot * lanes + x; }
  SV_INLINE int col(int slot) const { return slot * lanes + y; }

  /// Calls `function(entry, row, col)`; if `lower`, only for the slots that reach the diagonal.
  template <bool lower, class Function>
  SV_INLINE void each(Function function) {
    SV_UNROLL
    for (int c = 0; c < row_slots; ++c) {
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) {
        if (!lower || s >= c) function(at[s][c], row(s), col(c));
      }
    }
  }

  /// Adds left x right^T to the columns from slot `first` on.
  template <bool lower>
  SV_INLINE void add_outer(const T (&left)[row_slots], const T (&right)[row_slots], int first = 0) {
    SV_UNROLL
    for (int c = 0; c < row_slots; ++c) {
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) {
        if (c >= first && (!lower || s >= c)) at[s][c] = fma(left[s], right[c], at[s][c]);
      }
    }
  }
};

/// The rows of a matrix that one side of a tile stands for.
struct Factor {
  Strided<T> matrix;
  int rows;
  bool conjugate;
  const Stage& stage;
};

/// tile := A B^T over `length` columns. If `lower`, A and B are the same rows in the same stage.
template <bool lower>
SV_INLINE void multiply(SquareTile& tile, const Factor& a, const Factor& b, int length) {
  tile.each<lower>([](T& entry, int, int) { entry = T(0); });
  const auto start = [&](int chunk) {
    a.stage.start(a.matrix, chunk, a.rows, length);
    if (!lower) b.stage.start(b.matrix, chunk, b.rows, length);
  };
  if (length > 0) start(0);
  for (int chunk = 0; chunk * depth < length; ++chunk) {
    finish_stages();
    start(chunk + 1);
    const T* of_a = a.stage.column(chunk * depth) + tile.x;
    const T* of_b = b.stage.column(chunk * depth) + tile.y;
    const int count = min(length - chunk * depth, +depth);
    SV_UNROLL_BY(2)
    for (int k = 0; k < count; ++k, of_a += Stage::pitch, of_b += Stage::pitch) {
      T left[row_slots], right[row_slots];
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) {
        left[s] = conj_if(a.conjugate, load_aligned(of_a + s * lanes));
        right[s] = conj_if(b.conjugate, load_aligned(of_b + s * lanes));
      }
      tile.add_outer<lower>(left, right);
    }
  }
}

}  // namespace solvent::kernels
