// The operations. Each has two forms:
//
//  - With output views, it only enqueues. It reports failed matrices through `options.status`,
//    and fills their outputs with NaN (ranks with -1).
//  - Without, it allocates its results, waits, and throws LinAlgError for a failed matrix.
//
// A is (..., m, n) and k = min(m, n). The inputs' batch dimensions broadcast, and the outputs have
// the broadcast ones. An output may be the very same view as an input, but overlap nothing else.
#pragma once

#include <optional>

#include "solvent/array.hpp"
#include "solvent/options.hpp"

namespace solvent {

/// A = L L^H from A's lower triangle, or A = U^H U from its upper one, by `triangle`. The other
/// triangle of the result is zero.
SOLVENT_API void cholesky(const Queue& queue, const ConstView& a, const View& factor,
                          const Options& options = {});
SOLVENT_API Array cholesky(const Queue& queue, const ConstView& a, const Options& options = {});

/// Solves A X = B, for B (..., n, nrhs), from A's Cholesky factor. Reads `triangle`.
SOLVENT_API void cholesky_solve(const Queue& queue, const ConstView& factor, const ConstView& b,
                                const View& x, const Options& options = {});
SOLVENT_API Array cholesky_solve(const Queue& queue, const ConstView& factor, const ConstView& b,
                                 const Options& options = {});

struct LuResult {
  Array lu, pivots;
};
/// P A = L U, both in `lu` (..., m, n). Row i was exchanged with row pivots[i] (..., k; int32,
/// from 0). A singular matrix keeps its factors, and throws nothing; its status is the pivot.
SOLVENT_API void lu_factor(const Queue& queue, const ConstView& a, const View& lu,
                           const View& pivots, const Options& options = {});
SOLVENT_API LuResult lu_factor(const Queue& queue, const ConstView& a, const Options& options = {});

/// Solves op(A) X = B from lu_factor's results. Reads `transpose`.
SOLVENT_API void lu_solve(const Queue& queue, const ConstView& lu, const ConstView& pivots,
                          const ConstView& b, const View& x, const Options& options = {});
SOLVENT_API Array lu_solve(const Queue& queue, const ConstView& lu, const ConstView& pivots,
                           const ConstView& b, const Options& options = {});

/// Solves A X = B, for B (..., n, nrhs).
SOLVENT_API void solve(const Queue& queue, const ConstView& a, const ConstView& b, const View& x,
                       const Options& options = {});
SOLVENT_API Array solve(const Queue& queue, const ConstView& a, const ConstView& b,
                        const Options& options = {});

/// Solves op(A) X = B for a triangular A. Reads `triangle`, `transpose` and `unit_diagonal`.
SOLVENT_API void solve_triangular(const Queue& queue, const ConstView& a, const ConstView& b,
                                  const View& x, const Options& options = {});
SOLVENT_API Array solve_triangular(const Queue& queue, const ConstView& a, const ConstView& b,
                                   const Options& options = {});

SOLVENT_API void inv(const Queue& queue, const ConstView& a, const View& inverse,
                     const Options& options = {});
SOLVENT_API Array inv(const Queue& queue, const ConstView& a, const Options& options = {});

/// A singular matrix gives 0, with status ok.
SOLVENT_API void det(const Queue& queue, const ConstView& a, const View& determinant,
                     const Options& options = {});
SOLVENT_API Array det(const Queue& queue, const ConstView& a, const Options& options = {});

struct SlogdetResult {
  Array sign, logabsdet;
};
/// `sign` has A's type and `logabsdet` is real. A singular matrix gives (0, -inf), status ok.
SOLVENT_API void slogdet(const Queue& queue, const ConstView& a, const View& sign,
                         const View& logabsdet, const Options& options = {});
SOLVENT_API SlogdetResult slogdet(const Queue& queue, const ConstView& a,
                                  const Options& options = {});

struct QrResult {
  Array q, r;
};
/// A = Q R. The outputs' shapes choose between reduced, Q (..., m, k) and R (..., k, n), and
/// complete, Q (..., m, m) and R (..., m, n). The allocating form reads `full_matrices`.
SOLVENT_API void qr(const Queue& queue, const ConstView& a, const View& q, const View& r,
                    const Options& options = {});
SOLVENT_API QrResult qr(const Queue& queue, const ConstView& a, const Options& options = {});

struct PivotedQrResult {
  Array q, r, permutation;
};
/// A[:, permutation] = Q R, where each step takes the longest remaining column, so that R's
/// diagonal falls in size. Q and R are shaped as qr's. `permutation` (..., n) is int32, counts from
/// 0, and is the identity for a failed matrix.
SOLVENT_API void qr_pivoted(const Queue& queue, const ConstView& a, const View& q, const View& r,
                            const View& permutation, const Options& options = {});
SOLVENT_API PivotedQrResult qr_pivoted(const Queue& queue, const ConstView& a,
                                       const Options& options = {});

/// R (..., k, n) alone.
SOLVENT_API void qr_r(const Queue& queue, const ConstView& a, const View& r,
                      const Options& options = {});
SOLVENT_API Array qr_r(const Queue& queue, const ConstView& a, const Options& options = {});

struct ReflectorsResult {
  Array reflectors, tau;
};
/// As LAPACK's geqrf: R on and above the diagonal of `reflectors` (..., m, n), Householder vectors
/// below it, and their factors in `tau` (..., k).
SOLVENT_API void qr_reflectors(const Queue& queue, const ConstView& a, const View& reflectors,
                               const View& tau, const Options& options = {});
SOLVENT_API ReflectorsResult qr_reflectors(const Queue& queue, const ConstView& a,
                                           const Options& options = {});

/// The first c columns of Q, (..., m, c) with k <= c <= m, from qr_reflectors' results. The
/// allocating form gives c = k, or m with `full_matrices`.
SOLVENT_API void form_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
                        const View& q, const Options& options = {});
SOLVENT_API Array form_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
                         const Options& options = {});

/// op(Q) C or C op(Q), with the complete Q. Reads `side` and `transpose`.
SOLVENT_API void apply_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
                         const ConstView& c, const View& product, const Options& options = {});
SOLVENT_API Array apply_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
                          const ConstView& c, const Options& options = {});

/// Where lstsq writes; all but `x` are optional.
struct LstsqOutputs {
  View x{};                ///< (..., n, nrhs)
  View residuals{};        ///< (..., nrhs), real: |b - A x|^2 if rank = n < m, else NaN
  View rank{};             ///< (...), int32
  View singular_values{};  ///< (..., k), real, descending
};
struct LstsqResult {
  Array x, residuals, rank;
  std::optional<Array> singular_values;
};
/// The X of least norm among those that minimise |A X - B|, for B (..., m, nrhs) and any shape
/// and rank. Reads `rcond` and `atol`; the allocating form also `singular_values`.
SOLVENT_API void lstsq(const Queue& queue, const ConstView& a, const ConstView& b,
                       const LstsqOutputs& outputs, const Options& options = {});
SOLVENT_API LstsqResult lstsq(const Queue& queue, const ConstView& a, const ConstView& b,
                              const Options& options = {});

/// The pseudo-inverse (..., n, m). Reads `rcond` and `atol`.
SOLVENT_API void pinv(const Queue& queue, const ConstView& a, const View& inverse,
                      const Options& options = {});
SOLVENT_API Array pinv(const Queue& queue, const ConstView& a, const Options& options = {});

/// int32. Reads `rcond` and `atol`.
SOLVENT_API void matrix_rank(const Queue& queue, const ConstView& a, const View& rank,
                             const Options& options = {});
SOLVENT_API Array matrix_rank(const Queue& queue, const ConstView& a, const Options& options = {});

struct EighResult {
  Array eigenvalues, eigenvectors;
};
/// A = V diag(w) V^H for a Hermitian A, with w (..., n) real and ascending. The largest entry of
/// each column of V is real and positive. Reads `triangle`.
SOLVENT_API void eigh(const Queue& queue, const ConstView& a, const View& w, const View& v,
                      const Options& options = {});
SOLVENT_API EighResult eigh(const Queue& queue, const ConstView& a, const Options& options = {});

SOLVENT_API void eigvalsh(const Queue& queue, const ConstView& a, const View& w,
                          const Options& options = {});
SOLVENT_API Array eigvalsh(const Queue& queue, const ConstView& a, const Options& options = {});

struct SvdResult {
  Array u, s, vh;
};
/// A = U diag(s) Vh, with s (..., k) real and descending. The largest entry of each row of Vh is
/// real and positive. The outputs' shapes choose between reduced, U (..., m, k) and Vh (..., k, n),
/// and full, both square. The allocating form reads `full_matrices`.
SOLVENT_API void svd(const Queue& queue, const ConstView& a, const View& u, const View& s,
                     const View& vh, const Options& options = {});
SOLVENT_API SvdResult svd(const Queue& queue, const ConstView& a, const Options& options = {});

SOLVENT_API void svdvals(const Queue& queue, const ConstView& a, const View& s,
                         const Options& options = {});
SOLVENT_API Array svdvals(const Queue& queue, const ConstView& a, const Options& options = {});

}  // namespace solvent
