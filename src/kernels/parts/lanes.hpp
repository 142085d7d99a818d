// A group of SV_LANES neighbouring lanes. Index i of a row or column belongs to lane i % lanes,
// which keeps it in slot i / lanes.
#pragma once

#include "kernels/element.hpp"

namespace solvent::kernels {

constexpr int lanes = SV_LANES;
constexpr int groups_per_warp = SV_WARP_SIZE / lanes;

SV_INLINE constexpr int divide_up(int count, int size) { return (count + size - 1) / size; }

SV_INLINE int warp_lane() { return static_cast<unsigned>(thread_index()) % SV_WARP_SIZE; }
SV_INLINE int lane() { return static_cast<unsigned>(thread_index()) % lanes; }
SV_INLINE int group_in_warp() { return static_cast<unsigned>(warp_lane()) / lanes; }
SV_INLINE int group_in_block() { return static_cast<unsigned>(thread_index()) / lanes; }
/// The index that this lane keeps in `slot`.
SV_INLINE int owned(int slot) { return slot * lanes + lane(); }

/// `value` of the group's lane `source`.
template <class E>
SV_INLINE E broadcast(E value, int source) {
  if constexpr (lanes == 1) {
    return value;
  } else {
    return shuffle(value, source, lanes);
  }
}
template <class E>
SV_INLINE Complex<E> broadcast(Complex<E> value, int source) {
  return {broadcast(value.re, source), broadcast(value.im, source)};
}

/// Every lane gets the same bits.
template <class E>
SV_INLINE E group_sum(E value) {
  SV_UNROLL
  for (int mask = lanes / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}
template <class E>
SV_INLINE Complex<E> group_sum(Complex<E> value) {
  return {group_sum(value.re), group_sum(value.im)};
}

template <class E>
SV_INLINE E group_max(E value) {
  SV_UNROLL
  for (int mask = lanes / 2; mask > 0; mask /= 2) value = max(value, shuffle_xor(value, mask));
  return value;
}
SV_INLINE unsigned group_max(unsigned value) {
  if constexpr (lanes == SV_WARP_SIZE) {
    return warp_max(value);
  } else {
    return group_max<unsigned>(value);
  }
}

}  // namespace solvent::kernels
