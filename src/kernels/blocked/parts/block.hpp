// A blocked kernel's constants, its view of a matrix, and what its threads do together.
#pragma once

#include "kernels/blocked/arguments.hpp"
#include "kernels/blocked/geometry.hpp"
#include "kernels/parts/lanes.hpp"

#define SV_BLOCKED_KERNEL(name, Arguments) \
  SV_KERNEL(name, solvent::kernels::Arguments, SV_LANES* SV_GROUPS, SV_BLOCKS)

namespace solvent::kernels {

constexpr int groups = SV_GROUPS, row_slots = SV_ROWS, col_slots = SV_COLS, depth = SV_DEPTH;
constexpr Geometry geometry{lanes, groups, row_slots, col_slots, depth};
constexpr int threads = geometry.threads(), warps = threads / SV_WARP_SIZE;
constexpr int height = geometry.height(), width = geometry.width();

/// Where the top rows drop out step by step, there is code for each multiple of so many slots.
constexpr int slots_per_phase = (row_slots + 7) / 8;
constexpr int phases = (row_slots + slots_per_phase - 1) / slots_per_phase;

/// The shuffle shows the compiler that branches on it cannot split the warp.
SV_INLINE int warp_index() { return shuffle(thread_index() / SV_WARP_SIZE, 0, SV_WARP_SIZE); }

template <class E>
struct Strided {
  E* data;
  long long row_stride, col_stride;

  SV_INLINE E& operator()(long long row, long long col = 0) const {
    return data[row * row_stride + col * col_stride];
  }
  SV_INLINE Strided from(long long row, long long col) const {
    return {&(*this)(row, col), row_stride, col_stride};
  }
  SV_INLINE Strided transposed() const { return {data, col_stride, row_stride}; }
  /// Whether a column's entries are closer together than a row's.
  SV_INLINE bool runs_down() const {
    return max(row_stride, -row_stride) <= max(col_stride, -col_stride);
  }
  /// Whether its columns can be cut into aligned runs of 16 bytes.
  SV_INLINE bool moves_in_packs() const {
    return row_stride == 1 &&
           (reinterpret_cast<unsigned long long>(data) | col_stride * sizeof(E)) % 16 == 0;
  }
};

template <class E = T>
SV_INLINE Strided<E> matrix_of(const Operand& operand, long long matrix) {
  return {static_cast<E*>(operand.data) + matrix * operand.batch_stride, operand.row_stride,
          operand.col_stride};
}

/// For an operand whose columns have no gaps.
template <class E = T>
SV_INLINE Strided<E> columns_of(const Operand& operand, long long matrix) {
  return {static_cast<E*>(operand.data) + matrix * operand.batch_stride, 1, operand.col_stride};
}

SV_INLINE bool is_settled(const Settled& settled, long long matrix) {
  return settled.ranks != nullptr && settled.ranks[matrix * settled.stride] == settled.rank;
}

/// Takes the fastest-running part off a block's index.
SV_INLINE unsigned split_off(unsigned& index, long long count) {
  const unsigned part = index % static_cast<unsigned>(count);
  index /= static_cast<unsigned>(count);
  return part;
}

SV_INLINE long long mapped(const RowMap& map, long long row) {
  if (map.run == 0) return row;
  const auto run = static_cast<unsigned>(row) / static_cast<unsigned>(map.run);
  return run * map.stride + (row - 1LL * run * map.run);
}

/// Hands out shared memory, in the order and sizes that backends/gpu/blocked/plan.cpp adds up.
class SharedMemory {
 public:
  template <class E>
  SV_INLINE E* take(int count) {
    E* start = reinterpret_cast<E*>(shared_memory() + used_);
    used_ += (count * static_cast<int>(sizeof(E)) + 15) / 16 * 16;
    return start;
  }

 private:
  int used_ = 0;
};

template <class E>
SV_INLINE E warp_sum(E value) {
  SV_UNROLL
  for (int mask = SV_WARP_SIZE / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}

/// The sum over the first `counted` warps, with the same bits in every thread. It holds one
/// barrier, and another must come before `room` is used again.
template <int counted = warps>
SV_INLINE R block_sum(R value, R* room) {
  value = warp_sum(value);
  if (warp_lane() == 0) room[thread_index() / SV_WARP_SIZE] = value;
  sync_block();
  R sum = room[0];
  SV_UNROLL
  for (int warp = 1; warp < counted; ++warp) sum += room[warp];
  return sum;
}

/// Moves a complex number in one access, which its own alignment would not allow.
struct alignas(sizeof(T)) Aligned {
  T value;
};
SV_INLINE T load_aligned(const T* place) {
  const Aligned whole = *reinterpret_cast<const Aligned*>(place);
  return whole.value;
}
SV_INLINE void store_aligned(T* place, T value) { *reinterpret_cast<Aligned*>(place) = {value}; }

constexpr int per_pack = 16 / sizeof(T);

/// Neighbouring entries that are aligned to their size, or to 16 bytes.
template <int count>
struct alignas(min(count, +per_pack) * sizeof(T)) Run {
  T at[count];
};
template <int count>
SV_INLINE void load_run(const T* from, T* to) {
  const Run<count> run = *reinterpret_cast<const Run<count>*>(from);
  SV_UNROLL
  for (int j = 0; j < count; ++j) to[j] = run.at[j];
}
template <int count>
SV_INLINE void store_run(T* to, const T* from) {
  Run<count> run;
  SV_UNROLL
  for (int j = 0; j < count; ++j) run.at[j] = from[j];
  *reinterpret_cast<Run<count>*>(to) = run;
}

/// As start_copy. A caller's complex numbers may be aligned to one part only.
SV_INLINE void start_entry(T* shared, const T* global) {
  if (sizeof(T) == sizeof(R) || reinterpret_cast<unsigned long long>(global) % sizeof(T) == 0) {
    start_copy<sizeof(T)>(shared, global);
  } else {
    *shared = *global;
  }
}

/// Waits for the copies that the block has started.
SV_INLINE void finish_stages() {
  finish_copies();
  sync_block();
}

SV_INLINE void keep_in_registers(Complex<R>& value) {
  keep_in_registers(value.re);
  keep_in_registers(value.im);
}

template <int n>
struct Constant {
  static constexpr int value = n;
};

/// Calls `function(Constant<i>)` for i = first, first + step, ... below `end`.
template <int first, int end, int step = 1, class Function>
SV_INLINE void for_constants(Function&& function) {
  if constexpr (first < end) {
    function(Constant<first>{});
    for_constants<first + step, end, step>(function);
  }
}

/// Calls `function(Constant<index>)`. The index is in [first, end), and the same in a whole warp.
template <int first, int end, class Function>
SV_INLINE void with_constant(int index, Function&& function) {
  if constexpr (end - first == 1) {
    function(Constant<first>{});
  } else if (index < (first + end) / 2) {
    with_constant<first, (first + end) / 2>(index, function);
  } else {
    with_constant<(first + end) / 2, end>(index, function);
  }
}

}  // namespace solvent::kernels
