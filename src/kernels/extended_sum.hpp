// Sums that keep more bits than their type has. T is a number or a vector of them.
#pragma once

#include "kernels/scalar.hpp"

namespace solvent::kernels {

/// Adds `rest` to `total`, and leaves in it what the rounding lost, as in Kahan's summation.
template <class E>
SV_INLINE void add_keeping_rest(E& total, E& rest) {
  const E before = total, after = before + rest;
  rest = rest - (after - before);
  total = after;
}

/// A sum of products, high + low, with half as many bits again as T. Factors are cut so that their
/// leading product is exact, whether or not the compiler fuses it with an addition.
template <class T>
struct ExtendedSum {
  T high, low;

  SV_INLINE void add_product(T a, T b) {
    if constexpr (Traits<T>::is_complex) {
      add_product(a.re, b.re, high.re, low.re);
      add_product(-a.im, b.im, high.re, low.re);
      add_product(a.re, b.im, high.im, low.im);
      add_product(a.im, b.re, high.im, low.im);
    } else {
      add_product(a, b, high, low);
    }
  }

  /// The same for a long sum, in which `low` would grow.
  SV_INLINE void add_product_and_carry(T a, T b) {
    add_product(a, b);
    add_keeping_rest(high, low);
  }

  SV_INLINE T value() const { return high + low; }

 private:
  using Real = RealOf<T>;

  SV_INLINE static Real leading_half(Real x) {
    constexpr auto mask = ~typename Traits<T>::Bits{0} << (Traits<T>::fraction_bits / 2 + 1);
    return __builtin_bit_cast(Real, bits_of(x) & mask);
  }

  SV_INLINE static void add_product(Real a, Real b, Real& upper, Real& lower) {
    const Real a_high = leading_half(a), b_high = leading_half(b);
    const Real term = a_high * b_high, sum = upper + term, added = sum - upper;
    const Real lost = (upper - (sum - added)) + (term - added);
    lower = lower + (lost + (a_high * (b - b_high) + (a - a_high) * b));
    upper = sum;
  }
};

}  // namespace solvent::kernels
