// Reduces a matrix with rows >= cols to a real upper bidiagonal one, as LAPACK's gebd2 does, but
// the reflectors from the right are stored without conjugation. The last
// `depth` columns, which are needed longest, are in shared memory, and the others in global memory.
//
// Each entry is read and written once a step (Howell, Demmel, Fulton, Hammarling and Marmol, 2008).
// The sweep (parts/sweep.hpp) applies the last reflector from the right, as A -= x u^H, and then
// the new one from the left. That finishes the column's entry in the top row, which is the next u
// but for a factor, and so the sweep can also sum the next x.
#pragma once

#include "kernels/blocked/parts/sweep.hpp"

namespace solvent::kernels {

class Bidiagonalization {
 public:
  SV_INLINE Bidiagonalization(const ReductionArguments& args, const Relay& relay)
      : relay_(relay),
        top_(height - args.rows),
        n_(args.cols),
        a_(columns_of(args.a, relay.matrix)),
        diagonal_out_(columns_of<R>(args.band.diagonal, relay.matrix)),
        beside_out_(columns_of<R>(args.band.beside, relay.matrix)),
        tau_out_(columns_of(args.tau, relay.matrix)),
        right_tau_out_(columns_of(args.right_tau, relay.matrix)),
        v_(shared_.take<T>(height)),
        x_(shared_.take<T>(height)),
        u_(shared_.take<T>(height)),
        row_(shared_.take<T>(height)),
        partial_(shared_),
        rooms_(shared_.take<R>(2 * warps)),
        passed_(shared_.take<T>(1)),
        resident_(shared_.take<T>(depth * pitch)) {}

  SV_INLINE void run() {
    for (int j = max(0, n_ - depth) + group_in_block(); j < n_; j += groups) {
      SV_UNROLL_BY(4)
      for (int i = top_ + lane(); i < height; i += lanes) column(j)[i] = in_global(j)[i];
    }
    start(in_global(0));
    for (int k = 0;; ++k) {
      const T tau = make_left_reflector(k);
      if (k == n_ - 1) return;
      sync_block();
      sweep(k, tau, row_);
      sync_block();
      make_right_reflector(k, row_, column(k + 1), [&](int i) { return partial_.total(i); });
    }
  }

  /// Step -1 only passes the first column on, as the next one overwrites it.
  SV_INLINE void run_step(int k) {
    if (k == 0) {
      start(relay_.given(next_column));
    } else if (k > 0) {
      make_right_reflector(k - 1, relay_.given(top_row), relay_.given(next_column),
                           [&](int i) { return relay_.given_total(i); });
    }
    if (k >= 0) {
      const T tau = make_left_reflector(k);
      if (k == n_ - 1) return;
      sync_block();
      sweep(k, tau, relay_.left(top_row));
      sync_block();
    }
    for_own_rows([&](int, int i) {
      if (i <= top_ + k) return;
      if (k >= 0) relay_.left_sums()[i] = partial_.total(i);
      if (relay_.leads()) relay_.left(next_column)[i] = in_global(k + 1)[i];
    });
  }

 private:
  static constexpr int pitch = geometry.group_pitch();

  enum Relayed { top_row, next_column };

  SV_INLINE void start(const T* first_column) {
    for_own_rows([&](int r, int i) {
      own_[r] = i >= top_ ? first_column[i] : T(0);
      x_[i] = u_[i] = T(0);
    });
  }

  /// Each is indexed by row.
  SV_INLINE T* in_global(int j) const { return &a_(-top_, j); }
  SV_INLINE T* column(int j) const {
    const int from_end = n_ - 1 - j;
    return depth < height && from_end >= depth ? in_global(j) : resident_ + from_end * pitch;
  }

  /// From column k, which the threads hold.
  SV_INLINE T make_left_reflector(int k) {
    const int first = top_ + k;
    R tail = 0;
    for_own_rows([&](int r, int i) {
      if (i == first) passed_[0] = own_[r];
      if (i > first) tail = add_square(own_[r], tail);
    });
    tail = block_sum<warps_with_rows>(tail, rooms_);
    const Reflector reflector(passed_[0], tail);
    for_own_rows([&](int r, int i) {
      const T entry = i > first ? own_[r] * reflector.scale : T(0);
      v_[i] = entry;
      if (i > first && relay_.leads()) in_global(k)[i] = entry;
    });
    if (thread_index() == 0 && relay_.leads()) {
      diagonal_out_(k) = reflector.beta;
      tau_out_(k) = reflector.tau;
    }
    return reflector.tau;
  }

  SV_INLINE void sweep(int k, T tau, T* row) {
    with_constant<0, phases>((top_ + k) / (slots_per_phase * lanes), [&](auto phase) {
      sweep_from<phase.value * slots_per_phase>(k, conj(tau), row);
    });
  }

  /// The top row, where the reflector is 1, is kept apart: v is zero there.
  template <int first_slot>
  SV_INLINE void sweep_from(int k, T tau, T* row) {
    const int top = top_ + k;
    const SweptVector v(v_, first_slot), x(x_, first_slot);
    const T x_of_top = x[top];
    const auto is_below = [&](int s) {
      return s >= first_slot + slots_per_phase || owned(s) > top;
    };
    T sums[row_slots];
    SV_UNROLL
    for (T& sum : sums) sum = T(0);

    SV_NO_UNROLL
    for (int first = k + 1 + relay_.first_column(); first < n_; first += relay_.stride()) {
      const int j = min(first + group_in_warp(), n_ - 1);
      const bool active = groups_per_warp == 1 || j == first + group_in_warp();
      T* whole = column(j);
      T* own = whole + lane();
      T entries[row_slots];
      SV_UNROLL
      for (int s = first_slot; s < row_slots; ++s) {
        entries[s] = active && is_below(s) ? load_aligned(own + s * lanes) : T(0);
      }
      const T u_j = -conj(load_aligned(u_ + j));
      const T at_top = fma(x_of_top, u_j, load_aligned(whole + top));
      T dots[2] = {T(0), T(0)};
      SV_UNROLL
      for (int s = first_slot; s < row_slots; ++s) {
        entries[s] = fma(x.in_slot(s), u_j, entries[s]);
        dots[s % 2] = fma(conj(v.in_slot(s)), entries[s], dots[s % 2]);
      }
      const T weight = -((at_top + group_sum(dots[0] + dots[1])) * tau);
      const T finished = conj(at_top + weight);
      if (active && lane() == 0) row[j] = finished;
      const T factor = active && j > k + 1 ? finished : T(0);
      // Rather than keep a long v in registers, the compiler must read it again.
      if constexpr (!SweptVector::cached) sync_warp();
      SV_UNROLL
      for (int s = first_slot; s < row_slots; ++s) {
        const T entry = fma(v.in_slot(s), weight, entries[s]);
        if (active && is_below(s)) store_aligned(own + s * lanes, entry);
        sums[s] = fma(entry, factor, sums[s]);
      }
    }
    partial_.store(sums, first_slot);
  }

  /// Leaves column k + 1, up to date, with the threads.
  template <class Swept>
  SV_INLINE void make_right_reflector(int k, const T* row, const T* next, Swept swept) {
    const int top = top_ + k;
    R tail = 0;
    T products[rows_per_thread];
    for_own_rows([&](int r, int i) {
      if (i > k + 1 && i < n_) tail = add_square(row[i], tail);
      own_[r] = i > top ? next[i] : T(0);
      products[r] = i > top ? swept(i) : T(0);
    });
    tail = block_sum<warps_with_rows>(tail, rooms_ + warps);
    const Reflector reflector(row[k + 1], tail);
    for_own_rows([&](int r, int i) {
      const T x = fma(products[r], reflector.scale, own_[r]) * reflector.tau;
      x_[i] = x;
      own_[r] = own_[r] - x;
      if (i <= k + 1 || i >= n_) return;
      const T entry = u_[i] = row[i] * reflector.scale;
      if (relay_.leads()) a_(k, i) = entry;
    });
    if (thread_index() == 0 && relay_.leads()) {
      beside_out_(k) = reflector.beta;
      right_tau_out_(k) = reflector.tau;
    }
  }

  Relay relay_;
  int top_, n_;
  Strided<T> a_;
  Strided<R> diagonal_out_, beside_out_;
  Strided<T> tau_out_, right_tau_out_;
  T own_[rows_per_thread];

  SharedMemory shared_;
  /// The first two are indexed by row, and the others by column.
  T *v_, *x_, *u_, *row_;
  PartialSums partial_;
  R* rooms_;
  T *passed_, *resident_;
};

SV_BLOCKED_KERNEL(solvent_bidiagonalize, ReductionArguments) {
  const Relay relay(args);
  if (is_settled(args.settled, relay.matrix)) return;
  Bidiagonalization reduction(args, relay);
  if constexpr (by_steps) {
    reduction.run_step(args.step);
  } else {
    reduction.run();
  }
}

}  // namespace solvent::kernels
