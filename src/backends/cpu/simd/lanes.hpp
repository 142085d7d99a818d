// The CPU's lane type: T holds one element of each of `width` matrices. With it the GPU's code for
// one lane, in kernels/, works on all of them at once.
//
// No operation mixes lanes, and a branch on `any` skips only what would change no lane, so a
// matrix's bits do not depend on its neighbours.
#pragma once

#define SV_VECTOR_LANES
#include "kernels/intrinsics.hpp"
#undef SV_INLINE
#define SV_INLINE [[gnu::always_inline]] inline
#undef SV_UNROLL
#define SV_UNROLL _Pragma("GCC unroll 16")

#include "backends/cpu/simd/job.hpp"
#if defined(SV_SINGLE_LANE)
#include "backends/cpu/simd/single_lane.hpp"
#else
#include "backends/cpu/simd/vector_lanes.hpp"
#endif

namespace solvent::kernels {

using cpu::simd::Index;
using cpu::simd::Job;
using cpu::simd::Worker;

template <>
struct Traits<Lanes> : Traits<Number> {
  using Real = Lanes;
};

#if defined(SV_PAIRED)
constexpr bool is_paired = true;
#else
constexpr bool is_paired = false;
#endif
constexpr bool is_complex = Traits<Element<SV_DTYPE>::Type>::is_complex;
#if SV_DTYPE < 2
using T = Lanes;
#else
using T = Complex<Lanes>;
#endif

SV_INLINE Lanes operator+(Lanes a, Lanes b) { return Lanes(a.value + b.value); }
SV_INLINE Lanes operator-(Lanes a, Lanes b) { return Lanes(a.value - b.value); }
SV_INLINE Lanes operator*(Lanes a, Lanes b) { return Lanes(a.value * b.value); }
SV_INLINE Lanes operator/(Lanes a, Lanes b) { return Lanes(a.value / b.value); }
SV_INLINE Lanes operator-(Lanes a) { return Lanes(-a.value); }
SV_INLINE void operator+=(Lanes& a, Lanes b) { a = a + b; }
SV_INLINE void operator*=(Lanes& a, Lanes b) { a = a * b; }
SV_INLINE Condition operator>(Lanes a, Lanes b) { return b < a; }
#if !defined(SV_SINGLE_LANE)
SV_INLINE void operator|=(Condition& a, Condition b) { a = a || b; }
#endif

SV_INLINE Complex<Lanes> select(Condition condition, Complex<Lanes> yes, Complex<Lanes> no) {
  return {select(condition, yes.re, no.re), select(condition, yes.im, no.im)};
}

SV_INLINE Lanes reciprocal(Lanes x) { return 1 / x; }
SV_INLINE Lanes rsqrt_estimate(Lanes x) { return 1 / sqrt(x); }

using Bits = Traits<Number>::Bits;
constexpr int fraction_bits = Traits<Number>::fraction_bits;
constexpr Bits exponent_bias = Traits<Number>::max_exponent;

constexpr Number constant_power(int exponent) {
  return __builtin_bit_cast(Number, (exponent_bias + exponent) << fraction_bits);
}
constexpr Number infinity = constant_power(exponent_bias + 1);

SV_INLINE Lanes abs(Lanes x) { return with_bits(bits_of(x) & (~Bits{0} >> 1)); }

/// The largest power of two up to x's larger part: 0 for a subnormal number, and infinity for
/// infinity and NaN. So one maximum finds a matrix's scale and its faults.
SV_INLINE Lanes binade(Lanes x) { return with_bits(bits_of(x) & bits_of(Lanes(infinity))); }
SV_INLINE Lanes binade(Complex<Lanes> x) { return max(binade(x.re), binade(x.im)); }

/// For a power of two of which both are normal.
SV_INLINE Lanes inverse_power(Lanes power) {
  return with_bits((2 * exponent_bias << fraction_bits) - bits_of(power));
}
/// The nearest power of two for inverse_power.
SV_INLINE Lanes clamp_power(Lanes power) {
  constexpr int top = exponent_bias - 1;
  return max(min(power, Lanes(constant_power(top))), Lanes(constant_power(-top)));
}
/// The power of two that brings x's larger part into [1, 2), as far as a normal number can.
SV_INLINE Lanes unit_scale(T x) { return inverse_power(clamp_power(binade(x))); }

}  // namespace solvent::kernels

#include "kernels/parts/arithmetic.hpp"
