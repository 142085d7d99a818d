// Householder QR with column pivoting, as LAPACK's geqp3, for any size. A block has a matrix, which
// stays in global memory. In each step the block exchanges two columns and makes the reflector;
// then each group reflects a column at a time and sums the squares that are left of it, so the
// norms are computed anew and not downdated.
#pragma once

#include "kernels/blocked/parts/householder.hpp"

namespace solvent::kernels {

class PivotedQr {
 public:
  SV_INLINE PivotedQr(const PivotedQrArguments& args, long long matrix)
      : m_(args.rows),
        n_(args.cols),
        a_(columns_of(args.a, matrix)),
        tau_(columns_of(args.tau, matrix)),
        permutation_(columns_of<int>(args.permutation, matrix)),
        squares_(columns_of<R>(args.norms, matrix)),
        largest_(columns_of<int>(args.largest, matrix)),
        lost_(columns_of(args.lost, matrix)),
        room_(shared_.take<R>(warps)),
        best_squares_(shared_.take<R>(groups)),
        best_columns_(shared_.take<int>(groups)) {}

  SV_INLINE void run() {
    for (int j = thread_index(); j < n_; j += threads) permutation_(j) = j + 1;
    reflect_and_measure(-1, T(0));
    for (int k = 0; k < min(m_, n_); ++k) {
      sync_block();
      const T tau = make_reflector(k, choose_pivot());
      sync_block();
      reflect_and_measure(k, conj(tau));
    }
  }

 private:
  /// The first of the largest.
  SV_INLINE int choose_pivot() const {
    int best = 0;
    for (int g = 1; g < groups; ++g) {
      const bool tied = best_squares_[g] == best_squares_[best];
      if (tied ? best_columns_[g] < best_columns_[best] : best_squares_[g] > best_squares_[best]) {
        best = g;
      }
    }
    return best_columns_[best];
  }

  SV_INLINE R square_below(int k, int j, R boost) const {
    double sum = 0;
    for (int i = k + 1 + thread_index(); i < m_; i += threads) sum += square(a_(i, j) * boost);
    return block_sum(static_cast<R>(sum), room_);
  }

  SV_INLINE T make_reflector(int k, int pivot) {
    const T alpha = a_(k, pivot);
    const R whole = squares_(permutation_(pivot) - 1);
    R tail = square_below(k, pivot, 1);
    const R total = add_square(alpha, tail);
    const bool idle = total < idle_fraction * whole;
    const R boost = !idle && total < tiny_square ? column_boost : 1;
    if (boost != 1) {
      sync_block();
      tail = square_below(k, pivot, boost);
    }
    const Reflector reflector(idle ? T(real(alpha)) : alpha * boost, idle ? 0 : tail);
    for (int i = thread_index(); i < m_; i += threads) {
      const T entry = a_(i, pivot);
      a_(i, pivot) = a_(i, k);
      a_(i, k) = i < k   ? entry
                 : i > k ? entry * boost * reflector.scale
                         : T(reflector.beta / boost);
    }
    if (thread_index() == 0) {
      const int column = permutation_(pivot);
      permutation_(pivot) = permutation_(k);
      permutation_(k) = column;
      tau_(k) = reflector.tau;
    }
    return reflector.tau;
  }

  /// Sums `term(i)` over the rows below k, in short runs so that long columns keep their accuracy.
  template <class E, class Term>
  SV_INLINE E sum_below(int k, bool active, Term term) const {
    constexpr int run = 8;
    E total(0), lost(0);
    for (int first = k + 1 + lane(); active && first < m_; first += run * lanes) {
      E sum = lost;
      SV_UNROLL
      for (int i = first; i < first + run * lanes; i += lanes)
        sum = sum + (i < m_ ? term(i) : E(0));
      const E next = total + sum;
      lost = sum - (next - total);
      total = next;
    }
    return group_sum(total);
  }

  SV_INLINE void note_largest(int j, bool active) const {
    unsigned peak = 0, row = 0;
    for (int i = lane(); i < m_; i += lanes) {
      const unsigned magnitude = magnitude_bits(a_(i, j));
      row = magnitude > peak ? i : row;
      peak = max(peak, magnitude);
    }
    row = group_max(peak == group_max(peak) ? row : 0);
    if (!active || lane() != 0) return;
    largest_(j) = static_cast<int>(row);
    lost_(j) = T(0);
  }

  /// entry += x y, by Kahan's summation if `lost` is given.
  SV_INLINE static void add(T& entry, T x, T y, T* lost) {
    const T before = entry;
    if (lost == nullptr) {
      entry = fma(x, y, before);
      return;
    }
    const T change = fma(x, y, *lost), after = before + change;
    entry = after;
    *lost = change - (after - before);
  }

  /// Before the first step, k is -1.
  SV_INLINE void reflect_and_measure(int k, T tau) {
    R best_square = -1;
    int best_column = k + 1;
    for (int first = k + 1; first < n_; first += groups) {
      const int j = min(first + group_in_block(), n_ - 1);
      const bool active = j == first + group_in_block();
      if (k < 0) note_largest(j, active);
      const int original = k < 0 ? j : permutation_(j) - 1,
                largest = k < 0 ? -1 : largest_(original);
      T weight(0);
      if (k >= 0) {
        const T top = active ? a_(k, j) : T(0);
        const auto product = [&](int i) { return conj(a_(i, k)) * a_(i, j); };
        weight = (top + sum_below<T>(k, active, product)) * tau;
        sync_warp();
        if (active && lane() == 0) a_(k, j) = top - weight;
      }
      const R left = sum_below<R>(k, active, [&](int i) {
        if (k >= 0) add(a_(i, j), -weight, a_(i, k), i == largest ? &lost_(original) : nullptr);
        return square(a_(i, j));
      });
      if (k < 0 && active && lane() == 0) squares_(j) = left;
      if (active && left > best_square) {
        best_square = left;
        best_column = j;
      }
    }
    if (lane() != 0) return;
    best_squares_[group_in_block()] = best_square;
    best_columns_[group_in_block()] = best_column;
  }

  int m_, n_;
  Strided<T> a_, tau_;
  Strided<int> permutation_;
  /// Of each whole column, in A's order.
  Strided<R> squares_;
  /// Likewise, the row of its largest entry at first, and what rounding has lost of that entry:
  /// small updates would vanish beside it one by one.
  Strided<int> largest_;
  Strided<T> lost_;

  SharedMemory shared_;
  R *room_, *best_squares_;
  int* best_columns_;
};

SV_BLOCKED_KERNEL(solvent_pivoted_qr, PivotedQrArguments) { PivotedQr(args, block_index()).run(); }

}  // namespace solvent::kernels
