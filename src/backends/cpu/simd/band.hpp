// What the QR iterations on a tridiagonal and on a bidiagonal matrix share. Each matrix follows its
// own block: a sweep passes over the blocks of all, and rotates a matrix by the identity elsewhere.
// That can change only the sign of a zero, which spectrum.hpp clears.
#pragma once

#include "backends/cpu/simd/tile.hpp"
#include "kernels/parts/shifts.hpp"

namespace solvent::kernels {

/// coupling[i] joins diagonal[i] to diagonal[i - 1]. It is zero at 0 and at n.
struct Band {
  R *diagonal, *coupling;
  Index n;

  Band(Worker& worker, Index size)
      : diagonal(make_tile<R>(worker, size).data),
        coupling(make_tile<R>(worker, size + 1).data),
        n(size) {
    coupling[0] = coupling[n] = 0;
  }

  SV_INLINE Reals values() const { return {diagonal, n, 1, 1, n}; }
};

/// Each matrix's last coupled block, with its last 2 x 2 corner. One that is done has last = 0.
struct Blocks {
  Count first = Count(0), last = Count(0);
  R above = 1, below = 1, coupling = 1;
  /// The largest `last`.
  Index end = 0;

  /// Whether the block has both i and i + 1.
  SV_INLINE Condition rotates_at(Index i) const { return !(Count(i) < first) && Count(i) < last; }
};

/// Zeroes the couplings up to `end` that are below `allowed` times their neighbours' sum.
SV_INLINE Blocks find_blocks(const Band& band, Index end, R allowed) {
  Blocks blocks;
  Count start(0);
  for (Index i = 1; i <= end; ++i) {
    const R above = band.diagonal[i - 1], below = band.diagonal[i], coupling = band.coupling[i];
    const Condition coupled = abs(coupling) > fma(allowed, abs(above) + abs(below), negligible);
    band.coupling[i] = select(coupled, coupling, R(0));
    start = select(coupled, start, Count(i));
    blocks.first = select(coupled, start, blocks.first);
    blocks.last = select(coupled, Count(i), blocks.last);
    blocks.above = select(coupled, above, blocks.above);
    blocks.below = select(coupled, below, blocks.below);
    blocks.coupling = select(coupled, coupling, blocks.coupling);
    blocks.end = any(coupled) ? i : blocks.end;
  }
  return blocks;
}

/// Calls `sweep(blocks)` until the band is diagonal. Returns where it converged.
template <class Sweep>
SV_INLINE Condition iterate_until_diagonal(const Band& band, Number tolerance, Sweep sweep) {
  Count last(band.n - 1);
  Index end = band.n - 1;
  R stalled = 0;
  for (Index sweeps = 0; sweeps < 30 * band.n && end > 0; ++sweeps) {
    // In a tight cluster a coupling can hover at the level of a sweep's own rounding errors.
    const R slack = select(stalled < 6, R(1), select(stalled < 12, R(2), R(4)));
    const Blocks blocks = find_blocks(band, end, slack * tolerance);
    stalled = select(blocks.last == last, stalled + 1, R(0));
    last = blocks.last;
    end = blocks.end;
    if (end > 0) sweep(blocks);
  }
  return last == Count(0);
}

/// As Rotation, but by division, so that a tiny angle's cosine is exactly 1. A product with the
/// reciprocal falls short more often than not, which the rotations of a large matrix add up.
struct Givens {
  R c, s, r;

  SV_INLINE Givens(R f, R g) {
    const R total = fma(f, f, g * g);
    const Condition identity = total < tiny_square;
    const R root = sqrt(total);
    c = select(identity, R(1), f / root);
    s = select(identity, R(0), g / root);
    r = select(identity, f, root);
  }
};

/// Rotates columns i and i + 1 of a column-major tile, which may have no rows.
SV_INLINE void rotate_columns(const Tile& vectors, Index i, R c, R s) {
  // In a cluster the roots of like numbers round alike, which would stretch the columns steadily.
  const R shortfall = R(0.5) * fma(-s, s, fma(-c, c, R(1)));
  c = fma(c, shortfall, c);
  s = fma(s, shortfall, s);
  T* first = vectors.data + i * vectors.col_step;
  T* second = first + vectors.col_step;
#pragma GCC unroll 2
  for (Index row = 0; row < vectors.rows; ++row) {
    const T x = first[row], y = second[row];
    first[row] = fma(x, c, y * s);
    second[row] = fma(x, -s, y * c);
  }
}

}  // namespace solvent::kernels
