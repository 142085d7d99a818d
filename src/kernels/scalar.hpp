// Real and complex arithmetic under the same names, for every device.
#pragma once

#include "kernels/intrinsics.hpp"

// A macro, so that a scalar lane evaluates one side alone. See element.hpp.
#if defined(SV_VECTOR_LANES)
#define SV_SELECT(condition, yes, no) select(condition, yes, no)
#else
#define SV_SELECT(condition, yes, no) ((condition) ? (yes) : (no))
#endif

namespace solvent::kernels {

/// Laid out as std::complex, and like it aligned to one part only.
template <class R>
struct Complex {
  R re, im;
  Complex() = default;
  SV_INLINE constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
};

template <class T>
struct Traits;
template <>
struct Traits<float> {
  using Real = float;
  using Bits = unsigned;
  static constexpr bool is_complex = false;
  static constexpr int fraction_bits = 23, max_exponent = 127;
  static constexpr float epsilon = 0x1p-23F;
};
template <>
struct Traits<double> {
  using Real = double;
  using Bits = unsigned long long;
  static constexpr bool is_complex = false;
  static constexpr int fraction_bits = 52, max_exponent = 1023;
  static constexpr double epsilon = 0x1p-52;
};
template <class R>
struct Traits<Complex<R>> : Traits<R> {
  static constexpr bool is_complex = true;
};

template <class T>
using RealOf = typename Traits<T>::Real;

/// The element type for a value of solvent::DType.
template <int dtype>
struct Element {
  using Type = Complex<typename Element<dtype - 2>::Type>;
};
template <>
struct Element<0> {
  using Type = float;
};
template <>
struct Element<1> {
  using Type = double;
};

template <class R>
SV_INLINE Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
SV_INLINE Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
SV_INLINE Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}
template <class R>
SV_INLINE Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class R>
SV_INLINE Complex<R> operator*(Complex<R> a, R b) {
  return {a.re * b, a.im * b};
}
/// a b + c.
template <class R>
SV_INLINE Complex<R> fma(Complex<R> a, Complex<R> b, Complex<R> c) {
  return {fma(-a.im, b.im, fma(a.re, b.re, c.re)), fma(a.im, b.re, fma(a.re, b.im, c.im))};
}
template <class R>
SV_INLINE Complex<R> fma(Complex<R> a, R b, Complex<R> c) {
  return {fma(a.re, b, c.re), fma(a.im, b, c.im)};
}

template <class T>
SV_INLINE RealOf<T> real(T x) {
  if constexpr (Traits<T>::is_complex) {
    return x.re;
  } else {
    return x;
  }
}
template <class T>
SV_INLINE RealOf<T> imag(T x) {
  if constexpr (Traits<T>::is_complex) {
    return x.im;
  } else {
    return 0;
  }
}
template <class T>
SV_INLINE T conj(T x) {
  if constexpr (Traits<T>::is_complex) x.im = -x.im;
  return x;
}
template <class T>
SV_INLINE T conj_if(bool condition, T x) {
  if constexpr (Traits<T>::is_complex) x.im = condition ? -x.im : x.im;
  return x;
}
/// |x|^2 + sum.
template <class T>
SV_INLINE RealOf<T> add_square(T x, RealOf<T> sum) {
  if constexpr (Traits<T>::is_complex) sum = fma(x.im, x.im, sum);
  return fma(real(x), real(x), sum);
}
template <class T>
SV_INLINE RealOf<T> square(T x) {
  if constexpr (Traits<T>::is_complex) {
    return fma(x.re, x.re, x.im * x.im);
  } else {
    return x * x;
  }
}
/// |re| + |im|, a size that takes no root.
template <class T>
SV_INLINE RealOf<T> sum_of_parts(T x) {
  if constexpr (Traits<T>::is_complex) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}
template <class T>
SV_INLINE auto is_zero(T x) {
  return real(x) == 0 && imag(x) == 0;
}

template <class T>
SV_INLINE constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SV_INLINE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

/// NaN in every part.
template <class T>
SV_INLINE T not_a_number() {
  using Bits = typename Traits<T>::Bits;
  const RealOf<T> nan = from_bits(static_cast<Bits>(~Bits{0} >> 1));
  if constexpr (Traits<T>::is_complex) {
    return {nan, nan};
  } else {
    return nan;
  }
}

/// 2^exponent, for the exponent of a normal number.
template <class R>
SV_INLINE R power_of_two(int exponent) {
  using Bits = typename Traits<R>::Bits;
  return from_bits(static_cast<Bits>(exponent + Traits<R>::max_exponent)
                   << Traits<R>::fraction_bits);
}

/// The top 32 bits of x's larger part, without the sign. These order as magnitudes do, with
/// infinity and NaN above all, so that one integer maximum finds a matrix's scale and its faults.
template <class T>
SV_INLINE unsigned magnitude_bits(T x) {
  if constexpr (Traits<T>::is_complex) {
    return max(magnitude_bits(x.re), magnitude_bits(x.im));
  } else {
    return static_cast<unsigned>(bits_of(x) >> (8 * sizeof(T) - 32)) & 0x7fffffffU;
  }
}

/// floor(log2) of what magnitude_bits measured: -max_exponent for zero and subnormal numbers,
/// max_exponent + 1 for infinity and NaN.
template <class T>
SV_INLINE int exponent_of(unsigned magnitude) {
  constexpr int shift = Traits<T>::fraction_bits - (8 * sizeof(RealOf<T>) - 32);
  return static_cast<int>(magnitude >> shift) - Traits<T>::max_exponent;
}

template <class T>
SV_INLINE bool is_finite_magnitude(unsigned magnitude) {
  return exponent_of<T>(magnitude) <= Traits<T>::max_exponent;
}

/// As solvent::status.
enum Status : int { ok = 0, not_finite = -1, not_converged = -2, bad_pivot = -3 };

}  // namespace solvent::kernels
