// The tasks that multiply: determinants, scalings and small matrix products.
#pragma once

#include "kernels/utilities/record.hpp"

namespace solvent::kernels {

/// fraction x 2^exponent, so that a long product neither overflows nor vanishes on the way.
template <class T>
struct Unbounded {
  T fraction;
  long long exponent;

  SV_INLINE static Unbounded of(T value, long long shift) {
    const int own = exponent_of<T>(magnitude_bits(value));
    return {shifted(value, -own), shift + own};
  }
  SV_INLINE Unbounded times(Unbounded other) const {
    return of(fraction * other.fraction, exponent + other.exponent);
  }
};

template <class T, class Team>
SV_INLINE void perform(const Determinant& task, const Team& team, const Piece& piece) {
  using Real = RealOf<T>;
  using Number = Unbounded<T>;
  const int shift = shift_of_a<T>(*piece.record);
  Number product{T(1), 0};
  team.each(piece.height, [&](long long i) {
    const T entry = task.diagonal.at<T>(piece.matrix, i);
    const bool exchanged = task.pivots.at<int>(piece.matrix, i) != i + 1;
    product = product.times(Number::of(exchanged ? -entry : entry, -shift));
  });
  product = team.reduce(product, [](Number a, Number b) { return a.times(b); });
  if (!team.leads()) return;

  const bool failed = piece.record->fault != 0;
  const bool singular = is_zero(product.fraction);
  T value(0);
  if (task.logarithm.data == nullptr) {
    if (!singular) value = shifted(product.fraction, product.exponent);
  } else {
    const double re = real(product.fraction), im = imag(product.fraction);
    const double size = Traits<T>::is_complex ? sqrt(re * re + im * im) : abs(re);
    if constexpr (Traits<T>::is_complex) {
      if (!singular) value = T(static_cast<Real>(re / size), static_cast<Real>(im / size));
    } else {
      if (!singular) value = re < 0 ? -1 : 1;
    }
    constexpr double log_of_two = 0.693147180559945309417;
    const double logarithm = log(size) + static_cast<double>(product.exponent) * log_of_two;
    task.logarithm.at<Real>(piece.matrix) =
        failed ? not_a_number<Real>() : static_cast<Real>(logarithm);
  }
  task.value.at<T>(piece.matrix) = failed ? not_a_number<T>() : value;
}

template <class T, class Team>
SV_INLINE void perform(const Multiply& task, const Team& team, const Piece& piece) {
  const auto at = [&](const Block& block, int row, int col) -> T& {
    return block.at<T>(piece.matrix, piece.row + row, piece.col + col);
  };
  team.each(
      piece,
      [&](int row, int col) { return at(task.values, row, col) * at(task.factors, row, col); },
      [&](T product, int row, int col) { at(task.values, row, col) = product; });
}

template <class T, class Team>
SV_INLINE void perform(const ShortProduct& task, const Team& team, const Piece& piece) {
  team.each(piece, [&](int row, int col) {
    T sum(0);
    for (long long i = 0; i < task.a.cols; ++i) {
      sum = fma(task.a.at<T>(piece.matrix, piece.row + row, i),
                task.b.at<T>(piece.matrix, i, piece.col + col), sum);
    }
    task.c.at<T>(piece.matrix, piece.row + row, piece.col + col) = sum;
  });
}

}  // namespace solvent::kernels
