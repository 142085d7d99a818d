// The solves. All right-hand sides are in the tile at once.
//
// a: the matrix or its factors. b: absent for the identity. out[0]: X.
#pragma once

#include "backends/cpu/simd/lu.hpp"

namespace solvent::kernels {

/// A solution that overflows is not finite.
SV_INLINE void judge_solution(const Tile& x, Verdict& verdict) {
  verdict.require_finite(is_finite(magnitude(x)) || !verdict.is_ok());
}

/// solve and inv. B stands beside A in one tile, so that the elimination takes it along.
inline void run_solve(const Job& job, Worker& worker) {
  const Index n = job.a.rows;
  const Tile both = make_tile(worker, n, n + job.out[0].cols), a = both.left(n),
             x = both.from(0, n);
  const Counts pivots = make_tile<Count>(worker, n);
  const Port matrix(worker, job.a, a), right(worker, job.b, x), output(worker, job.out[0], x);
  for (Group group(worker); group.next();) {
    Verdict verdict;
    for (int tries = 0; tries == 0 || (tries == 1 && any(!verdict.was_finite())); ++tries) {
      matrix.load(group);
      job.b.data == nullptr ? set_identity(x) : right.load(group);
      if (tries > 0) shrink(both, !verdict.was_finite());
      verdict = {};
      if (job.b.data != nullptr) verdict.require_finite(is_finite(magnitude(x)));
      factor_lu(both, pivots, false, verdict);
      verdict.require_finite(is_finite(magnitude(a)));
      solve_upper(a, x, false);
      judge_solution(x, verdict);
    }
    output.store(group, verdict.is_ok());
    group.store(job.status, verdict.status());
  }
}

/// Conjugates and mirrors given factors as the job says, and judges the entries that are read.
inline void prepare_factors(const Job& job, Tile a, Verdict& verdict) {
  if (job.conjugate) conjugate(a);
  const bool reads_diagonal = (job.lower && !job.unit_lower) || (job.upper && !job.unit_upper);
  for (Index i = 0; i < a.rows; ++i) {
    if (!reads_diagonal) a(i, i) = T(1);
    verdict.fail_if(is_zero(a(i, i)), i + 1);
  }
  if (job.lower) verdict.require_finite(is_finite(lower_magnitude(a)));
  if (job.upper && !job.mirror) verdict.require_finite(is_finite(lower_magnitude(a.transposed())));
}

/// lu_solve, cholesky_solve and solve_triangular: exchanges by the pivots in `extra`, a lower and
/// an upper solve, each optional. With `adjoint` the exchanges come last, and backwards.
inline void run_substitute(const Job& job, Worker& worker) {
  const Index n = job.a.rows;
  const Tile a = make_tile(worker, n, n), x = make_tile(worker, n, job.out[0].cols);
  const Counts pivots = make_tile<Count>(worker, job.extra.data != nullptr ? n : 0);
  const Port factors(worker, job.a, a), right(worker, job.b, x), output(worker, job.out[0], x);
  for (Group group(worker); group.next();) {
    factors.load(group);
    right.load(group);
    group.load(job.extra, pivots);
    Verdict verdict;
    for (Index k = 0; k < pivots.rows; ++k) {
      verdict.fail_if(pivots(k) < Count(0) || !(pivots(k) < Count(n)), bad_pivot);
    }
    prepare_factors(job, a, verdict);
    verdict.require_finite(is_finite(magnitude(x)));

    for (Index k = 0; k < pivots.rows && !job.adjoint; ++k) exchange_rows(x, k, pivots(k), 0);
    if (job.lower) solve_lower(a, x, job.unit_lower);
    if (job.mirror) conjugate(a);
    if (job.upper) solve_upper(job.mirror ? a.transposed() : a, x, job.unit_upper);
    for (Index k = pivots.rows - 1; k >= 0 && job.adjoint; --k) exchange_rows(x, k, pivots(k), 0);

    judge_solution(x, verdict);
    output.store(group, verdict.is_ok());
    group.store(job.status, verdict.status());
  }
}

}  // namespace solvent::kernels
