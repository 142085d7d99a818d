// Cholesky, left-looking by panels, in one column-major tile.
//
// a: the lower triangle is read. out[0]: L.
#pragma once

#include "backends/cpu/simd/port.hpp"
#include "backends/cpu/simd/product.hpp"

namespace solvent::kernels {

/// Complex matrices get L^H above the diagonal, for the products; real ones read L by rows.
SV_INLINE void factor_cholesky(Tile a, Verdict& verdict) {
  const Index n = a.rows;
  const Tile adjoint = is_complex ? a : a.transposed();
  for (Index first = 0; first < n; first += panel) {
    const Index count = min(panel, n - first);
    subtract_product(a.block(first, 0, n - first, first), adjoint.block(0, first, first, count),
                     a.block(first, first, n - first, count));
    for (Index k = first; k < first + count; ++k) {
      R pivot = real(a(k, k));
      for (Index j = first; j < k; ++j) pivot = pivot - square(a(k, j));
      verdict.fail_if(!(pivot > 0), k + 1);
      const R root = sqrt(pivot);
      const R inverse = 1 / root;
      a(k, k) = T(root);
      for (Index i = k + 1; i < n; ++i) {
        T sum = a(i, k);
        for (Index j = first; j < k; ++j) sum = fma(-a(i, j), adjoint(j, k), sum);
        a(i, k) = sum * inverse;
        if (is_complex) a(k, i) = conj(a(i, k));
      }
    }
  }
}

inline void run_cholesky(const Job& job, Worker& worker) {
  const Tile a = make_tile(worker, job.a.rows, job.a.rows);
  const Port input(worker, job.a, a), output(worker, job.out[0], a);
  for (Group group(worker); group.next();) {
    input.load(group);
    if (is_complex) {
      for (Index i = 0; i < a.rows; ++i) a(i, i) = T(real(a(i, i)));
    }
    Verdict verdict;
    verdict.require_finite(is_finite(lower_magnitude(a)));
    factor_cholesky(a, verdict);
    keep_upper(a.transposed());
    output.store(group, verdict.is_ok());
    group.store(job.status, verdict.status());
  }
}

}  // namespace solvent::kernels
