// Scaling, division, roots, reflectors and rotations, without branches or library calls. The
// hardware's estimates are biased, which thousands of rotations would add up, so each is refined.
#pragma once

#include "kernels/element.hpp"

namespace solvent::kernels {

constexpr bool is_single = sizeof(Number) == 4;
constexpr int top_exponent = Traits<R>::max_exponent - 1;
/// Sums of squares below this are treated as zero; those above it have not lost bits.
constexpr Number tiny_square = is_single ? 0x1p-100 : 0x1p-900;

/// Iterations scale a matrix's largest entry to 2^working_exponent. That leaves room for fourth
/// powers both of its norm and of `negligible`, below which entries are dropped.
constexpr int working_exponent = 20;
constexpr Number negligible = is_single ? 0x1p-16 : 0x1p-100;

// Vector lanes keep powers of two where these keep exponents.
#if !defined(SV_VECTOR_LANES)

SV_INLINE int clamp_exponent(int exponent) {
  return max(min(exponent, top_exponent), -top_exponent);
}

/// Multiplies by 2^exponent, in two steps since one factor cannot span subnormal to huge.
struct Scale {
  R first, second;

  SV_INLINE explicit Scale(int exponent)
      : first(power_of_two<R>(clamp_exponent(exponent - clamp_exponent(exponent)))),
        second(power_of_two<R>(clamp_exponent(exponent))) {}

  template <class E>
  SV_INLINE E operator()(E x) const {
    return x * first * second;
  }
};

/// The exponent that scales a matrix with these largest magnitude_bits for an iteration.
SV_INLINE int working_shift(unsigned magnitude) {
  // Subnormal numbers all report one exponent, and must still end up well above `negligible`.
  const int exponent = exponent_of<T>(magnitude);
  const bool subnormal = exponent == -Traits<R>::max_exponent;
  return working_exponent - exponent +
         (subnormal ? (leading_zeros(magnitude) - (is_single ? 9 : 12)) : 0);
}

/// The power of two that brings x's larger part into [1, 2), as far as a normal number can.
SV_INLINE R unit_scale(T x) {
  return power_of_two<R>(-min(exponent_of<T>(magnitude_bits(x)), top_exponent));
}

#endif

/// 1 / sqrt(x) for a normal x.
template <class Real>
SV_INLINE Real inverse_root(Real x) {
  const Real estimate = rsqrt_estimate(x);
  const Real error = fma(-x * estimate, estimate, Real(1));
  if constexpr (Traits<Real>::fraction_bits == 23) {
    return fma(estimate * Real(0.5), error, estimate);
  } else {
    return fma(estimate * error, fma(error, Real(0.375), Real(0.5)), estimate);
  }
}

/// sqrt(x), rounded correctly but for rare ties, from inverse_root(x).
SV_INLINE R root_from(R x, R inverse) {
  const R root = x * inverse;
  return fma(fma(-root, root, x), inverse * R(0.5), root);
}

/// The square root of any positive number, and its reciprocal.
struct Root {
  R value, inverse;

  SV_INLINE explicit Root(R x) {
    // The estimate takes no subnormal numbers.
    constexpr Number boost = 0x1p32;
    const Condition small = x < tiny_square;
    x *= SV_SELECT(small, boost * boost, 1);
    inverse = inverse_root(x);
    value = root_from(x, inverse) * SV_SELECT(small, 1 / boost, 1);
    inverse *= SV_SELECT(small, boost, 1);
  }
};

/// 1 / x, where both are normal.
template <class Real>
SV_INLINE Real reciprocal(Real x) {
  const Real estimate = reciprocal_estimate(x);
  const Real error = fma(-x, estimate, Real(1));
  return fma(estimate, sizeof(Real) == 4 ? error : fma(error, error, error), estimate);
}
/// For an x whose square is normal.
SV_INLINE Complex<R> reciprocal(Complex<R> x) { return conj(x) * reciprocal(square(x)); }

/// Divides by a number of any size. Exact quotients come out exact, so that equal rows cancel.
struct Divisor {
  R scale;
  T scaled, inverse;

  Divisor() = default;
  SV_INLINE explicit Divisor(T value)
      : scale(unit_scale(value)), scaled(value * scale), inverse(reciprocal(scaled)) {}

  SV_INLINE T divide(T x) const {
    x = x * scale;
    const T quotient = x * inverse;
    return fma(fma(-quotient, scaled, x), inverse, quotient);
  }
};

/// H = I - tau v v^H with H^H x = (beta, 0, ...), where x = (alpha, tail) and v = (1, tail scale).
/// The conventions are LAPACK's. x must be scaled so that its squares do not overflow.
struct Reflector {
  R beta;
  T tau, scale;

  SV_INLINE Reflector(T alpha, R tail_square) {
    const R total = add_square(alpha, tail_square);
    const Condition identity = (tail_square == 0 && imag(alpha) == 0) || total < tiny_square;
    const R inverse = inverse_root(total);
    const R norm = root_from(total, inverse);
    const Condition negative = real(alpha) < 0;
    const T gap = alpha + T(SV_SELECT(negative, -norm, norm));
    beta = SV_SELECT(identity, real(alpha), SV_SELECT(negative, norm, -norm));
    tau = SV_SELECT(identity, T(0), gap * SV_SELECT(negative, -inverse, inverse));
    scale = SV_SELECT(identity, T(0), reciprocal(gap));
  }
};

/// c f + s g = r and c g - s f = 0.
struct Rotation {
  R c, s, r;

  SV_INLINE Rotation(R f, R g) {
    const R total = fma(f, f, g * g);
    const Condition identity = total < tiny_square;
    const R inverse = inverse_root(total);
    c = SV_SELECT(identity, 1, f * inverse);
    s = SV_SELECT(identity, 0, g * inverse);
    r = SV_SELECT(identity, f, total * inverse);
  }
};

}  // namespace solvent::kernels
