// Before and after a diagonalisation: scales the tile, and then sorts the values, with their
// vectors, and gives those their sign. A lane looks after the lines whose indices it owns.
#pragma once

#include "kernels/leading_entry.hpp"
#include "kernels/parts/arithmetic.hpp"
#include "kernels/parts/tile.hpp"

namespace solvent::kernels {

struct Scaling {
  /// The matrix was multiplied by 2^shift.
  int shift;
  bool finite;
};

/// Scales `count` lines to working_exponent. A matrix that is not finite becomes zero.
template <int length>
SV_INLINE Scaling scale_tile(const Tile<T>& tile, int count) {
  unsigned magnitude = 0;
  for_owned(0, count,
            [&](int j) { magnitude = max(magnitude, tile[j].largest_magnitude<length>()); });
  magnitude = group_max(magnitude);
  const Scaling scaling{working_shift(magnitude), is_finite_magnitude<T>(magnitude)};
  const Scale scale(scaling.shift);
  for_owned(0, count, [&](int j) {
    tile[j].transform<length>([&](T x) { return scaling.finite ? scale(x) : T(0); });
  });
  sync_warp();
  return scaling;
}

/// The place of each of this lane's `keys` among the first n in ascending order. Indices from n on
/// keep their place.
template <int count>
SV_INLINE void find_places(const R (&keys)[slots<N>], int n, int (&places)[slots<count>]) {
  SV_UNROLL
  for (int s = 0; s < slots<count>; ++s) places[s] = owned(s) < n ? 0 : owned(s);
  SV_UNROLL
  for (int other_slot = 0; other_slot < slots<N>; ++other_slot) {
    SV_UNROLL_BY(4)
    for (int source = 0; source < lanes; ++source) {
      const int other = other_slot * lanes + source;
      const R key = broadcast(keys[other_slot], source);
      SV_UNROLL
      for (int s = 0; s < slots<N>; ++s) {
        const bool before = other < owned(s) ? key <= keys[s] : key < keys[s];
        places[s] += before && other < n && owned(s) < n ? 1 : 0;
      }
    }
  }
}

/// Writes the sizes of the first n `values`, times 2^-shift, in descending order.
template <int count>
SV_INLINE void sort_singular_values(const R (&values)[slots<N>], int n, int shift,
                                    int (&places)[slots<count>], const Line<R>& sorted) {
  R keys[slots<N>];
  SV_UNROLL
  for (int s = 0; s < slots<N>; ++s) keys[s] = -abs(values[s]);
  find_places<count>(keys, n, places);
  for_slots<N>([&](int s, int j) {
    if (j < n) sorted.set(places[s], Scale(-shift)(abs(values[s])));
  });
}

/// What gives a vector its sign.
struct Turn {
  T phase = T(1);
  /// The entry that is then set to `value`, if not negative.
  int index = -1;
  R value = 0;
};

template <int length>
SV_INLINE Turn leading_turn(const Line<T>& vector) {
  R largest = 0;
  vector.visit<length>([&](int, T x) { largest = max(largest, square(x)); });
  const R threshold = LeadingEntry<T>::threshold(largest);
  Mask candidates = 0;
  vector.visit<length>(
      [&](int i, T x) { candidates |= square(x) >= threshold ? Mask{1} << i : 0; });
  const Mask lowest = candidates & (0 - candidates);
  const int index = highest_bit(lowest | 1);
  const LeadingEntry<T> leading(vector.get(index), largest, candidates != lowest);
  return {leading.phase, index, leading.value};
}

/// Turns each of the first `used` lines and moves it to its place, a pack at a time.
template <int count, int length, int room>
SV_INLINE void arrange(const Tile<T>& tile, int used, const int (&places)[room],
                       const Turn (&turns)[room]) {
  SV_UNROLL_BY(2)
  for (int p = 0; p < packs<length>; ++p) {
    Pack<T> parts[slots<count>];
    SV_UNROLL
    for (int s = 0; s < slots<count>; ++s) {
      parts[s] = tile[min(owned(s), used - 1)].pack(p);
      SV_UNROLL
      for (int e = 0; e < pack_size; ++e) parts[s].at[e] = parts[s].at[e] * turns[s].phase;
    }
    sync_warp();
    for_slots<count>([&](int s, int j) {
      if (j < used) tile[places[s]].set_pack(p, parts[s]);
    });
  }
  for_slots<count>([&](int s, int j) {
    if (j < used && turns[s].index >= 0) tile[places[s]].set(turns[s].index, T(turns[s].value));
  });
}

}  // namespace solvent::kernels
