// What the two-sided reductions share. Each step sweeps once over the columns that are left, a
// column a group. Rows are numbered so that the last is height - 1, and so the slots of the rows
// that are finished, or were never there, drop out alike.
//
// A block has a whole matrix, unless there are too few to fill the card. Then several blocks share
// out the columns, and each step is a launch. All of them do the little work between two sweeps.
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

constexpr bool by_steps = SV_MODE == part::step;

/// This block's share of a matrix, and the vectors that one step's launch leaves for the next.
class Relay {
 public:
  SV_INLINE explicit Relay(const ReductionArguments& args)
      : matrix(block_index()),
        sharing(by_steps ? args.sharing : 1),
        share(by_steps ? split_off(matrix, sharing) : 0) {
    if constexpr (by_steps) {
      const Strided<T> both = columns_of(args.relay, matrix);
      const int half = args.step & 1;
      given_ = &both(0, half * (sharing + relayed_vectors));
      left_ = &both(0, (1 - half) * (sharing + relayed_vectors));
    }
  }

  /// Whether this block writes the results.
  SV_INLINE bool leads() const { return share == 0; }
  /// This warp's first column among those that a sweep covers, and how far on its next one is.
  SV_INLINE int first_column() const { return share * groups + warp_index() * groups_per_warp; }
  SV_INLINE int stride() const { return sharing * groups; }

  SV_INLINE const T* given(int vector) const { return given_ + vector * height; }
  SV_INLINE T* left(int vector) const { return left_ + vector * height; }
  SV_INLINE T* left_sums() const { return left(relayed_vectors + share); }
  SV_INLINE T given_total(int i) const {
    T sum(0);
    SV_UNROLL_BY(8)
    for (int other = 0; other < sharing; ++other) sum = sum + given(relayed_vectors + other)[i];
    return sum;
  }

  unsigned matrix;
  int sharing, share;

 private:
  T *given_ = nullptr, *left_ = nullptr;
};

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
