// The SVD of a tall matrix in a tile: Householder reduction to a real upper bidiagonal matrix, then
// Golub and Kahan's implicit QR iteration, with Demmel and Kahan's unshifted sweep for tiny pivots.
//
// W = X diag(d) Y^T. The tile `left` holds W's columns and then X's, and has a spare line before
// its first; `right` receives Y's. d, on the band's diagonal, is unsorted and of any sign.
#pragma once

#include "kernels/parts/band.hpp"
#include "kernels/parts/reflections.hpp"
#include "kernels/parts/shifts.hpp"

namespace solvent::kernels {

template <int length, bool vectors>
SV_INLINE void bidiagonalize(const Tile<T>& left, const Tile<T>& right, int n, const Band& band,
                             const Line<T>& left_tau, const Line<T>& right_tau) {
  R coupling = 0;
  SV_NO_UNROLL
  for (int k = 0; k < n; ++k) {
    const Reflector column = make_reflector<length>(
        k, [&](int i) { return left[k].get(i); }, left[k - 1]);
    set_entry(band, k, column.beta, coupling);
    if (lane() == 0) left_tau.set(k, column.tau);
    if (k + 1 == n) break;
    reflect_lines<length>(left[k - 1], conj(column.tau), k, left, k + 1, n);

    const Line<T> v = right[vectors ? k : 0];
    const Reflector row = make_reflector<N>(
        k + 1, [&](int j) { return j < n ? left[j].get(k) : T(0); }, v);
    coupling = row.beta;
    if (lane() == 0) right_tau.set(k + 1, row.tau);
    reflect_across<length>(v, conj(row.tau), k + 1, n, left, k + 1);
  }
  sync_warp();
}

/// The smaller singular value of the block's last 2 x 2 corner.
SV_INLINE R corner_shift(const Band& band, int last) {
  const BandEntry corner = band.get(last);
  const R above = abs(band.get(max(last - 1, 0)).diagonal);
  return smaller_singular_value(above, abs(corner.diagonal), corner.coupling);
}

/// Whether a diagonal element of the block is so small that a shifted sweep would stall there.
SV_INLINE bool has_tiny_pivot(const Band& band, int n, int first, int last) {
  return index_mask(n, [&](int i) {
           const BandEntry entry = band.get(i);
           const R before = i > first ? abs(entry.coupling) : 0;
           const R after = i < last ? abs(band.get(i + 1).coupling) : 0;
           return i >= first && i <= last &&
                  abs(entry.diagonal) <= tiny_pivot_ratio * (before + after);
         }) != 0;
}

template <int length, bool vectors>
SV_INLINE bool diagonalize_bidiagonal(const Band& band, int n, const Tile<T>& left,
                                      const Tile<T>& right, bool wanted) {
  return iterate_until_diagonal(band, n, wanted, epsilon, [&](int first, int last, int rounds) {
    CarriedLine<length> left_line{left, {}};
    CarriedLine<N> right_line{right, {}};
    if constexpr (vectors) {
      left_line.pick_up(first);
      right_line.pick_up(first);
    }
    const bool shifted = !has_tiny_pivot(band, n, first, last);
    const R shift = corner_shift(band, last);
    BandEntry next = band.get(first + 1);
    R diagonal = band.get(first).diagonal;
    R coupling = next.coupling;
    // The next rotation from the right zeroes `bulge` against `lead`. Without a shift both leave
    // out their common factor `weight`, which may be zero.
    R lead = shifted ? (abs(diagonal) - shift) * (abs(diagonal) + shift) : diagonal;
    R bulge = shifted ? diagonal * coupling : coupling;
    R weight = 0;
    SV_NO_UNROLL
    for (int i = first; i < first + rounds; ++i) {
      sync_warp();
      if (i >= last) continue;
      const R following = next.diagonal;
      next = band.get(i + 2);
      const Rotation columns(lead, bulge);
      const R corner = columns.c * following;
      const R above = shifted ? fma(columns.c, coupling, -columns.s * diagonal) : 0;
      const Rotation rows(fma(columns.c, diagonal, columns.s * coupling), columns.s * following);
      set_entry(band, i, rows.r, columns.r * weight);

      const R sine = shifted ? rows.s : 1;
      weight = shifted ? 1 : rows.s;
      lead = fma(sine, corner, rows.c * above);
      bulge = sine * next.coupling;
      diagonal = fma(rows.c, corner, -rows.s * above);
      coupling = rows.c * next.coupling;
      if constexpr (vectors) {
        right_line.rotate(i, columns.c, columns.s);
        left_line.rotate(i, rows.c, rows.s);
      }
    }
    sync_warp();
    if (first < last) {
      set_entry(band, last, diagonal, lead * weight);
      if constexpr (vectors) {
        left_line.put_down(last);
        right_line.put_down(last);
      }
    }
  });
}

/// Decomposes n columns of `length` entries; X gets `left_count` >= n columns. Groups for which it
/// is not `wanted` skip the iteration. False if that did not converge.
template <int length, bool vectors>
SV_INLINE bool decompose_tall(const Tile<T>& left, const Tile<T>& right, int n, int left_count,
                              bool wanted) {
  const Band band = SV_TILE(BandEntry, band)[0];
  const Line<T> left_tau = SV_TILE(T, left_tau)[0];
  const Line<T> right_tau = SV_TILE(T, right_tau)[0];
  bidiagonalize<length, vectors>(left, right, n, band, left_tau, right_tau);
  if constexpr (vectors) {
    accumulate_reflectors<length>(left, left_count, 0, n, left_tau);
    accumulate_reflectors<N>(right, n, 1, n, right_tau);
  }
  return diagonalize_bidiagonal<length, vectors>(band, n, left, right, wanted);
}

}  // namespace solvent::kernels
