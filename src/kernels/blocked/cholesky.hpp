// Cholesky of any size, left-looking, a panel of square tiles at a time. A block has one tile in
// registers (parts/product.hpp). It subtracts the product of the finished columns from A's tile,
// and then eliminates column by column, each passing through shared memory.
//
// One launch factors the panel's tile on the diagonal, and the next solves those below it. So that
// no scratch memory is needed, a matrix's fault travels in the factor's top right entry, until the
// last launch reports it. Operands may have any strides.
#pragma once

#include "kernels/blocked/parts/product.hpp"
#include "kernels/parts/arithmetic.hpp"
#include "kernels/utilities/record.hpp"

namespace solvent::kernels {

class CholeskyTile {
 public:
  static constexpr bool on_diagonal = SV_MODE == part::diagonal;

  SV_INLINE CholeskyTile(const CholeskyArguments& args, long long matrix, int row)
      : args_(args),
        matrix_(matrix),
        factor_(matrix_of(args.factor, matrix)),
        row_(row),
        rows_(min(args.n - row, +height)),
        tile_(factor_.runs_down()),
        lines_(shared_.take<T>(2 * height)),
        inverses_(shared_.take<R>(height)),
        roots_(shared_.take<R>(height)),
        fault_in_block_(shared_.take<unsigned>(1)),
        own_rows_(shared_),
        panel_rows_(shared_) {}

  SV_INLINE void run() {
    if (thread_index() == 0) *fault_in_block_ = 0;
    load();
    if constexpr (on_diagonal) {
      factor();
    } else {
      solve();
    }
    if (fault_ != 0) atomic_max(fault_in_block_, fault_);
    store();
    sync_block();
    pass_fault_on();
  }

 private:
  SV_INLINE void load() {
    multiply<on_diagonal>(
        tile_, {factor_.from(row_, 0), rows_, false, own_rows_},
        {factor_.from(args_.first, 0), height, true, on_diagonal ? own_rows_ : panel_rows_},
        args_.first);
    const Strided<T> a = matrix_of(args_.a, matrix_).from(row_, args_.first);
    unsigned magnitude = 0;
    tile_.each<on_diagonal>([&](T& entry, int i, int j) {
      T value = i < rows_ && (!on_diagonal || i >= j) ? a(i, j) : T(0);
      if (on_diagonal && i == j) value = T(real(value));
      magnitude = max(magnitude, magnitude_bits(value));
      entry = value - entry;
    });
    if (!is_finite_magnitude<T>(magnitude)) fault_ = fault_of(not_finite);
  }

  /// Columns stay unscaled until they are stored.
  SV_INLINE void factor() {
    SV_UNROLL
    for (int c = 0; c < row_slots; ++c) {
      SV_NO_UNROLL
      for (int y = 0; y < min(rows_ - c * lanes, +lanes); ++y) {
        const int k = c * lanes + y;
        T* line = lines_ + y % 2 * height;
        if (tile_.y == y) {
          SV_UNROLL
          for (int s = c; s < row_slots; ++s) {
            line[tile_.row(s)] = s > c || tile_.x > y ? tile_.at[s][c] : T(0);
          }
          if (tile_.x == y) take_root(k, real(tile_.at[c][c]));
        }
        sync_block();

        const R inverse = inverses_[k];
        T left[row_slots], right[row_slots];
        SV_UNROLL
        for (int s = c; s < row_slots; ++s) {
          left[s] = load_aligned(line + tile_.row(s)) * -inverse;
          right[s] = conj(load_aligned(line + tile_.col(s))) * inverse;
        }
        tile_.add_outer<true>(left, right, c);
      }
    }
  }

  SV_INLINE void take_root(int k, R pivot) {
    if (!(pivot > 0)) fault_ = max(fault_, fault_of(row_ + k + 1));
    const Root root(pivot);
    inverses_[k] = root.inverse;
    roots_[k] = root.value;
  }

  SV_INLINE void solve() {
    const Strided<T> corner = factor_.from(args_.first, args_.first);
    for (int k = thread_index(); k < height; k += threads) inverses_[k] = 1 / real(corner(k, k));
    sync_block();
    panel_rows_.start_below(corner, 0, height, height, T(0));
    SV_UNROLL
    for (int c = 0; c < row_slots; ++c) {
      SV_NO_UNROLL
      for (int y = 0; y < lanes; ++y) {
        const int k = c * lanes + y;
        T* line = lines_ + y % 2 * height;
        if (tile_.y == y) {
          const R inverse = -inverses_[k];
          SV_UNROLL
          for (int s = 0; s < row_slots; ++s) line[tile_.row(s)] = tile_.at[s][c] * inverse;
        }
        if (y % depth == 0) finish_copies();
        sync_block();
        if (y % depth == 0) panel_rows_.start_below(corner, k / depth + 1, height, height, T(0));

        const T* column = panel_rows_.column(k);
        T left[row_slots], right[row_slots];
        SV_UNROLL
        for (int s = 0; s < row_slots; ++s) {
          left[s] = load_aligned(line + tile_.row(s));
          if (s >= c) right[s] = conj(load_aligned(column + tile_.col(s)));
        }
        tile_.add_outer<false>(left, right, c);
      }
    }
  }

  SV_INLINE void store() {
    const Strided<T> to = factor_.from(row_, args_.first);
    const Strided<T> mirror = factor_.from(args_.first, row_);
    const bool holds_fault = args_.first == 0 && row_ + height >= args_.n && !on_diagonal;
    tile_.each<false>([&](const T& entry, int i, int j) {
      if constexpr (on_diagonal) {
        if (i >= rows_ || j >= rows_) return;
        to(i, j) = i > j ? entry * inverses_[j] : i == j ? T(roots_[j]) : T(0);
      } else {
        if (i < rows_) to(i, j) = entry * inverses_[j];
        if (j < rows_ && !(holds_fault && i == 0 && j == rows_ - 1)) mirror(i, j) = T(0);
      }
    });
  }

  SV_INLINE void pass_fault_on() {
    T* corner = &factor_(0, args_.n - 1);
    auto* carried = reinterpret_cast<unsigned*>(corner);
    const bool first = on_diagonal && row_ == 0, last = on_diagonal && row_ + height >= args_.n;
    unsigned fault = *fault_in_block_;
    if (!last) {
      if (thread_index() != 0) return;
      if (first) *carried = fault;
      if (!first && fault != 0) atomic_max(carried, fault);
      return;
    }
    if (!first) {
      fault = max(fault, *carried);
      sync_block();
      if (thread_index() == 0 && fault == 0) *corner = T(0);
    }
    if (thread_index() == 0 && args_.status.data != nullptr) {
      matrix_of<int>(args_.status, matrix_)(0) = status_of(fault);
    }
    if (fault == 0) return;
    const Strided<T> whole = factor_.runs_down() ? factor_ : factor_.transposed();
    for (int j = group_in_block(); j < args_.n; j += groups) {
      for (int i = lane(); i < args_.n; i += lanes) whole(i, j) = not_a_number<T>();
    }
  }

  const CholeskyArguments& args_;
  long long matrix_;
  Strided<T> factor_;
  int row_, rows_;
  SquareTile tile_;
  unsigned fault_ = 0;

  SharedMemory shared_;
  T* lines_;
  R *inverses_, *roots_;
  unsigned* fault_in_block_;
  Stage own_rows_, panel_rows_;
};

SV_BLOCKED_KERNEL(solvent_cholesky, CholeskyArguments) {
  unsigned matrix = block_index();
  const int tile = CholeskyTile::on_diagonal ? 0 : 1 + split_off(matrix, args.tiles);
  CholeskyTile(args, matrix, args.first + tile * height).run();
}

}  // namespace solvent::kernels
