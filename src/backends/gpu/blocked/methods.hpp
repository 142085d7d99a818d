// Each routine as a sequence of blocked kernels. Operands are column-major, and may be corners of
// larger matrices. The meanings are those of core/routines.hpp.
#pragma once

#include "backends/gpu/blocked/job.hpp"
#include "backends/gpu/operand.hpp"

namespace solvent::gpu::blocked {

inline constexpr std::int64_t largest_cholesky = 1 << 20;

/// The whole operation, for any strides.
void cholesky(const Job& job, Triangle triangle, const Matrices& a, const Matrices& factor,
              const Matrices& status);
/// The same for a solve, if one block can hold it. Returns whether it can.
bool solve_at_once(const Job& job, const Matrices& a, const Matrices& b, const Matrices& x,
                   const Matrices& status);

void getrf(const Job& job, const Matrices& a, const Matrices& pivots);
void getrs(const Job& job, Transpose transpose, const Matrices& lu, const Matrices& pivots,
           const Matrices& b);
void trsm(const Job& job, Triangle triangle, Transpose transpose, bool unit_diagonal,
          const Matrices& a, const Matrices& b);
void gemm(const Job& job, Transpose transpose_a, Transpose transpose_b, const Matrices& a,
          const Matrices& b, const Matrices& c);

/// Whether geqrf takes this shape with a `tau` of tree_rows.
bool has_tree(std::int64_t m, std::int64_t n);
std::int64_t tree_rows(std::int64_t m, std::int64_t n);
void geqrf(const Job& job, const Matrices& a, const Matrices& tau);
/// `cols` counts those of A and of B.
bool can_triangularize(const Planner& planner, std::int64_t m, std::int64_t cols);
void triangularize(const Job& job, const Matrices& a, const Matrices& b, const Matrices& r,
                   const Matrices& y, kernels::Record* records);
void geqp3(const Job& job, const Matrices& a, const Matrices& tau, const Matrices& permutation);
/// For these two, `reflectors` may have any strides.
void ormqr(const Job& job, bool adjoint, const Matrices& reflectors, const Matrices& tau,
           const Matrices& c);
/// C := Q C, where C is the identity but for its top left `given` x `given` corner, and nothing
/// else of it is read. `given` is 0 or the number of reflectors.
void form_q(const Job& job, const Matrices& reflectors, const Matrices& tau, const Matrices& c,
            std::int64_t given = 0);
/// Of any height.
void fill_with_identity(const Job& job, const Matrices& c);
/// The n x n upper triangle of `a`, with zeros below.
void copy_triangle(const Job& job, const Matrices& a, const Matrices& r);

void syevd(const Job& job, bool vectors, const Matrices& a, const Matrices& w,
           const Matrices& info);
/// Whether gesvd works on the triangle of a QR factorization.
bool takes_qr_first(std::int64_t m, std::int64_t n);
/// `v` receives V.
void gesvd(const Job& job, const Matrices& a, const Matrices& s, const Matrices& u,
           const Matrices& v, const Matrices& info);

/// Where a recursive factorization cuts `cols` columns, given how many a panel can have.
inline int split_of(int cols, int panel) { return (cols + panel - 1) / panel / 2 * panel; }

}  // namespace solvent::gpu::blocked
