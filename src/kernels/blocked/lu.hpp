// LU of a panel, with partial pivoting. A block has the panel in registers (parts/slab.hpp), and
// rows do not move until they are stored. In each step the group that has the column finds the
// pivot and puts the multipliers into shared memory; the others fetch the pivot's row by shuffles.
#pragma once

#include "kernels/blocked/parts/slab.hpp"
#include "kernels/parts/arithmetic.hpp"

namespace solvent::kernels {

class LuPanel {
 public:
  SV_INLINE LuPanel(const LuArguments& args, long long matrix)
      : args_(args),
        a_(columns_of(args.a, matrix)),
        pivots_(columns_of<int>(args.pivots, matrix)),
        multipliers_(shared_.take<T>(2 * height)),
        place_of_(shared_.take<int>(height)),
        row_at_(shared_.take<int>(height)) {}

  SV_INLINE void run() {
    slab_.each([&](T& entry, int i, int c) {
      entry = i < args_.rows && panel_column(c) < args_.cols ? a_(i, panel_column(c)) : T(0);
    });
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) live_ |= owned(s) < args_.rows ? 1U << s : 0;
    for (int i = thread_index(); i < height; i += threads) place_of_[i] = row_at_[i] = i;
    sync_block();

    const int steps = min(args_.rows, args_.cols), warp = warp_index();
    SV_UNROLL
    for (int c = 0; c < col_slots; ++c) {
      SV_NO_UNROLL
      for (int g = 0; g < min(steps - c * groups, +groups); ++g) {
        T* multipliers = multipliers_ + (c * groups + g) % 2 * height;
        if (warp == g / groups_per_warp) choose_pivot(c, g, multipliers);
        sync_block();
        eliminate(c, g, multipliers);
      }
    }

    slab_.each([&](T entry, int i, int c) {
      if (i < args_.rows && panel_column(c) < args_.cols) a_(place_of_[i], panel_column(c)) = entry;
    });
  }

 private:
  static constexpr int row_bits = 11;

  /// The largest of the warp's values, 32 bits at a time.
  SV_INLINE static R largest_in_warp(R size) {
    const auto bits = bits_of(size);
    if constexpr (is_single) {
      return from_bits(warp_max(static_cast<unsigned>(bits)));
    } else {
      const auto own = static_cast<unsigned>(1ULL * bits >> 32), high = warp_max(own);
      const unsigned low = warp_max(own == high ? static_cast<unsigned>(bits) : 0);
      return from_bits(1ULL * high << 32 | low);
    }
  }

  /// As LAPACK does, it takes the first of the largest in the order that the rows have by now.
  SV_INLINE void choose_pivot(int c, int g, T* multipliers) {
    T(&column)[row_slots] = slab_.at[c];
    const bool owns = group_in_block() == g;
    const unsigned live = owns ? live_ : 0;
    const int k = c * groups + g, displaced = row_at_[k];
    R sizes[row_slots], largest = 0;
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      sizes[s] = abs(real(column[s]));
      if constexpr (Traits<T>::is_complex) sizes[s] += abs(imag(column[s]));
      if ((live >> s & 1) != 0) largest = max(largest, sizes[s]);
    }
    largest = largest_in_warp(largest);

    // After an overflow a NaN may be chosen, as some row must be.
    unsigned first = ~0U;
    T pivot(0);
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      const unsigned key = place_of_[owned(s)] << row_bits | owned(s);
      const bool better = (live >> s & 1) != 0 && !(sizes[s] < largest) && key < first;
      first = better ? key : first;
      pivot = better ? column[s] : pivot;
    }
    first = ~warp_max(~first);
    const int row = first & ((1 << row_bits) - 1), place = first >> row_bits;
    pivot = broadcast(pivot, row);
    sync_warp();
    if (!owns) return;

    const Divisor divisor(is_zero(pivot) ? T(1) : pivot);
    const unsigned below = row % lanes == lane() ? live & ~(1U << row / lanes) : live;
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      const T quotient = divisor.divide(column[s]);
      const bool is_below = (below >> s & 1) != 0;
      multipliers[owned(s)] = is_below ? quotient : T(0);
      column[s] = is_below ? quotient : column[s];
    }
    if (lane() != 0) return;
    row_at_[place] = displaced;
    place_of_[displaced] = place;
    row_at_[k] = row;
    place_of_[row] = k;
    pivots_(k) = place + args_.base;
  }

  SV_INLINE void eliminate(int c, int g, const T* multipliers) {
    const auto row = static_cast<unsigned>(row_at_[c * groups + g]);
    if (row % lanes == static_cast<unsigned>(lane())) live_ &= ~(1U << row / lanes);
    T weights[col_slots];
    with_constant<0, row_slots>(row / lanes, [&](auto slot) {
      SV_UNROLL
      for (int later = 0; later < col_slots; ++later) {
        if (later >= c) weights[later] = broadcast(slab_.at[later][slot.value], row);
      }
    });
    if (group_in_block() <= g) weights[c] = T(0);
    slab_.subtract(multipliers, weights, 0, c);
  }

  const LuArguments& args_;
  Strided<T> a_;
  Strided<int> pivots_;
  Slab slab_;
  /// A bit for each of this lane's rows that has not been a pivot.
  unsigned live_ = 0;

  SharedMemory shared_;
  T* multipliers_;
  int *place_of_, *row_at_;
};

SV_BLOCKED_KERNEL(solvent_lu, LuArguments) { LuPanel(args, block_index()).run(); }

}  // namespace solvent::kernels
