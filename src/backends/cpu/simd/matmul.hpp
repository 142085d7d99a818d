// out[0] := alpha A B + beta out[0], with a column-major tile for each, by product.hpp.
#pragma once

#include "backends/cpu/simd/port.hpp"
#include "backends/cpu/simd/product.hpp"

namespace solvent::kernels {

/// A real factor is not made complex, which would turn an infinite part into NaN.
template <class E>
SV_INLINE E times(cpu::simd::Factor factor, E x) {
  const R real_part = Number(factor.re);
  if constexpr (Traits<E>::is_complex) {
    if (factor.im != 0) return x * E(real_part, Number(factor.im));
  }
  return x * real_part;
}

inline void run_matmul(const Job& job, Worker& worker) {
  const Index m = job.a.rows, n = job.b.cols;
  const bool adds = job.beta.re != 0 || job.beta.im != 0;
  const bool scales = job.alpha.re != 1 || job.alpha.im != 0;
  const Tile a = make_tile(worker, m, job.a.cols), b = make_tile(worker, job.b.rows, n);
  const Tile c = make_tile(worker, m, n), old = make_tile(worker, m, adds ? n : 0);
  const Port left(worker, job.a, a), right(worker, job.b, b), output(worker, job.out[0], c);
  const Port old_input(worker, adds ? job.out[0] : Strided{}, old);
  for (Group group(worker); group.next();) {
    left.load(group);
    right.load(group);
    if (job.conjugate) conjugate(a);
    if (job.conjugate_b) conjugate(b);
    multiply(a, b, c);
    if (scales) for_entries(c, [&](Index i, Index j) { c(i, j) = times(job.alpha, c(i, j)); });
    if (adds) {
      old_input.load(group);
      for_entries(c, [&](Index i, Index j) { c(i, j) = c(i, j) + times(job.beta, old(i, j)); });
    }
    output.store(group);
  }
}

}  // namespace solvent::kernels
