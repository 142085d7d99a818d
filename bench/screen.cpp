#include "screen.hpp"

#include <cmath>
#include <limits>
#include <mutex>

#include "inputs.hpp"

namespace solvent::bench {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double worse(double first, double second) {
  return std::isnan(first) || std::isnan(second) ? infinity : std::max(first, second);
}

/// A view with its extents unpacked, moved from matrix to matrix.
template <class T>
struct Matrix {
  const T* data = nullptr;
  std::int64_t rows = 0, columns = 0, batch_stride = 0, down = 0, across = 0;

  Matrix() = default;
  explicit Matrix(const ConstView& view)
      : data(static_cast<const T*>(view.data())),
        rows(view.shape()[1]),
        columns(view.shape()[2]),
        batch_stride(view.strides()[0]),
        down(view.strides()[1]),
        across(view.strides()[2]) {}

  Matrix at(std::int64_t index) const {
    Matrix moved = *this;
    moved.data += index * batch_stride;
    return moved;
  }
  T operator()(std::int64_t i, std::int64_t j = 0) const { return data[i * down + j * across]; }

  /// Calls `visit(i, j, entry)` in the order of memory.
  template <class Visit>
  void each(Visit visit) const {
    if (down <= across) {
      for (std::int64_t j = 0; j < columns; ++j) {
        for (std::int64_t i = 0; i < rows; ++i) visit(i, j, (*this)(i, j));
      }
    } else {
      for (std::int64_t i = 0; i < rows; ++i) {
        for (std::int64_t j = 0; j < columns; ++j) visit(i, j, (*this)(i, j));
      }
    }
  }
};

template <class T, class Sum>
class Screen {
  static constexpr bool complex = is_complex(dtype_of<T>());
  using Real = decltype(std::abs(T{}));
  using Wide = std::conditional_t<complex, std::complex<Sum>, Sum>;
  using Vector = std::vector<Wide>;

 public:
  explicit Screen(const Solved& solved) : operation_(solved.operation), all_a_(solved.a) {
    using enum Operation;
    if (solved.b.present()) all_b_ = Matrix<T>(solved.b);
    const bool values_first = operation_ == eigh || operation_ == eigvalsh || operation_ == svdvals;
    for (std::size_t index = 0; index < solved.outputs.size(); ++index) {
      if ((values_first && index == 0) || (operation_ == svd && index == 1)) {
        all_values_ = Matrix<Real>(solved.outputs[index]);
      } else if (solved.outputs[index].dtype() == DType::int32) {
        all_permutations_ = Matrix<std::int32_t>(solved.outputs[index]);
      } else {
        (all_left_.data == nullptr ? all_left_ : all_right_) = Matrix<T>(solved.outputs[index]);
      }
    }
    // Magnitudes near 1, so that no column is overlooked.
    for (std::int64_t j = 0; j < std::max(all_a_.columns, all_b_.columns); ++j) {
      const double offset = uniform(static_cast<std::uint64_t>(j));
      probe_.push_back(std::copysign(0.75, offset) + offset / 2);
    }
  }

  /// The relative error of one matrix's results.
  double error(std::int64_t index) {
    using enum Operation;
    const Matrix<T> a = all_a_.at(index), left = all_left_.at(index), right = all_right_.at(index);
    const Matrix<Real> values = all_values_.at(index);
    const double size = norm(a);
    const auto backward = [&](const Vector& rebuilt) {
      return distance(times(a, probe_, z_), rebuilt) / size;
    };
    switch (operation_) {
      case cholesky:
        return backward(times(left, adjoint_times(left, probe_, x_), y_));
      case inv:
        return distance(times(a, times(left, probe_, x_), y_), probe_) / (size * norm(left));
      case solve:
      case lstsq:
        return residual(a, size, all_b_.at(index), left);
      case qr:
        return worse(backward(times(left, times(right, probe_, x_), y_)), skew(left));
      case qr_pivoted: {
        if (!permute_probe(all_permutations_.at(index), x_)) return infinity;
        times(a, x_, z_);
        return worse(distance(z_, times(left, times(right, probe_, x_), y_)) / size, skew(left));
      }
      case eigh: {
        const double rebuilt =
            backward(times(left, scale(values, adjoint_times(left, probe_, x_)), y_));
        return worse(worse(rebuilt, skew(left)), disorder(values, 1));
      }
      case svd: {
        const double rebuilt = backward(times(left, scale(values, times(right, probe_, x_)), y_));
        const double rows = unit_distance(times(right, adjoint_times(right, probe_, x_), y_));
        return worse(worse(rebuilt, worse(skew(left), rows)), disorder(values, -1));
      }
      case eigvalsh: {
        double trace = 0;
        for (std::int64_t i = 0; i < a.rows; ++i) trace += double(std::real(a(i, i))) - values(i);
        const double moments =
            worse(std::abs(trace) / std::sqrt(double(a.rows)), std::abs(norm(values) - size));
        return worse(moments / size, disorder(values, 1));
      }
      default:
        return worse(std::abs(norm(values) - size) / size, disorder(values, -1));
    }
  }

 private:
  /// Written out, since std::complex's product spends its time on infinities.
  static Wide product(Wide p, Wide q) {
    if constexpr (complex) {
      return {p.real() * q.real() - p.imag() * q.imag(), p.real() * q.imag() + p.imag() * q.real()};
    } else {
      return p * q;
    }
  }

  static Vector& times(const Matrix<T>& a, const Vector& x, Vector& y) {
    y.assign(a.rows, Wide{});
    a.each([&](auto i, auto j, T entry) { y[i] += product(Wide(entry), x[j]); });
    return y;
  }

  static Vector& adjoint_times(const Matrix<T>& a, const Vector& x, Vector& y) {
    y.assign(a.columns, Wide{});
    a.each([&](auto i, auto j, T entry) {
      if constexpr (complex) entry = std::conj(entry);
      y[j] += product(Wide(entry), x[i]);
    });
    return y;
  }

  /// y = P probe; false if an index is out of range. One that repeats leaves a column out of A y.
  bool permute_probe(const Matrix<std::int32_t>& permutation, Vector& y) const {
    y.assign(permutation.rows, Wide{});
    for (std::int64_t j = 0; j < permutation.rows; ++j) {
      if (permutation(j) < 0 || permutation(j) >= permutation.rows) return false;
      y[permutation(j)] = probe_[j];
    }
    return true;
  }

  static Vector& scale(const Matrix<Real>& values, Vector& x) {
    for (std::int64_t i = 0; i < values.rows; ++i) x[i] *= Sum(values(i));
    return x;
  }

  template <class Entry>
  static double norm(const Matrix<Entry>& a) {
    Sum sum = 0;
    a.each([&](auto, auto, Entry entry) { sum += std::norm(Wide(entry)); });
    return double(std::sqrt(sum));
  }

  /// Over the length of `x`.
  static double distance(const Vector& x, const Vector& y) {
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += double(std::norm(x[i] - y[i]));
    return std::sqrt(sum);
  }

  double unit_distance(const Vector& x) const {
    return distance(x, probe_) / std::sqrt(double(x.size()));
  }

  /// How far the columns are from orthonormal.
  double skew(const Matrix<T>& q) {
    // Vectors of its own, as its result is combined with others in one expression.
    return unit_distance(adjoint_times(q, times(q, probe_, image_), back_));
  }

  /// A square or wide system has no residual, and a tall one's is orthogonal to A's columns.
  /// Either defect bounds the backward error.
  double residual(const Matrix<T>& a, double size, const Matrix<T>& b, const Matrix<T>& x) {
    times(a, times(x, probe_, x_), y_);
    times(b, probe_, z_);
    const double length = distance(y_, z_);
    const double error = length / (size * norm(x) + norm(b));
    if (a.rows <= a.columns || length == 0) return error;
    for (std::int64_t i = 0; i < a.rows; ++i) y_[i] -= z_[i];
    back_.assign(a.columns, Wide{});
    return std::min(error, distance(adjoint_times(a, y_, x_), back_) / (size * length));
  }

  /// `direction` is 1 for ascending values, and -1 for descending ones that are not negative.
  static double disorder(const Matrix<Real>& values, Real direction) {
    for (std::int64_t i = 1; i < values.rows; ++i) {
      if (direction * values(i) < direction * values(i - 1)) return infinity;
    }
    return direction < 0 && values(values.rows - 1) < 0 ? infinity : 0;
  }

  Operation operation_;
  Matrix<T> all_a_, all_b_, all_left_, all_right_;
  Matrix<Real> all_values_;
  Matrix<std::int32_t> all_permutations_;
  Vector probe_, x_, y_, z_, image_, back_;
};

template <class T, class Sum>
Screening screen_range(const Solved& solved, std::int64_t first, std::int64_t last) {
  Screen<T, Sum> matrices(solved);
  Screening found{.worst = first};
  for (std::int64_t index = first; index < last; ++index) {
    const double error = worse(matrices.error(index), 0);
    if (error > found.error) found = {.worst = index, .error = error};
  }
  return found;
}

}  // namespace

Screening screen(const Solved& solved, bool precise) {
  Screening result;
  std::mutex mutex;
  const std::int64_t grain = (1 << 15) / solved.a.strides()[0];
  parallel_ranges(solved.a.shape()[0], grain, [&](std::int64_t first, std::int64_t last) {
    const Screening found = visit_dtype(solved.a.dtype(), [&]<class T>(T) {
      if constexpr (real_of(dtype_of<T>()) == DType::float64) {
        if (precise) return screen_range<T, long double>(solved, first, last);
      }
      return screen_range<T, double>(solved, first, last);
    });
    const std::lock_guard lock(mutex);
    if (std::pair(found.error, -found.worst) > std::pair(result.error, -result.worst)) {
      result = found;
    }
  });
  const double eps = epsilon_of(solved.a.dtype());
  result.wrong = result.error > 10 * std::sqrt(eps);
  result.error /= eps;
  return result;
}

}  // namespace solvent::bench
