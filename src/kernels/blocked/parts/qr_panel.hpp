// Householder QR of a panel in registers (parts/slab.hpp), as LAPACK's geqr2. In each step the
// group that has the column makes the reflector and puts it into shared memory, and every group
// reflects its later columns.
#pragma once

#include "kernels/blocked/parts/householder.hpp"
#include "kernels/blocked/parts/slab.hpp"

namespace solvent::kernels {

class QrPanel {
 public:
  Slab slab;

  SV_INLINE explicit QrPanel(SharedMemory& shared)
      : lines_(shared.take<T>(2 * line_length)), squares_(shared.take<R>(width)) {}

  /// `above(column)` is this lane's part of the sum of the squares above the panel.
  template <class Above>
  SV_INLINE void measure_columns(Above above) {
    SV_UNROLL
    for (int c = 0; c < col_slots; ++c) {
      R sum = above(panel_column(c));
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) sum = add_square(slab.at[c][s], sum);
      sum = group_sum(sum);
      if (lane() == 0) squares_[panel_column(c)] = sum;
    }
    sync_warp();
  }

  /// `tau` is optional.
  SV_INLINE void factor(int steps, T* tau) {
    const int warp = warp_index();
    SV_UNROLL
    for (int c = 0; c < col_slots; ++c) {
      SV_NO_UNROLL
      for (int g = 0; g < min(steps - c * groups, +groups); ++g) {
        T* line = lines_ + (c * groups + g) % 2 * line_length;
        if (warp == g / groups_per_warp) make_reflector(c, g, line, tau);
        sync_block();
        slab.reflect(line, conj(line[height]), first_slot(c), c, group_in_block() > g,
                     [](T sum, int) { return sum; });
      }
    }
  }

 private:
  /// A reflector, and then its tau.
  static constexpr int line_length = height + 1;

  /// The slots of the rows on which the diagonal meets the columns of slot c.
  SV_INLINE static int first_slot(int c) { return min(c * groups / lanes, row_slots - 1); }
  SV_INLINE static int last_slot(int c) { return ((c + 1) * groups - 1) / lanes; }

  SV_INLINE R square_below(int c, int k) const {
    R sums[2] = {0, 0};
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      if (s < first_slot(c)) continue;
      const bool below = s > last_slot(c) || owned(s) > k;
      sums[s % 2] = add_square(below ? slab.at[c][s] : T(0), sums[s % 2]);
    }
    return group_sum(sums[0] + sums[1]);
  }

  SV_INLINE void make_reflector(int c, int g, T* line, T* tau) {
    T(&column)[row_slots] = slab.at[c];
    const bool owns = group_in_block() == g;
    const int k = c * groups + g;
    T alpha = column[first_slot(c)];
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      if (s <= first_slot(c) || s > last_slot(c)) continue;
      T entry = column[s];
      keep_in_registers(entry);
      alpha = k / lanes == s ? entry : alpha;
    }
    alpha = broadcast(alpha, k);
    R tail = square_below(c, k);

    const R total = add_square(alpha, tail);
    const bool idle = total < idle_fraction * squares_[k];
    const bool lifted = owns && !idle && total < tiny_square;
    if (warp_any(lifted)) {
      const R boost = lifted ? column_boost : 1;
      alpha = alpha * boost;
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) column[s] = column[s] * (owned(s) > k ? boost : 1);
      tail = square_below(c, k);
    }
    if (!owns) return;

    const Reflector reflector(idle ? T(real(alpha)) : alpha, idle ? 0 : tail);
    const T beta(reflector.beta * (lifted ? 1 / column_boost : 1));
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      if (s < first_slot(c)) continue;
      const bool below = s > last_slot(c) || owned(s) > k, at = owned(s) == k;
      const T entry = column[s] * reflector.scale;
      line[owned(s)] = below ? entry : T(at ? 1 : 0);
      column[s] = below ? entry : at ? beta : column[s];
    }
    if (lane() == 0) line[height] = reflector.tau;
    if (lane() == 0 && tau != nullptr) tau[k] = reflector.tau;
  }

  T* lines_;
  /// Of each whole column, which reflections do not change.
  R* squares_;
};

}  // namespace solvent::kernels
