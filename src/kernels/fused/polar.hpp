// polar of a square matrix up to 4 x 4. A lane finds A = X diag(s) Y^H by one-sided Jacobi in
// registers (parts/jacobi.hpp), and multiplies out U = X Y^H and P = Y diag(s) Y^H. The tiles are
// svd's, and their lines are the columns of A and then U, and of P. For a P on the left the host
// transposes all three.
//
// out[0]: U. out[1]: P, optional.
#pragma once

#include "kernels/fused/polar_flags.hpp"
#include "kernels/parts/jacobi.hpp"
#include "kernels/parts/spectrum.hpp"
#include "kernels/parts/transfer.hpp"

namespace solvent::kernels {

static_assert(config.uses_jacobi() && M == N);

/// Of the last `size` columns, in the rows whose bits are set, by Laplace's expansion.
template <int size, unsigned rows, int row = 0>
SV_INLINE R real_minor(const T (&q)[N][N]) {
  if constexpr (size == 0) {
    return 1;
  } else if constexpr (row == N) {
    return 0;
  } else if constexpr ((rows >> row & 1) == 0) {
    return real_minor<size, rows, row + 1>(q);
  } else {
    return real(q[N - size][row]) * real_minor<size - 1, rows & ~(1U << row)>(q) -
           real_minor<size, rows, row + 1>(q);
  }
}

SV_INLINE R real_determinant(const T (&q)[N][N]) { return real_minor<N, (1U << N) - 1>(q); }

/// Entry (i, j) of left diag(weights) right^H.
SV_INLINE T weighted_product(const T (&left)[N][N], const R (&weights)[N], const T (&right)[N][N],
                             int i, int j) {
  T sum = T(0);
  SV_UNROLL
  for (int k = N - 1; k >= 0; --k) sum = fma(left[k][i] * weights[k], conj(right[k][j]), sum);
  return sum;
}

/// Y^-H, for a Y that is unitary but for rounding. Jacobi's method makes A Y = X diag(s), so with
/// this in P, Y's defect cancels in U P rather than counting four times.
SV_INLINE void invert_adjoint(const T (&y)[N][N], T (&result)[N][N]) {
  SV_UNROLL
  for (int j = 0; j < N; ++j) {
    T defect[N];
    SV_UNROLL
    for (int k = 0; k < N; ++k) defect[k] = T(k == j ? 1 : 0) - dot(y[k], y[j]);
    SV_UNROLL
    for (int i = 0; i < N; ++i) {
      T change = T(0);
      SV_UNROLL
      for (int k = 0; k < N; ++k) change = fma(y[k][i], defect[k], change);
      result[j][i] = y[j][i] + change;
    }
  }
}

SV_FUSED_KERNEL(solvent_polar) {
  const Batch batch(args.batch);
  if (batch.count == 0) return;
  const Tile<T> unitary = SV_TILE(T, matrix);
  const Tile<T> hermitian = SV_TILE(T, second);
  start_load<N, N>(by_columns<T>(args.a, batch, N, N), unitary);
  finish_loads();
  const Scaling scaling = scale_tile<N>(unitary, N);

  T a[N][N];
  T x[N][N];
  T y[N][N];
  R values[N];
  R signs[N];
  SV_UNROLL
  for (int j = 0; j < N; ++j) {
    unitary[j].read(a[j]);
    signs[j] = 1;
  }
  const bool converged = orthogonalize_columns(a, y);
  sort_columns(a, y, values);
  orthonormal_basis(a, x);
  if (!Traits<T>::is_complex && (args.flags & flag::rotation) != 0 &&
      real_determinant(x) * real_determinant(y) < 0) {
    signs[N - 1] = -1;
    values[N - 1] = -values[N - 1];
  }
  SV_UNROLL
  for (int j = 0; j < N; ++j) {
    unitary[j].fill<N>([&](int i) { return weighted_product(x, signs, y, i, j); });
  }
  store<N, N>(by_columns<T>(args.out[0], batch, N, N), unitary);

  unsigned magnitude = 0;
  if (args.out[1].data != nullptr) {
    const Scale unscale(-scaling.shift);
    T dual[N][N];
    invert_adjoint(y, dual);
    SV_UNROLL
    for (int j = 0; j < N; ++j) {
      hermitian[j].fill<N>([&](int i) {
        const T lower = unscale(weighted_product(dual, values, dual, max(i, j), min(i, j)));
        magnitude = max(magnitude, magnitude_bits(lower));
        return i == j ? T(real(lower)) : conj_if(i < j, lower);
      });
    }
    store<N, N>(by_columns<T>(args.out[1], batch, N, N), hermitian);
  }

  const bool finite = scaling.finite && is_finite_magnitude<T>(magnitude);
  const int status = !finite ? not_finite : converged ? ok : not_converged;
  if (status != ok) {
    batch.poison<T>(args.out[0], N, N);
    batch.poison<T>(args.out[1], N, N);
  }
  batch.store_scalar(args.status, status);
}

}  // namespace solvent::kernels
