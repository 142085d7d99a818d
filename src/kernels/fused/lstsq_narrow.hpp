// lstsq with one right-hand side and up to four unknowns, a lane a matrix. Rows stream through the
// tile in chunks, and Householder reflections fold each chunk into a triangle in registers, which
// is rescaled as larger entries turn up. If the norm of its inverse proves full rank, substitution
// solves; otherwise one-sided Jacobi gives its SVD.
//
// a: args.m >= N rows, or with flag::upper a triangle. out: X, the residual, the rank, the singular
// values.
#pragma once

#include "kernels/parts/jacobi.hpp"
#include "kernels/parts/rank.hpp"
#include "kernels/parts/transfer.hpp"

namespace solvent::kernels {

static_assert(lanes == 1);
constexpr int chunk_rows = config.chunk_rows();

/// The running scale of the matrix, or of the right-hand side.
struct RunningScale {
  unsigned magnitude = 0;

  SV_INLINE int shift() const { return working_shift(magnitude); }
  /// Takes note of larger entries, and returns what to multiply the earlier results by.
  SV_INLINE Scale include(unsigned more) {
    const int before = shift();
    magnitude = max(magnitude, more);
    return Scale(shift() - before);
  }
};

struct FoldedRows {
  /// The triangle's columns, and last Q^H b.
  T r[N + 1][N] = {};
  R residual = 0;
  RunningScale matrix, rhs;

  SV_INLINE void rescale(T (&chunk)[N + 1][chunk_rows]) {
    unsigned magnitude = 0;
    SV_UNROLL
    for (int j = 0; j < N; ++j) magnitude = max(magnitude, largest_magnitude(chunk[j]));
    const Scale changes[2] = {matrix.include(magnitude), rhs.include(largest_magnitude(chunk[N]))};
    const Scale scales[2] = {Scale(matrix.shift()), Scale(rhs.shift())};
    residual = changes[1](changes[1](residual));
    SV_UNROLL
    for (int j = 0; j <= N; ++j) {
      SV_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i <= j) r[j][i] = changes[j / N](r[j][i]);
      }
      SV_UNROLL
      for (int i = 0; i < chunk_rows; ++i) chunk[j][i] = scales[j / N](chunk[j][i]);
    }
  }

  SV_INLINE void fold(T (&chunk)[N + 1][chunk_rows]) {
    rescale(chunk);
    SV_UNROLL
    for (int k = 0; k < N; ++k) {
      const Reflector reflector(r[k][k], square_norm(chunk[k]));
      r[k][k] = T(reflector.beta);
      SV_UNROLL
      for (int j = 0; j <= N; ++j) {
        if (j <= k) continue;
        const T weight =
            conj(reflector.tau) * fma(conj(reflector.scale), dot(chunk[k], chunk[j]), r[j][k]);
        r[j][k] = r[j][k] - weight;
        const T scaled = -weight * reflector.scale;
        SV_UNROLL
        for (int i = 0; i < chunk_rows; ++i) chunk[j][i] = fma(scaled, chunk[k][i], chunk[j][i]);
      }
    }
    residual += square_norm(chunk[N]);
  }

  /// Solves with the triangle's first `count` rows and columns.
  SV_INLINE void substitute(T (&x)[N], int count = N) const {
    SV_UNROLL
    for (int k = N - 1; k >= 0; --k) {
      if (k >= count) continue;
      x[k] = Divisor(r[k][k]).divide(x[k]);
      SV_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i < k) x[i] = fma(-r[k][i], x[k], x[i]);
      }
    }
  }

  SV_INLINE bool has_evident_full_rank(const Cutoff& cutoff) const {
    T inverse[N][N];
    set_identity(inverse);
    R norms[2] = {0, 0};
    SV_UNROLL
    for (int j = 0; j < N; ++j) {
      substitute(inverse[j], j + 1);
      norms[0] += square_norm(r[j]);
      norms[1] += square_norm(inverse[j]);
    }
    return cutoff.proves_full_rank(norms[0], norms[1]);
  }

  /// Sets x from the pseudo-inverse. Returns the rank, or -1 if the iteration did not converge.
  SV_INLINE int solve_by_svd(const Cutoff& cutoff, T (&x)[N], R (&values)[N]) const {
    T columns[N][N];
    SV_UNROLL
    for (int j = 0; j < N; ++j) {
      x[j] = T(0);
      SV_UNROLL
      for (int i = 0; i < N; ++i) columns[j][i] = r[j][i];
    }
    T v[N][N];
    if (!orthogonalize_columns(columns, v)) return -1;
    sort_columns(columns, v, values);
    T u[N][N];
    orthonormal_basis(columns, u);
    int rank = 0;
    SV_UNROLL
    for (int j = 0; j < N; ++j) {
      if (!(values[j] > cutoff.below(values[0]))) continue;
      ++rank;
      const T weight = Divisor(T(values[j])).divide(dot(u[j], r[N]));
      SV_UNROLL
      for (int i = 0; i < N; ++i) x[i] = fma(weight, v[j][i], x[i]);
    }
    return rank;
  }
};

SV_INLINE void clear_below_diagonal(T (&chunk)[N + 1][chunk_rows]) {
  SV_UNROLL
  for (int j = 0; j < N; ++j) {
    SV_UNROLL
    for (int i = 0; i < chunk_rows; ++i) chunk[j][i] = i > j ? T(0) : chunk[j][i];
  }
}

SV_INLINE FoldedRows fold_all_rows(const FusedArguments& args, const Batch& batch) {
  const Tile<T> tile = SV_TILE(T, matrix);
  const Tile<T> rhs = SV_TILE(T, columns);
  const auto start_chunk = [&](int first) {
    const int count = min(args.m - first, +chunk_rows);
    start_load<N, chunk_rows>(by_rows<T>(args.a, batch, 1, N).from(first, count).transposed(),
                              tile);
    start_load<1, chunk_rows>(by_rows<T>(args.b, batch, 1, 1).from(first, count).transposed(), rhs);
  };

  FoldedRows folded;
  start_chunk(0);
  SV_NO_UNROLL
  for (int first = 0; first < args.m; first += chunk_rows) {
    finish_loads();
    T chunk[N + 1][chunk_rows];
    SV_UNROLL
    for (int j = 0; j < N; ++j) tile[j].read(chunk[j]);
    if (M <= 4 && (args.flags & flag::upper) != 0) clear_below_diagonal(chunk);
    rhs[0].read(chunk[N]);
    sync_warp();
    if (first + chunk_rows < args.m) start_chunk(first + chunk_rows);
    folded.fold(chunk);
  }
  return folded;
}

SV_FUSED_KERNEL(solvent_lstsq_narrow) {
  const Batch batch(args.batch);
  if (batch.count == 0) return;
  const FoldedRows folded = fold_all_rows(args, batch);
  const int shift = folded.matrix.shift();
  const Cutoff cutoff(args, shift);
  const bool finite = is_finite_magnitude<T>(max(folded.matrix.magnitude, folded.rhs.magnitude));
  const bool full_rank = folded.has_evident_full_rank(cutoff);
  const bool wants_values = args.out[3].data != nullptr;

  T x[N] = {};
  R values[N] = {};
  int rank = N;
  if (finite && (wants_values || !full_rank)) rank = folded.solve_by_svd(cutoff, x, values);
  int status = !finite ? not_finite : rank < 0 ? not_converged : ok;
  if (full_rank) rank = N;

  bool zero_pivot = false;
  SV_UNROLL
  for (int j = 0; j < N; ++j) zero_pivot |= is_zero(folded.r[j][j]);
  // Substitution is more accurate where columns differ in scale.
  if (rank == N && !zero_pivot) {
    SV_UNROLL
    for (int i = 0; i < N; ++i) x[i] = folded.r[N][i];
    folded.substitute(x);
  }
  SV_UNROLL
  for (int i = 0; i < N; ++i) x[i] = Scale(shift - folded.rhs.shift())(x[i]);
  if (status == ok && !is_finite_magnitude<T>(largest_magnitude(x))) status = not_finite;

  const bool failed = status != ok;
  const Tile<T> solution = SV_TILE(T, columns);
  solution[0].fill<N>([&](int i) { return failed ? not_a_number<T>() : x[i]; });
  store_vector<N>(args.out[0], batch, N, solution);
  if (wants_values) {
    const Tile<R> sorted = SV_TILE(R, columns);
    sorted[0].fill<N>([&](int i) { return failed ? not_a_number<R>() : Scale(-shift)(values[i]); });
    store_vector<N>(args.out[3], batch, N, sorted);
  }
  const Scale unscale(-folded.rhs.shift());
  const bool has_residual = !failed && rank == N && N < args.m;
  batch.store_scalar(args.out[1],
                     has_residual ? unscale(unscale(folded.residual)) : not_a_number<R>());
  batch.store_scalar(args.out[2], failed ? -1 : rank);
  batch.store_scalar(args.status, status);
}

}  // namespace solvent::kernels
