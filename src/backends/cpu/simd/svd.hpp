// svd and svdvals of a tall matrix W = X diag(s) Y^T, by bidiagonal.hpp.
//
// out[0]: X. out[1]: s. out[2]: Y. If the job is `wide`, X holds the right singular vectors, which
// set the signs.
#pragma once

#include "backends/cpu/simd/bidiagonal.hpp"
#include "backends/cpu/simd/port.hpp"
#include "backends/cpu/simd/scaling.hpp"
#include "backends/cpu/simd/spectrum.hpp"

namespace solvent::kernels {

/// Gives the right singular vectors their sign, and the left ones what keeps the product with
/// values that are not negative.
SV_INLINE void turn_vectors(Tile left, Reals values, Tile right) {
  for (Index j = 0; j < max(left.cols, right.cols); ++j) {
    const T phase = j < right.cols ? conj(turn_to_leading_entry(right.column(j))) : T(1);
    if (j >= left.cols) continue;
    turn(left.column(j), j < values.rows ? select(values(j) < 0, -phase, phase) : phase);
  }
}

/// Leaves the singular values of the matrix before its scaling, with those tiles in their order.
inline void finish_values(Reals values, const Scaling& scaling, Tile left, Tile right) {
  for (Index j = 0; j < values.rows; ++j) values(j) = abs(values(j));
  sort_spectrum(values, false, left, right);
  for (Index j = 0; j < values.rows; ++j) values(j) = scaling.undo(values(j));
}

inline void run_svd(const Job& job, Worker& worker) {
  const bool vectors = job.out[0].data != nullptr;
  const Svd svd(worker, job.a.rows, job.a.cols, job.out[0].cols);
  const Tile x = vectors ? svd.left : svd.left.top(0), y = svd.right;
  const Port input(worker, job.a, svd.matrix()), value_output(worker, job.out[1], svd.values());
  const Port x_output(worker, job.out[0], x), y_output(worker, job.out[2], y);
  for (Group group(worker); group.next();) {
    input.load(group);
    const Scaling scaling = scale_tile(svd.matrix());
    Verdict verdict;
    verdict.require_finite(scaling.finite);
    verdict.fail_if(!svd.decompose(vectors), not_converged);
    if (vectors) turn_vectors(job.wide ? y : x, svd.values(), job.wide ? x : y);
    finish_values(svd.values(), scaling, x, y);
    x_output.store(group, verdict.is_ok());
    value_output.store(group, verdict.is_ok());
    y_output.store(group, verdict.is_ok());
    group.store(job.status, verdict.status());
  }
}

}  // namespace solvent::kernels
