// What the two-sided reductions share. Each step sweeps once over the columns that are left, a
// column a group. Rows are numbered so that the last is height - 1, and so the slots of the rows
// that are finished, or were never there, drop out alike.
#pragma once

#include "kernels/blocked/parts/block.hpp"
#include "kernels/parts/arithmetic.hpp"

namespace solvent::kernels {

/// Between sweeps a thread has the rows thread_index() + r * threads.
constexpr int rows_per_thread = divide_up(height, threads);
constexpr int warps_with_rows = min(+warps, divide_up(height, SV_WARP_SIZE));

template <class Function>
SV_INLINE void for_own_rows(Function function) {
  SV_UNROLL
  for (int r = 0; r < rows_per_thread; ++r) {
    const int i = thread_index() + r * threads;
    if (i < height) function(r, i);
  }
}

/// A vector in shared memory as a sweep reads it: from registers if it is short.
struct SweptVector {
  static constexpr bool cached = row_slots * sizeof(T) <= 64;
  const T* values;
  T own[cached ? row_slots : 1];

  SV_INLINE SweptVector(const T* shared, int first_slot) : values(shared) {
    SV_UNROLL
    for (int s = 0; s < (cached ? row_slots : 0); ++s) {
      own[s] = s >= first_slot ? load_aligned(values + owned(s)) : T(0);
    }
  }
  SV_INLINE T in_slot(int s) const { return cached ? own[s] : load_aligned(values + owned(s)); }
  SV_INLINE T operator[](int i) const { return load_aligned(values + i); }
};

/// The product of the matrix with a vector, which each warp sums over its own columns.
class PartialSums {
 public:
  SV_INLINE explicit PartialSums(SharedMemory& shared) : sums_(shared.take<T>(warps * height)) {}

  SV_INLINE void store(const T (&sums)[row_slots], int first_slot) const {
    T* own = sums_ + thread_index() / SV_WARP_SIZE * height;
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      if (s < first_slot) continue;
      const T sum = over_groups(sums[s]);
      if (group_in_warp() == 0) own[owned(s)] = sum;
    }
  }

  SV_INLINE T total(int i) const {
    T sums[2] = {T(0), T(0)};
    SV_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      sums[warp % 2] = sums[warp % 2] + load_aligned(sums_ + warp * height + i);
    }
    return sums[0] + sums[1];
  }

 private:
  SV_INLINE static R over_groups(R value) {
    SV_UNROLL
    for (int mask = lanes; mask < SV_WARP_SIZE; mask *= 2) value += shuffle_xor(value, mask);
    return value;
  }
  SV_INLINE static Complex<R> over_groups(Complex<R> value) {
    return {over_groups(value.re), over_groups(value.im)};
  }

  T* sums_;
};

}  // namespace solvent::kernels
