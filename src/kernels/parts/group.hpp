// A fused kernel's constants, and the group of neighbouring lanes that shares one matrix.
//
// Warps never talk to each other. All groups of a warp run the same collective calls, so control
// flow around those depends on the warp, never on one matrix.
#pragma once

#include "kernels/fused/arguments.hpp"
#include "kernels/fused/layout.hpp"
#include "kernels/parts/lanes.hpp"

#define SV_FUSED_KERNEL(name) \
  SV_KERNEL(name, solvent::kernels::FusedArguments, SV_WARPS* SV_WARP_SIZE, SV_BLOCKS)

namespace solvent::kernels {

constexpr Config config{SV_DTYPE, SV_ROWS,  SV_COLS,  SV_EXACT != 0,
                        SV_MODE,  SV_LANES, SV_STEPS, SV_DEPTH};
constexpr auto family = static_cast<Family>(SV_FAMILY);
constexpr Layout layout{family, config};

constexpr int M = SV_ROWS;
constexpr int N = SV_COLS;
constexpr int group_bytes = layout.stride * pack_bytes;

template <int bits>
constexpr bool has_mode = config.has(bits);

template <int count>
constexpr int slots = (count + lanes - 1) / lanes;

SV_INLINE int rows_of(const FusedArguments& args) { return SV_EXACT ? M : args.m; }
SV_INLINE int cols_of(const FusedArguments& args) { return SV_EXACT ? N : args.n; }

/// The matrices of this warp. In the last warp, groups without one work on zeros.
struct Batch {
  long long first;
  int count;

  SV_INLINE explicit Batch(long long total) {
    // The shuffle shows the compiler that branches on these values cannot split the warp.
    const int warp = SV_WARPS == 1 ? 0 : shuffle(thread_index() / SV_WARP_SIZE, 0, SV_WARP_SIZE);
    first = (block_index() * SV_WARPS + warp) * groups_per_warp;
    count = static_cast<int>(max(min(total - first, 1LL * groups_per_warp), 0LL));
  }

  SV_INLINE bool has_matrix() const { return group_in_warp() < count; }

  /// This group's matrix in `operand`.
  template <class E>
  SV_INLINE E* matrix(const Operand& operand) const {
    return static_cast<E*>(operand.data) + (first + group_in_warp()) * operand.batch_stride;
  }

  /// Writes one value for this group's matrix, if it is wanted.
  template <class E>
  SV_INLINE void store_scalar(const Operand& operand, E value) const {
    if (operand.data != nullptr && has_matrix() && lane() == 0) *matrix<E>(operand) = value;
  }

  /// Replaces what was stored for a failed matrix by NaN. Call it after a sync_warp.
  template <class E>
  SV_INLINE void poison(const Operand& operand, int rows, long long cols) const {
    if (operand.data == nullptr || !has_matrix()) return;
    E* start = matrix<E>(operand);
    SV_NO_UNROLL
    for (long long j = 0; j < cols; ++j) {
      SV_NO_UNROLL
      for (int i = lane(); i < rows; i += lanes) {
        start[i * operand.row_stride + j * operand.col_stride] = not_a_number<E>();
      }
    }
  }
};

/// Bit l is the condition of the group's lane l.
SV_INLINE unsigned group_ballot(bool condition) {
  if constexpr (lanes == 1) {
    return condition ? 1 : 0;
  } else {
    const auto bits = static_cast<unsigned>(warp_ballot(condition) >> (warp_lane() - lane()));
    return bits & (~0U >> (32 - lanes));
  }
}

/// A bit for each row or column.
using Mask = Traits<Element<(max(+M, +N) > 32 ? 1 : 0)>::Type>::Bits;
constexpr int top_bit = 8 * sizeof(Mask) - 1;

/// Of a mask that is not zero.
SV_INLINE int highest_bit(Mask mask) {
  const auto high = static_cast<unsigned>(1ULL * mask >> 32);
  return high != 0 ? 63 - leading_zeros(high) : 31 - leading_zeros(static_cast<unsigned>(mask));
}

/// Whether the entries are all finite, given each lane's largest magnitude_bits.
SV_INLINE bool group_is_finite(unsigned magnitude) {
  return group_ballot(!is_finite_magnitude<T>(magnitude)) == 0;
}

}  // namespace solvent::kernels
