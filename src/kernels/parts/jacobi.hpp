// Jacobi's method for the smallest matrices, each in the registers of one lane, as a[column][row]
// scaled to working_exponent. Nothing here involves another lane or memory, and the lane may be a
// SIMD vector (element.hpp), in which a matrix that needs no rotation gets the identity.
#pragma once

#include "kernels/parts/arithmetic.hpp"

namespace solvent::kernels {

constexpr int most_jacobi_sweeps = 30;

/// The smaller rotation that diagonalises the Hermitian matrix (alpha gamma; conj(gamma) beta).
struct JacobiRotation {
  R c;
  T s;
  /// What it takes from alpha and adds to beta.
  R transfer;

  SV_INLINE JacobiRotation(R alpha, R beta, T gamma, Condition wanted) {
    const R gap = R(0.5) * (beta - alpha);
    const R coupling_square = square(gamma);
    const R total = fma(gap, gap, coupling_square);
    const R radius = total * inverse_root(total);
    const R adjacent = abs(gap) + radius;
    const R inverse = inverse_root(fma(adjacent, adjacent, coupling_square));
    const R signed_inverse = SV_SELECT(gap < 0, -inverse, inverse);
    c = SV_SELECT(wanted, adjacent * inverse, 1);
    s = SV_SELECT(wanted, gamma * signed_inverse, T(0));
    transfer = SV_SELECT(wanted, coupling_square * signed_inverse * (2 * radius * inverse), 0);
  }

  SV_INLINE void apply(T& p, T& q) const {
    const T old = p;
    p = fma(p, c, -conj(s) * q);
    q = fma(q, c, s * old);
  }

  template <int length>
  SV_INLINE void apply(T (&p)[length], T (&q)[length]) const {
    SV_UNROLL
    for (int i = 0; i < length; ++i) apply(p[i], q[i]);
  }
};

template <int n>
SV_INLINE void set_identity(T (&v)[n][n]) {
  SV_UNROLL
  for (int j = 0; j < n; ++j) {
    SV_UNROLL
    for (int i = 0; i < n; ++i) v[j][i] = T(i == j ? 1 : 0);
  }
}

/// Calls `rotate(p, q)` on every pair p < q until a whole sweep returns false.
template <int n, class Rotate>
SV_INLINE Condition sweep_pairs(Rotate rotate) {
  Condition rotated(true);
  SV_NO_UNROLL
  for (int sweep = 0; any(rotated) && sweep < most_jacobi_sweeps; ++sweep) {
    rotated = Condition(false);
    SV_UNROLL
    for (int p = 0; p < n; ++p) {
      SV_UNROLL
      for (int q = 0; q < n; ++q) {
        if (p < q) rotated |= rotate(p, q);
      }
    }
  }
  return !rotated;
}

/// Two-sided: diagonalises the upper triangle of `a`, with the eigenvectors in `v`.
template <int n>
SV_INLINE Condition diagonalize_hermitian(T (&a)[n][n], T (&v)[n][n]) {
  set_identity(v);
  return sweep_pairs<n>([&](int p, int q) {
    const R alpha = real(a[p][p]);
    const R beta = real(a[q][q]);
    const R allowed = fma(epsilon * epsilon / 4, abs(alpha * beta), negligible * negligible);
    const Condition coupled = square(a[q][p]) > allowed;
    if (!any(coupled)) return Condition(false);
    const JacobiRotation rotation(alpha, beta, a[q][p], coupled);
    a[p][p] = T(alpha - rotation.transfer);
    a[q][q] = T(beta + rotation.transfer);
    a[q][p] = SV_SELECT(coupled, T(0), a[q][p]);
    SV_UNROLL
    for (int i = 0; i < n; ++i) {
      if (i == p || i == q) continue;
      T& with_p = a[max(i, p)][min(i, p)];
      T& with_q = a[max(i, q)][min(i, q)];
      T x = conj_if(i > p, with_p);
      T y = conj_if(i > q, with_q);
      rotation.apply(x, y);
      with_p = conj_if(i > p, x);
      with_q = conj_if(i > q, y);
    }
    rotation.apply(v[p], v[q]);
    return coupled;
  });
}

template <int length>
SV_INLINE R square_norm(const T (&x)[length]) {
  R sum = 0;
  SV_UNROLL
  for (int i = 0; i < length; ++i) sum = add_square(x[i], sum);
  return sum;
}

/// x^H y over the entries from `first` on.
template <int length>
SV_INLINE T dot(const T (&x)[length], const T (&y)[length], int first = 0) {
  T sum = T(0);
  SV_UNROLL
  for (int i = 0; i < length; ++i) {
    if (i >= first) sum = fma(conj(x[i]), y[i], sum);
  }
  return sum;
}

/// One-sided: a := a v, with columns that are orthogonal or negligible.
template <int n, int m>
SV_INLINE Condition orthogonalize_columns(T (&a)[n][m], T (&v)[n][n]) {
  set_identity(v);
  return sweep_pairs<n>([&](int p, int q) {
    const R alpha = square_norm(a[p]);
    const R beta = square_norm(a[q]);
    const T gamma = dot(a[p], a[q]);
    const Condition coupled = square(gamma) > 4 * epsilon * epsilon * alpha * beta;
    const Condition skipped = !coupled || min(alpha, beta) < negligible * negligible;
    if (!any(!skipped)) return Condition(false);
    const JacobiRotation rotation(alpha, beta, gamma, !skipped);
    rotation.apply(a[p], a[q]);
    rotation.apply(v[p], v[q]);
    return !skipped;
  });
}

template <class E>
SV_INLINE void swap_if(Condition condition, E& x, E& y) {
  const E old = x;
  x = SV_SELECT(condition, y, x);
  y = SV_SELECT(condition, old, y);
}

/// Sorts the columns of `a` and `v` by those of `a`, longest first, and gives their lengths.
template <int n, int m>
SV_INLINE void sort_columns(T (&a)[n][m], T (&v)[n][n], R (&lengths)[n]) {
  SV_UNROLL
  for (int j = 0; j < n; ++j) lengths[j] = sqrt(square_norm(a[j]));
  SV_UNROLL
  for (int round = 0; round < n; ++round) {
    SV_UNROLL
    for (int j = 0; j + 1 < n; ++j) {
      if (j % 2 != round % 2) continue;
      const Condition exchange = lengths[j] < lengths[j + 1];
      swap_if(exchange, lengths[j], lengths[j + 1]);
      SV_UNROLL
      for (int i = 0; i < m; ++i) swap_if(exchange, a[j][i], a[j + 1][i]);
      SV_UNROLL
      for (int i = 0; i < n; ++i) swap_if(exchange, v[j][i], v[j + 1][i]);
    }
  }
}

/// Orthonormal columns `u`, the first n along the sorted orthogonal columns of `a`, which is
/// destroyed. A QR factorization finds them even where `a` has zero columns.
template <int n, int m, int count>
SV_INLINE void orthonormal_basis(T (&a)[n][m], T (&u)[count][m]) {
  T tau[n];
  R signs[n];
  const auto reflect = [&](int k, T factor, T(&x)[m]) {
    const T weight = -factor * (x[k] + dot(a[k], x, k + 1));
    x[k] = x[k] + weight;
    SV_UNROLL
    for (int i = 0; i < m; ++i) {
      if (i > k) x[i] = fma(weight, a[k][i], x[i]);
    }
  };
  SV_UNROLL
  for (int k = 0; k < n; ++k) {
    const Reflector reflector(a[k][k], real(dot(a[k], a[k], k + 1)));
    tau[k] = reflector.tau;
    signs[k] = SV_SELECT(reflector.beta < 0, -1, 1);
    SV_UNROLL
    for (int i = 0; i < m; ++i) a[k][i] = a[k][i] * reflector.scale;
    SV_UNROLL
    for (int j = 0; j < n; ++j) {
      if (j > k) reflect(k, conj(tau[k]), a[j]);
    }
  }
  SV_UNROLL
  for (int j = 0; j < count; ++j) {
    SV_UNROLL
    for (int i = 0; i < m; ++i) u[j][i] = T(i != j ? 0 : j < n ? signs[min(j, n - 1)] : 1);
    SV_UNROLL
    for (int k = n - 1; k >= 0; --k) {
      if (k <= j) reflect(k, tau[k], u[j]);
    }
  }
}

}  // namespace solvent::kernels
