// Cholesky, right-looking. Each lane keeps rows of the lower triangle in registers. Step k scales
// column k and puts it into line k of the tile, where the other lanes read it for their update,
// and where it stays as the result.
//
// a: the lower triangle is read. out[0]: L.
#pragma once

#include "kernels/parts/arithmetic.hpp"
#include "kernels/parts/steps.hpp"
#include "kernels/parts/transfer.hpp"

namespace solvent::kernels {

/// The columns that the rows in `slot` reach.
SV_INLINE int row_end(int slot) { return min((slot + 1) * lanes, +N); }

/// Reads the lower triangle, with zeros above it, and returns its largest magnitude_bits.
SV_INLINE unsigned read_lower_rows(const Tile<T>& tile, T (&rows)[slots<N>][N]) {
  unsigned magnitude = 0;
  SV_UNROLL
  for (int s = 0; s < slots<N>; ++s) {
    const int i = owned_or_last<N>(s);
    tile[i].read(rows[s], 0, row_end(s));
    SV_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < s * lanes || j >= row_end(s)) continue;
      rows[s][j] = j < i ? rows[s][j] : j == i ? T(real(rows[s][j])) : T(0);
    }
    magnitude = max(magnitude, largest_magnitude(rows[s], row_end(s)));
  }
  return magnitude;
}

/// Leaves L's columns in the tile, and returns the first pivot that is not positive, or 0.
SV_INLINE int factor_cholesky(T (&rows)[slots<N>][N], const Tile<T>& tile) {
  int status = ok;
  for_steps<N>(N, [&](Step step) {
    const R pivot = broadcast(real(step.get(rows[step.slot()])), step.owner());
    if (!(pivot > 0) && status == ok) status = step.k + 1;
    const Root root(pivot);

    T factor[slots<N>];
    SV_UNROLL
    for (int s = 0; s < slots<N>; ++s) {
      factor[s] = s < step.slot() ? T(0) : step.get(rows[s]) * root.inverse;
      if (s == step.slot() && lane() <= step.owner()) {
        factor[s] = lane() == step.owner() ? T(root.value) : T(0);
      }
    }
    for_slots<N>([&](int s, int i) { tile[step.k].set(i, factor[s]); });
    sync_warp();

    // Columns up to k are spent, so it does no harm that they are updated too.
    T column[N];
    tile[step.k].read(column, step.first + 1);
    SV_UNROLL
    for (int s = 0; s < slots<N>; ++s) {
      SV_UNROLL
      for (int j = 0; j < N; ++j) {
        if (step.may_precede(j) && j < row_end(s)) {
          rows[s][j] = fma(-factor[s], conj(column[j]), rows[s][j]);
        }
      }
    }
  });
  return status;
}

SV_FUSED_KERNEL(solvent_cholesky) {
  const Batch batch(args.batch);
  if (batch.count == 0) return;
  const Tile<T> tile = SV_TILE(T, matrix);
  start_load<N, N, true>(by_rows<T>(args.a, batch, N, N), tile);
  finish_loads();

  T rows[slots<N>][N];
  const bool finite = group_is_finite(read_lower_rows(tile, rows));
  sync_warp();
  int status = factor_cholesky(rows, tile);
  if (!finite) status = not_finite;

  store<N, N>(by_columns<T>(args.out[0], batch, N, N), tile);
  if (status != ok) batch.poison<T>(args.out[0], N, N);
  batch.store_scalar(args.status, status);
}

}  // namespace solvent::kernels
