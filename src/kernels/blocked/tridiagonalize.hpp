// Reduces a Hermitian matrix to a real tridiagonal one, as LAPACK's hetd2 does from the lower
// triangle. The last `depth` columns, which are needed longest, are packed in
// shared memory, the others stay in global memory, and the diagonal is in registers.
//
// One sweep (parts/sweep.hpp) both applies a reflector, as A -= v w^H + w v^H, and multiplies A by
// the next one, so each entry is read and written once a step.
#pragma once

#include "kernels/blocked/parts/sweep.hpp"

namespace solvent::kernels {

class Tridiagonalization {
 public:
  SV_INLINE Tridiagonalization(const ReductionArguments& args, const Relay& relay)
      : relay_(relay),
        top_(height - args.rows),
        a_(columns_of(args.a, relay.matrix)),
        reflectors_(args.reflectors.data != nullptr && relay.leads()
                        ? columns_of(args.reflectors, relay.matrix)
                        : Strided<T>{}),
        diagonal_out_(columns_of<R>(args.band.diagonal, relay.matrix)),
        beside_out_(columns_of<R>(args.band.beside, relay.matrix)),
        tau_out_(columns_of(args.tau, relay.matrix)),
        v_(shared_.take<T>(height)),
        w_(shared_.take<T>(height)),
        next_(shared_.take<T>(height)),
        dots_(shared_.take<T>(height)),
        partial_(shared_),
        rooms_(shared_.take<R>(2 * warps)),
        passed_(shared_.take<T>(2)),
        packed_(shared_.take<T>(depth * (depth - 1) / 2)) {}

  SV_INLINE void run() {
    for (int j = max(top_, height - depth) + group_in_block(); j < height; j += groups) {
      SV_UNROLL_BY(4)
      for (int i = j + 1 + lane(); i < height; i += lanes) column(j)[i] = in_global(j)[i];
    }
    start();
    sync_block();
    T w_of_first(0);
    for (int k = top_; finish_row(k); ++k) {
      const T tau = make_reflector(k, w_of_first);
      sync_block();
      sweep(k, dots_);
      sync_block();
      w_of_first = find_w(k, tau, [&](int i) { return dots_[i] + partial_.total(i); });
    }
  }

  SV_INLINE void run_step(int step) {
    const int k = top_ + step;
    T w_of_first(0);
    if (step == 0) {
      start();
    } else {
      for_own_rows([&](int r, int i) {
        own_v_[r] = relay_.given(last_v)[i];
        own_diagonal_[r] = real(relay_.given(last_diagonal)[i]);
      });
      w_of_first = find_w(k - 1, tau_out_(step - 1), [&](int i) {
        return relay_.given(last_dots)[i] + relay_.given_total(i);
      });
    }
    if (!finish_row(k)) return;
    make_reflector(k, w_of_first);
    sync_block();
    sweep(k, relay_.left(last_dots));
    sync_block();
    for_own_rows([&](int r, int i) {
      if (i > k) relay_.left_sums()[i] = partial_.total(i);
      if (!relay_.leads()) return;
      relay_.left(last_v)[i] = own_v_[r];
      relay_.left(last_diagonal)[i] = T(own_diagonal_[r]);
    });
  }

 private:
  enum Relayed { last_v, last_diagonal, last_dots };

  SV_INLINE void start() {
    for_own_rows([&](int r, int i) {
      own_diagonal_[r] = i >= top_ ? real(in_global(i)[i]) : 0;
      own_v_[r] = own_w_[r] = T(0);
    });
  }

  /// Returns whether there are more.
  SV_INLINE bool finish_row(int k) const {
    for_own_rows([&](int r, int i) {
      if (i == k && relay_.leads()) diagonal_out_(k - top_) = own_diagonal_[r];
    });
    return k < height - 1;
  }

  /// Each is indexed by row.
  SV_INLINE T* in_global(int j) const { return &a_(-top_, j - top_); }
  SV_INLINE T* column(int j) const {
    const int length = height - 1 - j;
    if (depth < height && length >= depth) return in_global(j);
    return packed_ + (length * (length - 1) / 2 - j - 1);
  }

  /// Brings column k up to date, where v is 1 and w is `w_of_first`. Puts the present v and w and
  /// the new reflector into shared memory.
  SV_INLINE T make_reflector(int k, T w_of_first) {
    T x[rows_per_thread];
    R tail = 0;
    for_own_rows([&](int r, int i) {
      x[r] = i > k ? fma(-own_v_[r], conj(w_of_first), column(k)[i] - own_w_[r]) : T(0);
      if (i == k + 1) passed_[0] = x[r];
      if (i > k + 1) tail = add_square(x[r], tail);
      v_[i] = own_v_[r];
      w_[i] = own_w_[r];
    });
    tail = block_sum<warps_with_rows>(tail, rooms_);
    const Reflector reflector(passed_[0], tail);
    for_own_rows([&](int r, int i) {
      next_[i] = own_v_[r] = i == k + 1 ? T(1) : x[r] * reflector.scale;
      if (i > k + 1 && reflectors_.data != nullptr) reflectors_(i - top_, k - top_) = own_v_[r];
    });
    if (thread_index() == 0 && relay_.leads()) {
      beside_out_(k - top_) = reflector.beta;
      tau_out_(k - top_) = reflector.tau;
    }
    return reflector.tau;
  }

  SV_INLINE void sweep(int k, T* column_dots) {
    const int first_slot = (k + 1) / lanes;
    const SweptVector v(v_, first_slot), w(w_, first_slot), next(next_, first_slot);
    T sums[row_slots];
    SV_UNROLL
    for (T& sum : sums) sum = T(0);

    int first = k + 1 + relay_.first_column();
    for_constants<0, row_slots, slots_per_phase>([&](auto slot) {
      SV_NO_UNROLL
      for (; first < min((slot.value + slots_per_phase) * lanes, +height);
           first += relay_.stride()) {
        const int j = min(first + group_in_warp(), height - 1);
        const T dot = group_sum(sweep_column<slot.value>(j, v, w, next, sums));
        if (lane() == 0 && j == first + group_in_warp()) column_dots[j] = dot;
      }
    });
    partial_.store(sums, first_slot);
  }

  /// Returns this lane's part of the column's product with `next`, and adds the row's to `sums`.
  template <int first_slot>
  SV_INLINE T sweep_column(int j, const SweptVector& v, const SweptVector& w,
                           const SweptVector& next, T (&sums)[row_slots]) const {
    // Loads are issued in batches, as large as the registers allow.
    constexpr int batch = 128 / sizeof(T);
    T* entries = column(j) + lane();
    const T v_j = -conj(v[j]), w_j = -conj(w[j]), next_j = next[j];
    const auto is_below = [&](int s) { return s > first_slot + slots_per_phase || owned(s) > j; };
    T dots[2] = {T(0), T(0)};
    SV_UNROLL
    for (int first = first_slot; first < row_slots; first += batch) {
      T x[batch];
      SV_UNROLL
      for (int s = first; s < min(first + batch, +row_slots); ++s) {
        x[s - first] = is_below(s) ? load_aligned(entries + s * lanes) : T(0);
      }
      SV_UNROLL
      for (int s = first; s < min(first + batch, +row_slots); ++s) {
        T entry = fma(w.in_slot(s), v_j, fma(v.in_slot(s), w_j, x[s - first]));
        if (is_below(s)) store_aligned(entries + s * lanes, entry);
        entry = is_below(s) ? entry : T(0);
        dots[s % 2] = fma(conj(entry), next.in_slot(s), dots[s % 2]);
        sums[s] = fma(entry, next_j, sums[s]);
      }
    }
    return dots[0] + dots[1];
  }

  /// With p = A v, w = tau p - |tau|^2 (v^H p) v / 2. Returns its first entry. `swept(i)` is p
  /// but for the diagonal's part.
  template <class Swept>
  SV_INLINE T find_w(int k, T tau, Swept swept) {
    T p[rows_per_thread];
    R form = 0;
    for_own_rows([&](int r, int i) {
      p[r] = i > k ? fma(own_v_[r], own_diagonal_[r], swept(i)) : T(0);
      if (i == k + 1) passed_[1] = p[r];
      form += real(conj(own_v_[r]) * p[r]);
    });
    const R half = block_sum<warps_with_rows>(form, rooms_ + warps) * square(tau) * R(-0.5);
    for_own_rows([&](int r, int) {
      own_w_[r] = fma(tau, p[r], own_v_[r] * half);
      own_diagonal_[r] -= 2 * real(conj(own_v_[r]) * own_w_[r]);
    });
    return fma(tau, passed_[1], T(half));
  }

  Relay relay_;
  int top_;
  Strided<T> a_, reflectors_;
  Strided<R> diagonal_out_, beside_out_;
  Strided<T> tau_out_;
  T own_v_[rows_per_thread], own_w_[rows_per_thread];
  R own_diagonal_[rows_per_thread];

  SharedMemory shared_;
  T *v_, *w_, *next_, *dots_;
  PartialSums partial_;
  R* rooms_;
  T *passed_, *packed_;
};

SV_BLOCKED_KERNEL(solvent_tridiagonalize, ReductionArguments) {
  Tridiagonalization reduction(args, Relay(args));
  if constexpr (by_steps) {
    reduction.run_step(args.step);
  } else {
    reduction.run();
  }
}

}  // namespace solvent::kernels
