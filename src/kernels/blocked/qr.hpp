// Householder QR of a panel, as LAPACK's geqr2. A block has the panel of one piece in registers
// (parts/slab.hpp). In each step the group that has the column makes the reflector and puts it
// into shared memory, and every group reflects its later columns.
#pragma once

#include "kernels/blocked/parts/householder.hpp"
#include "kernels/blocked/parts/slab.hpp"

namespace solvent::kernels {

class QrPanel {
 public:
  SV_INLINE QrPanel(const QrArguments& args, long long matrix, const RowRange& range)
      : args_(args),
        rows_(range.rows),
        a_(columns_of(args.a, matrix).from(range.start + args.first, args.first)),
        tau_(&columns_of(args.tau, matrix)(range.piece * args.pieces.tau_stride + args.first)),
        lines_(shared_.take<T>(2 * line_length)),
        squares_(shared_.take<R>(width)) {}

  SV_INLINE void run() {
    slab_.each([&](T& entry, int i, int c) {
      entry = i < rows_ && panel_column(c) < args_.cols ? a_(i, panel_column(c)) : T(0);
    });
    measure_columns();

    const int steps = min(rows_, args_.cols), warp = warp_index();
    SV_UNROLL
    for (int c = 0; c < col_slots; ++c) {
      SV_NO_UNROLL
      for (int g = 0; g < min(steps - c * groups, +groups); ++g) {
        T* line = lines_ + (c * groups + g) % 2 * line_length;
        if (warp == g / groups_per_warp) make_reflector(c, g, line);
        sync_block();
        slab_.reflect(line, conj(line[height]), first_slot(c), c, group_in_block() > g);
      }
    }

    slab_.each([&](T entry, int i, int c) {
      if (i < rows_ && panel_column(c) < args_.cols) a_(i, panel_column(c)) = entry;
    });
  }

 private:
  /// A reflector, and then its tau.
  static constexpr int line_length = height + 1;

  /// The slots of the rows on which the diagonal meets the columns of slot c.
  SV_INLINE static int first_slot(int c) { return min(c * groups / lanes, row_slots - 1); }
  SV_INLINE static int last_slot(int c) { return ((c + 1) * groups - 1) / lanes; }

  SV_INLINE void measure_columns() {
    SV_UNROLL
    for (int c = 0; c < col_slots; ++c) {
      R sum = 0;
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) sum = add_square(slab_.at[c][s], sum);
      if (panel_column(c) < args_.cols) {
        SV_UNROLL_BY(4)
        for (int i = lane() - args_.first; i < 0; i += lanes) {
          sum = add_square(a_(i, panel_column(c)), sum);
        }
      }
      sum = group_sum(sum);
      if (lane() == 0) squares_[panel_column(c)] = sum;
    }
    sync_warp();
  }

  SV_INLINE R square_below(int c, int k) const {
    R sums[2] = {0, 0};
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      if (s < first_slot(c)) continue;
      const bool below = s > last_slot(c) || owned(s) > k;
      sums[s % 2] = add_square(below ? slab_.at[c][s] : T(0), sums[s % 2]);
    }
    return group_sum(sums[0] + sums[1]);
  }

  SV_INLINE void make_reflector(int c, int g, T* line) {
    T(&column)[row_slots] = slab_.at[c];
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
    if (lane() == 0) line[height] = tau_[k] = reflector.tau;
  }

  const QrArguments& args_;
  int rows_;
  Strided<T> a_;
  T* tau_;
  Slab slab_;

  SharedMemory shared_;
  T* lines_;
  /// Of each whole column, which reflections do not change.
  R* squares_;
};

SV_BLOCKED_KERNEL(solvent_qr, QrArguments) {
  unsigned matrix = block_index();
  const RowRange range(args.pieces, split_off(matrix, args.pieces.count), args.first);
  if (range.rows > 0 && !is_settled(args.settled, matrix)) QrPanel(args, matrix, range).run();
}

}  // namespace solvent::kernels
