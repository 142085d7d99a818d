// One step of refinement of a least-squares solution, for an m x n A = Q R of rank n.
//
// QR errs by about eps |b| in each term of the fit, so a coefficient whose term is far smaller than
// the others, as an intercept's often is, loses digits. The step solves R^H R d = A^H (b - A x),
// with both products as extended sums, and adds d to x. It reads A once, by rows, and needs no Q.
//
// T is a number or a vector of them. Matrices and vectors are functions of their indices, and R's
// diagonal is real. The CPU's two routes use this; the GPU's kernels do not.
#pragma once

#include "kernels/extended_sum.hpp"

namespace solvent::kernels {

/// With more right-hand sides, refinement would soon cost more than the factorization.
constexpr long long most_refined_columns = 4;

template <class T>
SV_INLINE RealOf<T> sum_of_parts(T x) {
  if constexpr (Traits<T>::is_complex) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}

/// Whether a coefficient may have lost more than eight bits.
template <class Triangle, class Solution>
SV_INLINE auto needs_refinement(long long n, const Triangle& r, const Solution& x) {
  auto least = sum_of_parts(x(0) * real(r(0, 0))), largest = least;
  for (long long k = 1; k < n; ++k) {
    const auto term = sum_of_parts(x(k) * real(r(k, k)));
    least = min(least, term);
    largest = max(largest, term);
  }
  return least * 256 < largest;
}

template <class T>
struct Refinement {
  long long m, n;
  /// Scratch, n of each.
  ExtendedSum<T>* gradient;
  T* step;

  /// Changes x where that is `wanted` and the step is small. One that is large or not finite shows
  /// a matrix too ill-conditioned for it.
  template <class Wanted, class Matrix, class RightSide, class Triangle, class Solution>
  void apply(Wanted wanted, const Matrix& a, const RightSide& b, const Triangle& r,
             const Solution& x) const {
    find_gradient(a, b, x);
    solve_for_step(r);
    // Entries count by their columns' sizes, so that units do not matter.
    RealOf<T> size_of_step = 0, size_of_x = 0;
    for (long long k = 0; k < n; ++k) {
      RealOf<T> column = 0;
      for (long long i = 0; i <= k; ++i) column = column + sum_of_parts(r(i, k));
      size_of_step = size_of_step + column * sum_of_parts(step[k]);
      size_of_x = size_of_x + column * sum_of_parts(x(k));
    }
    const Wanted accepted = wanted && size_of_step * 256 < size_of_x;
    for (long long k = 0; k < n; ++k) x(k) = SV_SELECT(accepted, x(k) + step[k], x(k));
  }

 private:
  template <class Matrix, class RightSide, class Solution>
  SV_INLINE void find_gradient(const Matrix& a, const RightSide& b, const Solution& x) const {
    for (long long k = 0; k < n; ++k) gradient[k] = {T(0), T(0)};
    for (long long i = 0; i < m; ++i) {
      ExtendedSum<T> sum{b(i), T(0)};
      for (long long k = 0; k < n; ++k) sum.add_product(a(i, k), -x(k));
      const T residual = sum.value();
      for (long long k = 0; k < n; ++k) {
        ExtendedSum<T> entry = gradient[k];
        entry.add_product(conj(a(i, k)), residual);
        entry.carry();
        gradient[k] = entry;
      }
    }
  }

  template <class Triangle>
  SV_INLINE void solve_for_step(const Triangle& r) const {
    for (long long k = 0; k < n; ++k) {
      T sum = gradient[k].value();
      for (long long i = 0; i < k; ++i) sum = sum - conj(r(i, k)) * step[i];
      step[k] = sum * (1 / real(r(k, k)));
    }
    for (long long k = n - 1; k >= 0; --k) {
      const T entry = step[k] * (1 / real(r(k, k)));
      step[k] = entry;
      for (long long i = 0; i < k; ++i) step[i] = step[i] - r(i, k) * entry;
    }
  }
};

}  // namespace solvent::kernels
