// C := Q C or Q^H C, one reflector at a time. A block has some columns of one piece of C in
// registers (parts/slab.hpp), and the reflectors stream through shared memory. C is read and
// written once however many there are, so forming blocks of them would save no traffic.
#pragma once

#include "kernels/blocked/parts/householder.hpp"
#include "kernels/blocked/parts/slab.hpp"
#include "kernels/blocked/parts/stage.hpp"

namespace solvent::kernels {

/// Small updates vanish beside a large entry one by one, as in a nearly diagonal matrix. Over
/// many reflectors that adds up, so each column's largest entry is then kept out of the slab.
class HeldEntries {
 public:
  static constexpr bool is_used = SV_MODE == part::many_reflectors;
  /// After this many reflectors the entries are chosen anew.
  static constexpr int period = 64;

  SV_INLINE T complete(T sum, const T* v, int c) const {
    return is_used ? fma(conj(load_aligned(v + rows_[c])), values_[c], sum) : sum;
  }

  SV_INLINE void take(Slab& slab) {
    constexpr unsigned row_mask = 1023;
    SV_UNROLL
    for (int c = 0; c < col_slots; ++c) {
      unsigned best = 0;
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s)
        best = max(best, (magnitude_bits(slab.at[c][s]) & ~row_mask) | owned(s));
      rows_[c] = group_max(best) & row_mask;
      T value(0);
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) {
        value = owned(s) == rows_[c] ? slab.at[c][s] : value;
        slab.at[c][s] = owned(s) == rows_[c] ? T(0) : slab.at[c][s];
      }
      values_[c] = broadcast(value, rows_[c]);
    }
  }

  SV_INLINE void give_back(Slab& slab) const {
    slab.each([&](T& entry, int i, int c) { entry = i == rows_[c] ? entry + values_[c] : entry; });
  }

 private:
  T values_[col_slots] = {};
  int rows_[col_slots] = {};
};

SV_BLOCKED_KERNEL(solvent_reflect, ReflectArguments) {
  unsigned matrix = block_index();
  // The later columns of an identity take longer, and so start first.
  const long long first_col = (args.tiles - 1 - split_off(matrix, args.tiles)) * width;
  const RowRange range(args.pieces, split_off(matrix, args.pieces.count), args.first);
  if (range.rows <= 0 || is_settled(args.settled, matrix)) return;
  const long long first_row = range.start + args.first;
  const Strided<T> reflectors = matrix_of(args.reflectors, matrix).from(first_row, args.first);
  const T* given_tau =
      &columns_of(args.tau, matrix)(range.piece * args.pieces.tau_stride + args.first);

  // A column of the identity is left alone by the reflectors that start below it.
  const int count = min(args.count, range.rows);
  const auto needed_before = [&](long long col) {
    return static_cast<int>(args.given_rows == 0 ? min(col, 1LL * count) : count);
  };
  const long long warp_col = first_col + warp_index() * groups_per_warp * col_slots;
  const int in_block = needed_before(first_col + width);
  const int in_warp =
      warp_col < args.cols ? needed_before(warp_col + groups_per_warp * col_slots) : 0;

  SharedMemory shared;
  const Stage stage(shared);
  T* tau = shared.take<T>(height);
  const int chunks = divide_up(in_block, depth), step = args.adjoint ? 1 : -1;
  int chunk = args.adjoint ? 0 : chunks - 1;
  stage.start_below(reflectors, chunk, range.rows, in_block, T(1));
  for (int k = thread_index(); k < in_block; k += threads) {
    tau[k] = conj_if(args.adjoint, given_tau[k]);
  }

  const long long own_col = first_col + group_in_block() * col_slots;
  const Strided<T> c = columns_of(args.c, matrix).from(0, own_col);
  const auto clamped = [](long long size) { return static_cast<int>(min(max(size, 0LL), 4096LL)); };
  const int cols = clamped(args.cols - own_col);
  const int given_cols = min(clamped(args.given_cols - own_col), cols);
  const int given_rows = min(clamped(args.given_rows), range.rows);
  Slab slab;
  SV_UNROLL
  for (int s = 0; s < row_slots; ++s) {
    const long long row = mapped(args.map, first_row + owned(s));
    const int unit = owned(s) < range.rows ? clamped(row - own_col + 1) - 1 : -1;
    SV_UNROLL
    for (int j = 0; j < col_slots; ++j) {
      slab.at[j][s] = owned(s) < given_rows && j < given_cols ? c(row, j) : T(j == unit ? 1 : 0);
    }
  }

  HeldEntries held;
  for (int done = 0; done < chunks; ++done, chunk += step) {
    if (HeldEntries::is_used && done % (HeldEntries::period / depth) == 0) {
      held.give_back(slab);
      held.take(slab);
    }
    finish_stages();
    stage.start_below(reflectors, chunk + step, range.rows, in_block, T(1));
    const int first = chunk * depth, steps = min(in_warp - first, +depth);
    with_constant<0, phases>(first / (slots_per_phase * lanes), [&](auto phase) {
      int k = args.adjoint ? first : first + steps - 1;
      SV_NO_UNROLL
      for (int left = steps; left > 0; --left, k += step) {
        const T* v = stage.column(k);
        slab.reflect(v, load_aligned(tau + k), phase.value * slots_per_phase, 0, true,
                     [&](T sum, int j) { return held.complete(sum, v, j); });
      }
    });
  }
  if (HeldEntries::is_used) held.give_back(slab);

  SV_UNROLL
  for (int s = 0; s < row_slots; ++s) {
    const long long row = mapped(args.map, first_row + owned(s));
    SV_UNROLL
    for (int j = 0; j < col_slots; ++j) {
      if (owned(s) < range.rows && j < cols) c(row, j) = slab.at[j][s];
    }
  }
}

}  // namespace solvent::kernels
