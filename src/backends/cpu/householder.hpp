// Householder's reductions of one matrix, by blocks of reflectors, in LAPACK's formats.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/lapack.hpp"
#include "backends/cpu/matrix_vector.hpp"

namespace solvent::cpu {

template <class T>
class Householder {
 public:
  using Index = std::int64_t;
  using Real = RealOf<T>;
  using Matrix = Columns<T>;

  /// Reflectors are applied this many at a time, and updates deferred up to this rank.
  static constexpr Index block = 32;
  /// For operands of up to `extent` rows and columns.
  static Index entries_needed(Index extent) { return 3 * block * stride_for(extent); }

  Householder(T* memory, Index extent)
      : left_{memory, extent, block, stride_for(extent)},
        right_(left_.from(0, block).left(block)),
        spare_(left_.from(0, 2 * block).left(block)) {}

  void factor_qr(const Matrix& a, T* tau) {
    const Index steps = std::min(a.rows, a.cols);
    for (Index first = 0; first < steps; first += block) {
      const Index width = std::min(block, steps - first);
      const Matrix panel = a.from(first, first).left(width);
      for (rank_ = 0; rank_ < width;) {
        const Index k = rank_;
        std::fill_n(&left_(0, k), k, 0);
        update_column(panel, 0, k);
        tau[first + k] = reflect_from_left(panel, k);
      }
      if (first + width < a.cols) apply_q(panel, tau + first, true, a.from(first, first + width));
    }
  }

  /// Leaves reflector k in column k, from row k + 1 on.
  void tridiagonalize(const Matrix& a, Real* diagonal, Real* coupling, T* tau) {
    const Index n = a.rows;
    rank_ = 0;
    for (Index k = 0; k < n; ++k) {
      if (rank_ == block) catch_up(a, k, true);
      update_column(a, k, k);
      diagonal[k] = std::real(a(k, k));
      const Index next = k + 1, length = n - next;
      if (length == 0) break;
      T *v = &left_(next, rank_), *w = &left_(next, rank_ + 1);
      tau[k] = make_reflector(&a(next, k), length, v);
      coupling[k] = std::real(a(next, k));
      Products::multiply_hermitian(a.from(next, next), v, w);
      allow_for_deferred(left_.from(next, 0), length, right_.from(next, 0), length, v, tau[k], w);
      T overlap = 0;
      Products::multiply_adjoint({w, length, 1, length}, v, &overlap);
      const T correction = -tau[k] / Real{2} * overlap;
      for (Index i = 0; i < length; ++i) w[i] += correction * v[i];
      std::copy_n(w, length, &right_(next, rank_));
      std::copy_n(v, length, &right_(next, rank_ + 1));
      rank_ += 2;
    }
  }

  /// A is not wide. The left reflectors stay in it. The right ones go to `rights`, as
  /// tridiagonalize would leave them.
  void bidiagonalize(const Matrix& a, Real* diagonal, Real* coupling, T* left_tau,
                     const Matrix& rights, T* right_tau) {
    rank_ = 0;
    for (Index k = 0; k < a.cols; ++k) {
      if (rank_ == block) catch_up(a, k, false);
      update_column(a, k, k);
      left_tau[k] = reflect_from_left(a, k);
      diagonal[k] = std::real(a(k, k));
      const Index next = k + 1, height = a.rows - next, length = a.cols - next;
      if (length == 0) break;
      T *row = &rights(next, k), *u = &right_(next, rank_), *x = &left_(next, rank_);
      const T* deferred = deferred_line(right_.from(next, 0).top(length), left_, k);
      for (Index j = 0; j < length; ++j) row[j] = conjugate_of(a(k, next + j)) - deferred[j];
      right_tau[k] = make_reflector(row, length, u);
      coupling[k] = std::real(row[0]);
      Products::multiply(a.from(next, next), u, x);
      allow_for_deferred(left_.from(next, 0), height, right_.from(next, 0), length, u, right_tau[k],
                         x);
      ++rank_;
    }
  }

  /// C := Q C or Q^H C, for a reflector in each column. With `turned`, `c` holds C^H.
  void apply_q(const Matrix& reflectors, const T* tau, bool adjoint, const Matrix& c,
               bool turned = false) const {
    const Index blocks = (reflectors.cols + block - 1) / block;
    for (Index step = 0; step < blocks; ++step) {
      const Index first = block * (adjoint ? step : blocks - 1 - step);
      apply_block(copy_block(reflectors.from(first, first)), tau + first, adjoint,
                  {turned ? c.from(0, first) : c.from(first, 0), turned});
    }
  }

  /// Replaces `count` reflectors, and the columns after them, by the columns of their product.
  void form_q(const Matrix& a, const T* tau, Index count) const {
    set_identity_from(a, count);
    for (Index end = count; end > 0;) {
      const Index first = (end - 1) / block * block;
      const Matrix v = copy_block(a.left(end).from(first, first));
      set_identity_from(a.left(end), first);
      apply_block(v, tau + first, false, {a.from(first, first)});
      end = first;
    }
  }

  static void set_identity_from(const Matrix& a, Index first_col) {
    for (Index j = first_col; j < a.cols; ++j) {
      std::fill_n(&a(0, j), a.rows, 0);
      a(j, j) = 1;
    }
  }

 private:
  using Products = MatrixVector<T>;
  static constexpr DType real_dtype = sizeof(Real) == 4 ? DType::float32 : DType::float64;
  static constexpr DType complex_dtype = sizeof(Real) == 4 ? DType::complex64 : DType::complex128;
  static constexpr DType dtype = is_real<T> ? real_dtype : complex_dtype;
  static constexpr char adjoint_letter = is_real<T> ? 'T' : 'C';

  /// A matrix, or its adjoint.
  struct Factor {
    Matrix stored;
    bool turned = false;

    Factor adjoint() const { return {stored, !turned}; }
    Index cols() const { return turned ? stored.rows : stored.cols; }
    Factor top(Index rows) const { return {turned ? stored.left(rows) : stored.top(rows), turned}; }
    Factor below(Index row) const {
      return {turned ? stored.from(0, row) : stored.from(row, 0), turned};
    }
  };

  /// An odd number of cache lines, so that columns do not compete for the same sets.
  static Index stride_for(Index extent) {
    constexpr Index line = 64 / sizeof(T);
    return ((std::max(extent, block) + line - 1) / line | 1) * line;
  }

  /// C := alpha A B + beta C, for a real alpha and beta.
  static void multiply(T alpha, const Factor& a, const Factor& b, T beta, const Factor& c) {
    if (c.turned) return multiply(alpha, b.adjoint(), a.adjoint(), beta, c.adjoint());
    lapack().symbols.gemm(dtype, a.turned ? adjoint_letter : 'N', b.turned ? adjoint_letter : 'N',
                          c.stored.rows, c.stored.cols, a.cols(), &alpha, a.stored.data,
                          a.stored.stride, b.stored.data, b.stored.stride, &beta, c.stored.data,
                          c.stored.stride);
  }

  /// W := V^H C. The rows with V's ones are summed apart, or the others could round away.
  static void project(const Matrix& v, const Factor& c, const Matrix& w) {
    const bool is_tall = v.rows > v.cols;
    if (is_tall) multiply(1, {v.from(v.cols, 0), true}, c.below(v.cols), 0, {w});
    multiply(1, {v.top(v.cols), true}, c.top(v.cols), is_tall ? 1 : 0, {w});
  }

  /// The first block of reflectors, with their ones and zeros.
  Matrix copy_block(const Matrix& reflectors) const {
    const Matrix v = left_.top(reflectors.rows).left(std::min(block, reflectors.cols));
    for (Index j = 0; j < v.cols; ++j) {
      std::fill_n(&v(0, j), j, 0);
      v(j, j) = 1;
      std::copy_n(&reflectors(j, j) + 1, v.rows - j - 1, &v(j, j) + 1);
    }
    return v;
  }

  /// The reflectors' product is I - V T V^H, for an upper triangle T.
  void apply_block(const Matrix& v, const T* tau, bool adjoint, const Factor& c) const {
    const Index count = v.cols;
    const Matrix w{right_.data, count, c.cols(), count};
    std::array<T, block * block> entries{};
    std::array<T, block> overlaps{};
    const Matrix t{entries.data(), count, count, block};
    for (Index j = 0; j < count; ++j) {
      // Not by the BLAS, whose one long sum errs too much where reflectors are nearly parallel.
      Products::multiply_adjoint(v.from(j, 0).left(j), &v(j, j), overlaps.data());
      Products::multiply(t.top(j).left(j), overlaps.data(), &t(0, j));
      for (Index i = 0; i < j; ++i) t(i, j) *= -tau[j];
      t(j, j) = tau[j];
    }
    project(v, c, w);
    const Matrix weights{spare_.data, count, w.cols, count};
    multiply(1, {t, adjoint}, {w}, 0, {weights});
    multiply(-1, {v}, {weights}, 1, c);
  }

  /// Replaces a column by its reflector, which `v` gets with its leading 1. Returns tau.
  static T make_reflector(T* column, Index length, T* v) {
    Real* parts = reinterpret_cast<Real*>(column);
    Real real_tau = 0;
    lapack().symbols.larfg(real_dtype, is_real<T> ? length : 2 * length, parts, parts + 1, Index{1},
                           &real_tau);
    T tau = real_tau;
    if constexpr (!is_real<T>) {
      // The real reflector of all the parts begins with 1 + i slope, by which it must be divided.
      const Real slope = std::exchange(parts[1], 0), square = slope * slope;
      const T excess = T(square, slope) / (1 + square);
      for (Index i = 1; i < length; ++i) column[i] -= excess * column[i];
      tau.imag(slope * real_tau);
    }
    v[0] = 1;
    std::copy_n(column + 1, length - 1, v + 1);
    return tau;
  }

  /// Of `along` times the adjoint of `across`, one column.
  const T* deferred_line(const Matrix& along, const Matrix& across, Index line) const {
    T *weights = &spare_(0, 0), *sums = &spare_(0, 1);
    for (Index j = 0; j < rank_; ++j) weights[j] = conjugate_of(across(line, j));
    Products::multiply(along.left(rank_), weights, sums);
    return sums;
  }

  void update_column(const Matrix& a, Index first_row, Index col) const {
    const T* deferred = deferred_line(left_.top(a.rows).from(first_row, 0), right_, col);
    for (Index i = first_row; i < a.rows; ++i) a(i, col) -= deferred[i - first_row];
  }

  /// y := tau (y - along across^H v), for these numbers of their rows.
  void allow_for_deferred(const Matrix& along, Index y_length, const Matrix& across, Index v_length,
                          const T* v, T tau, T* y) const {
    T *weights = &spare_(0, 0), *sums = &spare_(0, 1);
    Products::multiply_adjoint(across.top(v_length).left(rank_), v, weights);
    Products::multiply(along.top(y_length).left(rank_), weights, sums);
    for (Index i = 0; i < y_length; ++i) y[i] = tau * (y[i] - sums[i]);
  }

  /// Eliminates column k below the diagonal, and defers the update of the columns after it.
  T reflect_from_left(const Matrix& a, Index k) {
    const Index height = a.rows - k, next = k + 1;
    T *v = &left_(k, rank_), *y = &right_(next, rank_);
    const T tau = make_reflector(&a(k, k), height, v);
    Products::multiply_adjoint(a.from(k, next), v, y);
    allow_for_deferred(right_.from(next, 0), a.cols - next, left_.from(k, 0), height, v, tau, y);
    ++rank_;
    return tau;
  }

  /// Makes the deferred updates from row and column k on; if `lower`, little above the diagonal.
  void catch_up(const Matrix& a, Index k, bool lower) {
    const Index strip = lower ? 2 * block : a.cols;
    for (Index j = k; j < a.cols; j += strip) {
      multiply(-1, {left_.from(j, 0)}, {right_.from(j, 0), true}, 1,
               {a.from(j, j).left(std::min(strip, a.cols - j))});
    }
    rank_ = 0;
  }

  /// During a reduction, the matrix is what is stored less the first `rank_` columns of `left_`
  /// times the adjoint of those of `right_`.
  Matrix left_, right_, spare_;
  Index rank_ = 0;
};

}  // namespace solvent::cpu
