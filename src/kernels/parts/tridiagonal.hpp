// The Hermitian eigenproblem in a tile: Householder reduction to a real tridiagonal matrix, then
// the implicit QR iteration with Wilkinson's shift.
#pragma once

#include "kernels/parts/band.hpp"
#include "kernels/parts/reflections.hpp"
#include "kernels/parts/shifts.hpp"

namespace solvent::kernels {

/// A := H^H A H on lines [start, N), as A - v w^H - w v^H. The lines are A's columns.
SV_INLINE void reflect_both_sides(const Line<T>& v, T tau, int start, const Tile<T>& tile,
                                  const Line<T>& w) {
  R overlap = 0;
  for_owned(start, N, [&](int j) {
    Pack<T> dots{};
    for_packs_from<N>(start, [&](int p) {
      const Pack<T> column = tile[j].pack(p);
      const Pack<T> direction = v.pack(p);
      SV_UNROLL
      for (int e = 0; e < pack_size; ++e) {
        dots.at[e] = fma(conj(column.at[e]), direction.at[e], dots.at[e]);
      }
    });
    const T product = sum_of(dots);
    overlap += real(conj(v.get(j)) * product);
    w.set(j, tau * product);
  });
  const R correction = R(-0.5) * square(tau) * group_sum(overlap);
  for_owned(start, N, [&](int j) { w.set(j, fma(v.get(j), correction, w.get(j))); });
  if (lane() == 0) w.set(start - 1, T(0));
  sync_warp();

  for_owned(start, N, [&](int j) {
    const T v_weight = -conj(w.get(j));
    const T w_weight = -conj(v.get(j));
    Pack<T> column[packs<N>];
    for_packs_from<N>(start, [&](int p) {
      column[p] = tile[j].pack(p);
      const Pack<T> v_part = v.pack(p);
      const Pack<T> w_part = w.pack(p);
      SV_UNROLL
      for (int e = 0; e < pack_size; ++e) {
        column[p].at[e] = fma(v_weight, v_part.at[e], fma(w_weight, w_part.at[e], column[p].at[e]));
      }
    });
    for_packs_from<N>(start, [&](int p) { tile[j].set_pack(p, column[p]); });
  });
  sync_warp();
}

/// Leaves the reflectors as accumulate_reflectors takes them. `work` is a spare line.
SV_INLINE void tridiagonalize(const Tile<T>& tile, const Band& band, const Line<T>& tau,
                              const Line<T>& work) {
  for_slots<packs<N> * pack_size>([&](int, int i) { work.set(i, T(0)); });
  R coupling = 0;
  SV_NO_UNROLL
  for (int k = 0; k < N; ++k) {
    const Line<T> column = tile[k];
    set_entry(band, k, real(column.get(k)), coupling);
    if (k + 1 == N) break;
    const Reflector reflector = make_reflector<N>(
        k + 1, [&](int i) { return column.get(i); }, column);
    coupling = reflector.beta;
    if (lane() == 0) tau.set(k + 1, reflector.tau);
    reflect_both_sides(column, reflector.tau, k + 1, tile, work);
  }
  sync_warp();
}

/// The eigenvalue of the block's last 2 x 2 corner that is nearer to its last element.
SV_INLINE R wilkinson_shift(const Band& band, int last) {
  const BandEntry corner = band.get(last);
  return nearer_eigenvalue(band.get(max(last - 1, 0)).diagonal, corner.diagonal, corner.coupling);
}

/// Leaves the eigenvalues on the band's diagonal, and rotates the tile's lines if `vectors`.
template <bool vectors>
SV_INLINE bool diagonalize_tridiagonal(const Band& band, const Tile<T>& tile) {
  return iterate_until_diagonal(band, N, true, epsilon / 2, [&](int first, int last, int rounds) {
    CarriedLine<N> line{tile, {}};
    if constexpr (vectors) line.pick_up(first);
    R diagonal = band.get(first).diagonal;
    BandEntry next = band.get(first + 1);
    R lead = diagonal - wilkinson_shift(band, last);
    R c = 1;
    R s = 1;
    SV_NO_UNROLL
    for (int i = first; i < first + rounds; ++i) {
      sync_warp();
      if (i >= last) continue;
      const BandEntry entry = next;
      next = band.get(i + 2);
      const R coupling = c * entry.coupling;
      const Rotation rotation(lead, s * entry.coupling);
      c = rotation.c;
      s = rotation.s;
      const R mixed = fma(entry.diagonal - diagonal, s, 2 * c * coupling);
      const R moved = s * mixed;
      set_entry(band, i, diagonal + moved, i == first ? 0 : rotation.r);
      diagonal = entry.diagonal - moved;
      lead = fma(c, mixed, -coupling);
      if constexpr (vectors) line.rotate(i, c, s);
    }
    sync_warp();
    if (first < last) {
      set_entry(band, last, diagonal, lead);
      if constexpr (vectors) line.put_down(last);
    }
  });
}

}  // namespace solvent::kernels
