// Least squares for any shape and rank. Householder QR of the tall one of A and A^T leaves a
// triangle S to solve with. If the norm of its inverse proves full rank, substitution does that.
// Otherwise the group takes the SVD of S, and matrices that lack rank use its pseudo-inverse.
// A solution with a very small term is refined.
//
// a: A, or A^T if the job is `wide`.
#pragma once

#include "backends/cpu/simd/product.hpp"
#include "backends/cpu/simd/svd.hpp"
#include "kernels/refinement.hpp"

namespace solvent::kernels {

/// The caller's cut-off, for a scaled matrix.
struct Cutoff {
  R relative, absolute;

  SV_INLINE Cutoff(const Job& job, const Scaling& scaling)
      : relative(Number(job.rcond)), absolute(scaling.apply(R(Number(job.atol)))) {}

  /// Singular values above this count.
  SV_INLINE R below(R largest) const { return max(absolute, relative * largest); }
  R below(Reals values) const {
    R largest = 0;
    for (Index j = 0; j < values.rows; ++j) largest = max(largest, abs(values(j)));
    return below(largest);
  }
};

inline Count count_above(R threshold, Reals values) {
  Count count(0);
  for (Index j = 0; j < values.rows; ++j) {
    count = select(abs(values(j)) > threshold, count + Count(1), count);
  }
  return count;
}

/// Divides each row by its singular value, or clears it if that does not count.
inline void divide_rows(Tile tile, Reals values, R threshold) {
  for (Index i = 0; i < values.rows; ++i) {
    const Condition counts = abs(values(i)) > threshold;
    const Divisor divisor{T(values(i))};
    for (Index j = 0; j < tile.cols; ++j) {
      tile(i, j) = select(counts, divisor.divide(tile(i, j)), T(0));
    }
  }
}

class LeastSquares {
 public:
  LeastSquares(const Job& job, Worker& worker)
      : job_(job),
        m_(job.a.rows),
        n_(job.a.cols),
        factors_(make_tile(worker, m_, n_)),
        tau_(make_tile(worker, n_)),
        x_(make_tile(worker, m_, job.out[0].cols)),
        spectral_(make_tile(worker, n_, x_.cols)),
        work_(make_tile(worker, n_, max(x_.cols, panel))),
        rests_(make_rests(worker, n_, m_)),
        residuals_(make_tile<R>(worker, x_.cols)),
        column_scalings_(make_tile<Scaling>(worker, x_.cols)),
        svd_(worker, n_, n_, n_),
        refinement_{m_, n_, make_tile<ExtendedSum<T>>(worker, n_).data, work_.data},
        matrix_input_(worker, job.a, factors_),
        right_input_(worker, job.b, x_),
        solution_output_(worker, job.out[0], x_),
        residual_output_(worker, job.out[1], residuals_),
        value_output_(worker, job.out[3], svd_.values()) {}

  void solve(const Group& group) const {
    matrix_input_.load(group);
    right_input_.load(group);
    const Scaling scaling = scale_tile(factors_);
    Verdict verdict;
    verdict.require_finite(scaling.finite);
    scale_right_sides(verdict);
    factor_qr(factors_, tau_, rests_);
    if (!job_.wide) apply_reflectors(factors_, tau_, true, x_, rests_);

    const Count rank = solve_triangle(Cutoff(job_, scaling), verdict);
    if (wants_residuals()) find_residuals(rank);
    if (job_.wide) {
      // A = R^T Q^T, so X = conj(Q) S^+ B.
      clear(x_.from(n_, 0));
      conjugate(x_);
      apply_reflectors(factors_, tau_, false, x_, rests_);
      conjugate(x_);
    } else if (x_.cols <= most_refined_columns) {
      refine(group, scaling, verdict.is_ok() && rank == Count(n_));
    }
    const Tile solution = x_.top(job_.out[0].rows);
    for (Index j = 0; j < x_.cols; ++j) rescale(solution.column(j), scaling, column_scalings_(j));
    verdict.require_finite(is_finite(magnitude(solution)) || !verdict.is_ok());

    solution_output_.store(group, verdict.is_ok());
    residual_output_.store(group, verdict.is_ok());
    if (wants_values()) {
      finish_values(svd_.values(), scaling, x_.top(0), x_.top(0));
      value_output_.store(group, verdict.is_ok());
    }
    group.store(job_.out[2], select(verdict.is_ok(), rank, Count(-1)));
    group.store(job_.status, verdict.status());
  }

 private:
  bool wants_residuals() const { return job_.out[1].data != nullptr; }
  bool wants_values() const { return job_.out[3].data != nullptr; }

  void scale_right_sides(Verdict& verdict) const {
    for (Index j = 0; j < x_.cols; ++j) {
      column_scalings_(j) = scale_tile(x_.block(0, j, job_.wide ? n_ : m_, 1));
      verdict.require_finite(column_scalings_(j).finite);
    }
  }

  /// Multiplies by the matrix's scale over the column's, which may be beyond the range.
  static void rescale(Tile x, const Scaling& matrix, const Scaling& column) {
    const R inverse = inverse_power(column.first);
    const R most = clamp_power(matrix.first * inverse);
    const R rest = matrix.first * inverse_power(most) * inverse;
    const R near = matrix.second * inverse_power(column.second);
    for (Index i = 0; i < x.rows; ++i) x(i) = (x(i) + T(0)) * near * rest * most;
  }

  void find_residuals(Count rank) const {
    for (Index j = 0; j < x_.cols; ++j) {
      residuals_(j) = not_a_number<Number>();
      note_residual(j, rank == Count(n_), tail_square(x_.from(n_ - 1, j)));
    }
  }

  /// Only a tall matrix has residuals.
  void note_residual(Index j, Condition where, R square) const {
    if (job_.wide || n_ == m_) return;
    const Scaling& scaling = column_scalings_(j);
    residuals_(j) = select(where, scaling.undo(scaling.undo(square)), residuals_(j));
  }

  /// The Frobenius norms of R and of its computed inverse bound its singular values.
  Condition has_evident_full_rank(const Cutoff& cutoff) const {
    R square_norm = 0, inverse_square_norm = 0;
    for (Index first = 0; first < n_; first += panel) {
      const Index end = min(first + panel, n_);
      const Tile inverse = work_.block(0, 0, end, end - first);
      set_identity(inverse.reversed());
      solve_upper(factors_.block(0, 0, end, end), inverse, false);
      for (Index j = first; j < end; ++j) {
        for (Index i = 0; i <= j; ++i) {
          square_norm = add_square(factors_(i, j), square_norm);
          inverse_square_norm = add_square(inverse(i, j - first), inverse_square_norm);
        }
      }
    }
    const R norm = sqrt(square_norm);
    // Past 1 / (n eps) the computed inverse proves nothing.
    const R smallest = max(cutoff.below(norm), Number(n_) * epsilon * norm);
    return 2 * smallest * sqrt(inverse_square_norm) < 1;
  }

  /// Replaces the first n rows of X by their product with S^+, and returns the rank.
  Count solve_triangle(const Cutoff& cutoff, Verdict& verdict) const {
    const Condition full_rank = has_evident_full_rank(cutoff);
    Count rank(n_);
    Condition substitutes = full_rank;
    if (any(!full_rank) || wants_values()) {
      const Tile triangle = job_.wide ? svd_.left : svd_.left.transposed();
      copy(factors_.top(n_), triangle);
      keep_upper(triangle);
      const Condition converged = svd_.decompose(any(!full_rank));
      verdict.fail_if(!converged && (!full_rank || Condition(wants_values())), not_converged);
    }
    if (any(!full_rank)) {
      const R threshold = cutoff.below(svd_.values());
      rank = select(full_rank, rank, count_above(threshold, svd_.values()));
      // Substitution is more accurate where columns differ in scale.
      substitutes = rank == Count(n_);
      for (Index i = 0; i < n_; ++i) substitutes = substitutes && !is_zero(factors_(i, i));
      apply_pseudo_inverse(threshold);
    }
    const Tile r = factors_.top(n_), x = x_.top(n_);
    job_.wide ? solve_lower(r.transposed(), x, false) : solve_upper(r, x, false);
    if (any(!substitutes)) {
      for_entries(
          x, [&](Index i, Index j) { x(i, j) = select(substitutes, x(i, j), spectral_(i, j)); });
    }
    return rank;
  }

  /// It is S^T that was decomposed, so S = Y diag(d) X^T.
  void apply_pseudo_inverse(R threshold) const {
    const Tile weights = work_.left(x_.cols);
    conjugate(svd_.left);
    conjugate(svd_.right);
    multiply(svd_.right.transposed(), x_, weights);
    divide_rows(weights, svd_.values(), threshold);
    multiply(svd_.left, weights, spectral_);
  }

  void refine(const Group& group, const Scaling& scaling, Condition has_full_rank) const {
    const auto wanted = [&](const Tile& r, const Tile& x) {
      return has_full_rank && needs_refinement(n_, r, x);
    };
    Condition any_column(false);
    for (Index j = 0; j < x_.cols; ++j) any_column |= wanted(factors_, x_.column(j));
    if (!any(any_column)) return;

    // A and B return to their tiles, so R and X move to ones that are free by now.
    const Tile r = svd_.left, x = spectral_;
    copy(factors_.top(n_), r);
    copy(x_.top(n_), x);
    matrix_input_.load(group);
    right_input_.load(group);
    for_entries(factors_,
                [&](Index i, Index k) { factors_(i, k) = scaling.apply(factors_(i, k)); });
    for (Index j = 0; j < x_.cols; ++j) {
      const auto b = [&](Index i) { return column_scalings_(j).apply(x_(i, j)); };
      const Condition lanes = wanted(r, x.column(j));
      if (!any(lanes)) continue;
      const auto [accepted, residual_square] =
          refinement_.apply(lanes, factors_, b, r, x.column(j));
      if (wants_residuals()) note_residual(j, accepted, residual_square);
    }
    copy(x, x_);
  }

  const Job& job_;
  Index m_, n_;
  Tile factors_, tau_, x_, spectral_, work_, rests_;
  Reals residuals_;
  Grid<Scaling> column_scalings_;
  Svd svd_;
  Refinement<T> refinement_;
  Port matrix_input_, right_input_, solution_output_, residual_output_, value_output_;
};

/// out: X, the residuals, the rank and the singular values, all but the first optional.
inline void run_lstsq(const Job& job, Worker& worker) {
  const LeastSquares problem(job, worker);
  for (Group group(worker); group.next();) problem.solve(group);
}

/// pinv and matrix_rank, from the SVD alone. out[0]: the pseudo-inverse of `a`. out[2]: the rank.
inline void run_pinv(const Job& job, Worker& worker) {
  const Index m = job.a.rows, n = job.a.cols;
  const bool inverts = job.out[0].data != nullptr;
  const Svd svd(worker, m, n, inverts ? n : 0);
  const Tile inverse = make_tile(worker, n, inverts ? m : 0);
  const Port input(worker, job.a, svd.matrix()), output(worker, job.out[0], inverse);
  for (Group group(worker); group.next();) {
    input.load(group);
    const Scaling scaling = scale_tile(svd.matrix());
    Verdict verdict;
    verdict.require_finite(scaling.finite);
    verdict.fail_if(!svd.decompose(inverts), not_converged);
    const R threshold = Cutoff(job, scaling).below(svd.values());
    if (inverts) {
      divide_rows(svd.right.transposed(), svd.values(), threshold);
      multiply(svd.right, svd.left.transposed(), inverse);
      for_entries(inverse, [&](Index i, Index j) {
        inverse(i, j) = (conj(inverse(i, j)) + T(0)) * scaling.second * scaling.first;
      });
      verdict.require_finite(is_finite(magnitude(inverse)) || !verdict.is_ok());
      output.store(group, verdict.is_ok());
    }
    group.store(job.out[2],
                select(verdict.is_ok(), count_above(threshold, svd.values()), Count(-1)));
    group.store(job.status, verdict.status());
  }
}

}  // namespace solvent::kernels
