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

/// Whether a coefficient may have lost more than eight bits, and the step would not underflow.
template <class Triangle, class Solution>
SV_INLINE auto needs_refinement(long long n, const Triangle& r, const Solution& x) {
  using Real = decltype(sum_of_parts(x(0)));
  constexpr decltype(Traits<Real>::epsilon) least_product =
      Traits<Real>::fraction_bits == 23 ? 0x1p-76 : 0x1p-600;
  Real least_pivot = abs(real(r(0, 0)));
  Real least_term = least_pivot * sum_of_parts(x(0)), largest_term = least_term;
  for (long long k = 1; k < n; ++k) {
    const Real pivot = abs(real(r(k, k))), term = pivot * sum_of_parts(x(k));
    least_pivot = min(least_pivot, pivot);
    least_term = min(least_term, term);
    largest_term = max(largest_term, term);
  }
  return least_term * 256 < largest_term &&
         min(least_pivot, largest_term) * largest_term > least_product;
}

template <class T>
struct Refinement {
  using Real = RealOf<T>;

  template <class Condition>
  struct Outcome {
    Condition accepted;
    /// |b - A x|^2 after the step.
    Real residual_square;
  };

  long long m, n;
  /// Scratch, n of each.
  ExtendedSum<T>* gradient;
  T* step;

  /// Changes x where that is `wanted` and the step is small. One that is large or not finite shows
  /// a matrix too ill-conditioned for it.
  template <class Condition, class Matrix, class RightSide, class Triangle, class Solution>
  Outcome<Condition> apply(Condition wanted, const Matrix& a, const RightSide& b, const Triangle& r,
                           const Solution& x) const {
    const Real before = find_gradient(a, b, x), gain = solve_for_step(r);
    // Entries count by their columns' sizes, so that units do not matter.
    Real size_of_step = 0, size_of_x = 0;
    for (long long k = 0; k < n; ++k) {
      Real column = 0;
      for (long long i = 0; i <= k; ++i) column += sum_of_parts(r(i, k));
      size_of_step += column * sum_of_parts(step[k]);
      size_of_x += column * sum_of_parts(x(k));
    }
    const Condition accepted = wanted && size_of_step * 256 < size_of_x && gain <= 2 * before;
    for (long long k = 0; k < n; ++k) x(k) = SV_SELECT(accepted, x(k) + step[k], x(k));
    return {accepted, max(before - gain, Real(0))};
  }

 private:
  /// Returns |b - A x|^2, or NaN if that overflows.
  template <class Matrix, class RightSide, class Solution>
  SV_INLINE Real find_gradient(const Matrix& a, const RightSide& b, const Solution& x) const {
    for (long long k = 0; k < n; ++k) gradient[k] = {T(0), T(0)};
    ExtendedSum<T> squares{T(0), T(0)};
    for (long long i = 0; i < m; ++i) {
      ExtendedSum<T> sum{b(i), T(0)};
      for (long long k = 0; k < n; ++k) sum.add_product(a(i, k), -x(k));
      const T residual = sum.value();
      squares.add_product_and_carry(conj(residual), residual);
      for (long long k = 0; k < n; ++k) gradient[k].add_product_and_carry(conj(a(i, k)), residual);
    }
    return real(squares.value());
  }

  /// Returns |R d|^2, by which the step lowers the residual's square.
  template <class Triangle>
  SV_INLINE Real solve_for_step(const Triangle& r) const {
    Real gain = 0;
    for (long long k = 0; k < n; ++k) {
      T sum = gradient[k].value();
      for (long long i = 0; i < k; ++i) sum = sum - conj(r(i, k)) * step[i];
      step[k] = sum * (1 / real(r(k, k)));
      gain = add_square(step[k], gain);
    }
    for (long long k = n - 1; k >= 0; --k) {
      const T entry = step[k] * (1 / real(r(k, k)));
      step[k] = entry;
      for (long long i = 0; i < k; ++i) step[i] = step[i] - r(i, k) * entry;
    }
    return gain;
  }
};

}  // namespace solvent::kernels
