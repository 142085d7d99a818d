// The secular equation 1 + sum z_i^2 / (p_i - x) = 0, in double precision for every type. For
// singular values the poles and x stand for their squares. A root is kept as an offset from its
// nearer pole, so that its distance from every pole is accurate.
#pragma once

#include "kernels/blocked/parts/block.hpp"
#include "kernels/parts/arithmetic.hpp"

namespace solvent::kernels {

constexpr bool is_singular = SV_MODE != part::eigen;

SV_INLINE double gap(double pole, double origin) {
  return is_singular ? (pole - origin) * (pole + origin) : pole - origin;
}

/// The places [first, end) that one merge covers, where those from `middle` on are its second half.
struct Merge {
  int first, middle, end;

  SV_INLINE Merge(int place, int level, int n)
      : first(place >> (level + 1) << (level + 1)),
        middle(first + (1 << level)),
        end(min(first + (2 << level), n)) {}

  SV_INLINE bool exists() const { return middle < end; }
};

template <class E>
SV_INLINE void rotate(E& kept, E& dropped, double cosine, double sine) {
  const double x = kept, y = dropped;
  kept = static_cast<E>(fma(cosine, x, sine * y));
  dropped = static_cast<E>(fma(cosine, y, -sine * x));
}

struct SecularRoot {
  double origin, offset;

  SV_INLINE double distance_to(double pole) const { return gap(pole, origin) - offset; }
};

struct SecularEquation {
  /// The poles ascend strictly, and no square is zero.
  const double *poles, *squares;
  int count;

  /// The root after pole `index`. Clears `converged` if it is not found.
  SV_INLINE SecularRoot solve(int index, bool& converged) const {
    if (count == 1) return {poles[0], squares[0]};
    int nearer = index;
    double farthest = 0;
    if (index == count - 1) {
      for (int i = 0; i < count; ++i) farthest += squares[i];
      farthest *= 1 + 0x1p-40;
    } else {
      farthest = gap(poles[index + 1], poles[index]) / 2;
      if (value_at({poles[index], farthest}) < 0) {
        ++nearer;
        farthest = -farthest;
      }
    }
    return {poles[nearer], refine(nearer, farthest, converged)};
  }

 private:
  SV_INLINE double value_at(SecularRoot x) const {
    double sum = 1;
    SV_UNROLL_BY(4)
    for (int i = 0; i < count; ++i) sum = fma(squares[i], reciprocal(x.distance_to(poles[i])), sum);
    return sum;
  }

  /// Each step keeps the nearer pole's term, and replaces all the others by one pole that matches
  /// their sum and its first two derivatives. That converges cubically, and bisection guards it.
  SV_INLINE double refine(int nearer, double farthest, bool& converged) const {
    constexpr double tolerance = is_single ? 0x1p-36 : 0x1p-53;
    constexpr int steps_before_bisecting = 12, most_steps = 160;
    const double origin = poles[nearer], square = squares[nearer];
    const double side = farthest < 0 ? -1 : 1;
    double x = farthest, low = 0x1p-500, high = abs(farthest);
    for (int step = 0; step < most_steps; ++step) {
      double rest = 1, size = 1, slope = 0, moment = 0;
      SV_UNROLL_BY(4)
      for (int i = 0; i < count; ++i) {
        const double pole = gap(poles[i], origin), inverse = reciprocal(pole - x);
        const double term = i == nearer ? 0 : squares[i] * inverse, derivative = term * inverse;
        rest += term;
        size += abs(term);
        slope += derivative;
        moment = fma(derivative, pole * inverse, moment);
      }
      const double inverse = reciprocal(x), value = fma(-square, inverse, rest);
      size += abs(square * inverse);
      if (abs(value) <= tolerance * size) return x;
      (value * side > 0 ? high : low) = abs(x);
      if (high - low <= 0x1p-51 * high) return x;

      // With the model's pole at ratio / bend, the new x solves a x^2 + b x = c.
      const double ratio = moment * reciprocal(slope), bend = (ratio - 1) * inverse;
      const double a = fma(-bend, rest, slope), c = square * ratio;
      const double b = fma(square, bend, fma(rest, ratio, -slope * x));
      const double root = side * sqrt(max(fma(b, b, 4 * a * c), 0.0));
      const double next = b * side > 0 ? 2 * c / (b + root) : (root - b) / (2 * a);

      const double change = abs((next - x) * inverse);
      if (change < 0.25 && abs(value) * change * change <= tolerance * size / 4) return next;
      const bool trusted = step < steps_before_bisecting || step % 2 == 0;
      const bool inside = low < next * side && next * side < high;
      x = trusted && inside ? next
                            : side * (high > 4 * low ? sqrt(low) * sqrt(high) : (low + high) / 2);
    }
    converged = false;
    return x;
  }
};

}  // namespace solvent::kernels
