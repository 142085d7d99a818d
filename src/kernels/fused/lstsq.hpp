// lstsq for any shape and rank. Householder QR of A, or of A^H if it is wide, in the tile leaves a
// triangle S to solve with. If the norm of its inverse proves full rank, substitution does that.
// Otherwise the warp takes the SVD of S, and matrices that lack rank use its pseudo-inverse.
// A lane takes a right-hand side. matrix_rank has none. pinv has the identity's, and always takes
// the SVD (flag::spectral), since substitution would leave X A less accurate than A X.
//
// a: the tall one of A and A^T (flag::wide), or with flag::upper S itself. out: X, residuals, rank,
// singular values. Regions: `matrix` holds the QR factors by columns, with their factors in
// `pivot_row`; `second` holds S by rows, or its left vectors; `third` the inverse, or its right
// vectors.
#pragma once

#include "kernels/parts/bidiagonal.hpp"
#include "kernels/parts/columns.hpp"
#include "kernels/parts/rank.hpp"
#include "kernels/parts/spectrum.hpp"
#include "kernels/parts/substitution.hpp"

namespace solvent::kernels {

struct LeastSquares {
  int m, n;
  bool wide;
  int reflectors;
  Tile<T> factors = SV_TILE(T, matrix).from(1);
  Tile<T> triangle = SV_TILE(T, second).from(1);
  Tile<T> spare = SV_TILE(T, third);
  Line<T> tau = SV_TILE(T, pivot_row)[0];
  Band band = SV_TILE(BandEntry, band)[0];
  bool by_substitution = true;
  R threshold = 0;

  SV_INLINE void factor() const {
    const Line<T> v = factors[-1];
    SV_NO_UNROLL
    for (int k = 0; k < reflectors; ++k) {
      const Reflector reflector = make_reflector<M>(
          k, [&](int i) { return factors[k].get(i); }, v);
      for_owned(k, m, [&](int i) { factors[k].set(i, i == k ? T(reflector.beta) : v.get(i)); });
      if (lane() == 0) tau.set(k, reflector.tau);
      reflect_lines<M>(v, conj(reflector.tau), k, factors, k + 1, n);
    }
  }

  /// S is R, or R^H if the problem is wide.
  SV_INLINE void extract_triangle(bool wanted) const {
    for_owned(0, wanted ? n : 0, [&](int i) {
      SV_NO_UNROLL
      for (int j = 0; j < packs<N> * pack_size; ++j) {
        const bool inside = j < n && (wide ? j <= i : j >= i);
        triangle[i].set(j, inside ? conj_if(wide, factors[max(i, j)].get(min(i, j))) : T(0));
      }
    });
    sync_warp();
  }

  SV_INLINE void substitute(const Line<T>& x) const {
    if (wide) {
      substitute_line<true>(triangle, n, {}, x);
    } else {
      substitute_line<false>(triangle, n, {}, x);
    }
  }

  SV_INLINE bool has_evident_full_rank(const Cutoff& cutoff) const {
    R square_norm = 0;
    R inverse_square_norm = 0;
    for_owned(0, n, [&](int j) {
      spare[j].fill<N>([&](int i) { return T(i == j ? 1 : 0); });
      substitute(spare[j]);
      triangle[j].visit<N>([&](int, T x) { square_norm = add_square(x, square_norm); });
      spare[j].visit<N>(
          [&](int, T x) { inverse_square_norm = add_square(x, inverse_square_norm); });
    });
    sync_warp();
    return cutoff.proves_full_rank(group_sum(square_norm), group_sum(inverse_square_norm));
  }

  /// Counts the singular values on the band, and chooses how to solve.
  SV_INLINE int find_rank(const Cutoff& cutoff) {
    R largest = 0;
    for_owned(0, n, [&](int j) { largest = max(largest, abs(band.get(j).diagonal)); });
    threshold = cutoff.below(group_max(largest));
    int rank = 0;
    bool zero_pivot = false;
    for_owned(0, n, [&](int j) {
      rank += abs(band.get(j).diagonal) > threshold ? 1 : 0;
      zero_pivot |= is_zero(factors[j].get(j));
    });
    rank = group_sum(rank);
    // Substitution is more accurate where columns differ in scale.
    by_substitution = group_ballot(zero_pivot) == 0 && rank == n;
    return rank;
  }

  /// The lines were S's rows, so S = Y diag(d) X^T.
  SV_INLINE void apply_pseudo_inverse(const Line<T>& x) const {
    T solution[packs<N> * pack_size] = {};
    SV_NO_UNROLL
    for (int j = 0; j < n; ++j) {
      const R value = band.get(j).diagonal;
      if (!(abs(value) > threshold)) continue;
      T weight = T(0);
      spare[j].visit<N>([&](int i, T y) { weight = fma(conj(y), x.get(i), weight); });
      weight = Divisor(T(value)).divide(weight);
      SV_UNROLL
      for (int i = 0; i < N; ++i) solution[i] = fma(conj(triangle[j].get(i)), weight, solution[i]);
    }
    x.write(solution);
  }

  /// Replaces a right-hand side by its solution, and returns the squared residual.
  SV_INLINE R solve(const Line<T>& x, int matrix_shift) const {
    const int shift = working_shift(x.largest_magnitude<M>());
    x.transform<M>(Scale(shift));
    R residual = 0;
    // Q^H comes before S if the problem is tall, and Q after it if it is wide.
    SV_NO_UNROLL
    for (int stage = 0; stage < 2; ++stage) {
      if (stage == (wide ? 1 : 0)) {
        apply_reflectors<M>(factors, tau, reflectors, !wide, x);
        x.visit<M>(
            [&](int i, T entry) { residual = i < n ? residual : add_square(entry, residual); });
      } else if (by_substitution) {
        substitute(x);
      } else {
        apply_pseudo_inverse(x);
      }
    }
    SV_NO_UNROLL
    for (int i = wide ? m : n; i < M; ++i) x.set(i, T(0));
    x.transform<M>(Scale(matrix_shift - shift));
    return Scale(-shift)(Scale(-shift)(residual));
  }
};

SV_FUSED_KERNEL(solvent_lstsq) {
  const Batch batch(args.batch);
  if (batch.count == 0) return;
  const int m = rows_of(args);
  const int n = cols_of(args);
  const bool wide = !(SV_EXACT && M == N) && (args.flags & flag::wide) != 0;
  const bool triangular = M == N && (args.flags & flag::upper) != 0;
  LeastSquares problem{m, n, wide, triangular ? 0 : n};
  constexpr int width = config.lstsq_columns();
  const Columns<width, M> columns(args, batch, wide ? n : m, wide ? m : n);
  start_load<N, M>(by_columns<T>(args.a, batch, m, n), problem.factors);
  columns.start(0);
  finish_loads();

  if (Traits<T>::is_complex && wide) {
    for_owned(0, n, [&](int j) { problem.factors[j].transform<M>([](T x) { return conj(x); }); });
  }
  for_owned(0, triangular ? n : 0, [&](int j) {
    for (int i = j + 1; i < n; ++i) problem.factors[j].set(i, T(0));
  });
  sync_warp();
  const Scaling scaling = scale_tile<M>(problem.factors, n);
  const Cutoff cutoff(args, scaling.shift);
  problem.factor();
  problem.extract_triangle(true);
  const bool spectral = (args.flags & flag::spectral) != 0;
  const bool full_rank = !spectral && problem.has_evident_full_rank(cutoff);

  int status = scaling.finite ? ok : not_finite;
  int rank = n;
  const bool wants_values = args.out[3].data != nullptr;
  const bool needs_svd = wants_values || !full_rank;
  if (warp_any(needs_svd && batch.has_matrix())) {
    const bool converged =
        decompose_tall<N, true>(problem.triangle, problem.spare, n, n, needs_svd);
    if (!converged && status == ok) status = not_converged;
    const int counted = problem.find_rank(cutoff);
    rank = full_rank ? n : counted;
    problem.by_substitution = !spectral && (problem.by_substitution || full_rank);
    problem.extract_triangle(problem.by_substitution);
  }
  if (wants_values) {
    R values[slots<N>];
    SV_UNROLL
    for (int s = 0; s < slots<N>; ++s) values[s] = problem.band.get(min(owned(s), n - 1)).diagonal;
    int places[slots<N>];
    const Tile<R> sorted = SV_TILE(R, values);
    sort_singular_values<N>(values, n, scaling.shift, places, sorted[0]);
    store_vector<N>(args.out[3], batch, n, sorted);
  }

  expand_reflectors(problem.factors, problem.reflectors);
  const Operand& residuals = args.out[1];
  const auto solve_columns = [&](long long first, int count) {
    for_owned(0, count, [&](int j) {
      const R residual = problem.solve(columns.tile[j], scaling.shift);
      if (residuals.data == nullptr || !batch.has_matrix()) return;
      batch.matrix<R>(residuals)[(first + j) * residuals.row_stride] =
          !wide && rank == n && n < m ? residual : not_a_number<R>();
    });
  };
  if (!columns.transform(solve_columns, status)) status = not_finite;

  if (status != ok) {
    batch.poison<T>(args.out[0], wide ? m : n, args.columns);
    batch.poison<R>({residuals.data, residuals.batch_stride, 0, residuals.row_stride}, 1,
                    args.columns);
    batch.poison<R>(args.out[3], n, 1);
  }
  batch.store_scalar(args.out[2], status == ok ? rank : -1);
  batch.store_scalar(args.status, status);
}

}  // namespace solvent::kernels
