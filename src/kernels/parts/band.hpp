// What the QR iterations on a tridiagonal and on a bidiagonal matrix share: the band in shared
// memory, the search for the block to work on, and the rotation of vectors.
//
// Every lane of a group computes the same rotations, and applies them to its own packs of the
// vectors' lines. Each group follows its own block; a warp runs as long as its longest sweep.
#pragma once

#include "kernels/parts/arithmetic.hpp"
#include "kernels/parts/tile.hpp"

namespace solvent::kernels {

/// Entry i holds diagonal element i and the element that couples it to i - 1. Two more entries
/// follow the last, so that sweeps can read ahead.
struct BandEntry {
  R diagonal, coupling;
};
using Band = Line<BandEntry>;

/// The group sets entry i.
SV_INLINE void set_entry(const Band& band, int i, R diagonal, R coupling) {
  if (lane() == 0) band.set(i, {diagonal, coupling});
}

/// Bit i tells whether `test(i)` holds, for i < n.
template <class Test>
SV_INLINE Mask index_mask(int n, Test test) {
  Mask mask = 0;
  SV_UNROLL
  for (int s = 0; s < slots<N>; ++s) {
    const bool holds = test(min(owned(s), n - 1));
    mask |= Mask{group_ballot(holds && owned(s) < n)} << (s * lanes);
  }
  return mask;
}

/// Bits [0, last].
SV_INLINE Mask bits_through(int last) { return ~Mask{0} >> (top_bit - last); }

/// Calls `sweep(first, last, rounds)` on the last coupled block until the band is diagonal. A group
/// that is done has first = last; `rounds` is the warp's largest last - first. False if the
/// iteration did not converge. A coupling is dropped below `tolerance` times its neighbours' sum.
template <class Sweep>
SV_INLINE bool iterate_until_diagonal(const Band& band, int n, bool wanted, R tolerance,
                                      Sweep sweep) {
  int last = wanted ? n - 1 : 0;
  int stalled = 0;
  SV_NO_UNROLL
  for (int sweeps = 0; sweeps < 30 * n; ++sweeps) {
    sync_warp();
    // In a tight cluster a coupling can hover at the level of a sweep's own rounding errors.
    const R allowed = tolerance * (stalled < 6 ? 1 : stalled < 12 ? 2 : 4);
    const Mask coupled =
        bits_through(last) & index_mask(n, [&](int i) {
          const BandEntry entry = band.get(i);
          const R neighbours = abs(entry.diagonal) + abs(band.get(max(i - 1, 0)).diagonal);
          return i > 0 && abs(entry.coupling) > fma(allowed, neighbours, +negligible);
        });
    const int new_last = highest_bit(coupled | 1);
    stalled = new_last == last ? stalled + 1 : 0;
    last = new_last;
    const int first = highest_bit(~coupled & bits_through(last));
    const int rounds = static_cast<int>(warp_max(last - first));
    if (rounds == 0) break;
    sweep(first, last, rounds);
  }
  sync_warp();
  return last == 0;
}

/// This lane's packs of the line that a sweep carries along: each rotation finishes line i and
/// carries line i + 1 on, so that a line is loaded and stored once.
template <int length>
struct CarriedLine {
  static constexpr int count = packs<length>;
  Tile<T> tile;
  Pack<T> carried[slots<count>];

  SV_INLINE void pick_up(int i) {
    for_slots<count>([&](int s, int p) { carried[s] = tile[i].pack(p); });
  }

  SV_INLINE void rotate(int i, R c, R s) {
    Pack<T> next[slots<count>];
    for_slots<count>([&](int slot, int p) { next[slot] = tile[i + 1].pack(p); });
    for_slots<count>([&](int slot, int p) {
      Pack<T> finished;
      SV_UNROLL
      for (int e = 0; e < pack_size; ++e) {
        finished.at[e] = fma(carried[slot].at[e], c, next[slot].at[e] * s);
        carried[slot].at[e] = fma(next[slot].at[e], c, carried[slot].at[e] * -s);
      }
      tile[i].set_pack(p, finished);
    });
  }

  SV_INLINE void put_down(int i) const {
    for_slots<count>([&](int s, int p) { tile[i].set_pack(p, carried[s]); });
  }
};

}  // namespace solvent::kernels
