// Solvent's operations on a SYCL queue. Header-only, valid C++17, and built on solvent.h, which
// gives each operation's shapes and types. The products are in usm/products.hpp.
//
// Each takes the queue, its inputs, its outputs, the events that it comes after, and options. It
// does not wait, and returns the event of its work. The arrays' memory must live until that
// completes; the views and options need not.
//
// A call that is wrong throws solvent::Error and submits nothing. A later failure of the device or
// of a library goes to the queue's asynchronous handler. A matrix that fails gets NaN outputs, and
// its status in Options::status.
#pragma once

#include <sycl/sycl.hpp>

#include "solvent/error.hpp"
#include "solvent/solvent.h"
#include "solvent/usm/options.hpp"
#include "solvent/usm/products.hpp"
#include "solvent/usm/submit.hpp"
#include "solvent/usm/view.hpp"

// Not solvent::sycl, which would make `sycl::` ambiguous after `using namespace solvent`.
namespace solvent::usm {

/// A = L L^H, or U^H U. Reads `triangle`.
inline sycl::event cholesky(sycl::queue& queue, const ConstView& a, const View& factor,
                            const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_cholesky>(queue, __func__, {{"a", a}, {"factor", factor}}, after,
                                          options);
}

/// Solves A X = B from A's Cholesky factor. Reads `triangle`.
inline sycl::event cholesky_solve(sycl::queue& queue, const ConstView& factor, const ConstView& b,
                                  const View& x, const Events& after = {},
                                  const Options& options = {}) {
  return detail::submit<solvent_cholesky_solve>(
      queue, __func__, {{"factor", factor}, {"b", b}, {"x", x}}, after, options);
}

/// P A = L U. The pivots are int32 and count from 0.
inline sycl::event lu_factor(sycl::queue& queue, const ConstView& a, const View& lu,
                             const View& pivots, const Events& after = {},
                             const Options& options = {}) {
  return detail::submit<solvent_lu_factor>(
      queue, __func__, {{"a", a}, {"lu", lu}, {"pivots", pivots}}, after, options);
}

/// Solves op(A) X = B from lu_factor's results. Reads `transpose`.
inline sycl::event lu_solve(sycl::queue& queue, const ConstView& lu, const ConstView& pivots,
                            const ConstView& b, const View& x, const Events& after = {},
                            const Options& options = {}) {
  return detail::submit<solvent_lu_solve>(
      queue, __func__, {{"lu", lu}, {"pivots", pivots}, {"b", b}, {"x", x}}, after, options);
}

/// Solves A X = B.
inline sycl::event solve(sycl::queue& queue, const ConstView& a, const ConstView& b, const View& x,
                         const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_solve>(queue, __func__, {{"a", a}, {"b", b}, {"x", x}}, after,
                                       options);
}

/// Solves op(A) X = B for a triangular A. Reads `triangle`, `transpose` and `unit_diagonal`.
inline sycl::event solve_triangular(sycl::queue& queue, const ConstView& a, const ConstView& b,
                                    const View& x, const Events& after = {},
                                    const Options& options = {}) {
  return detail::submit<solvent_solve_triangular>(queue, __func__, {{"a", a}, {"b", b}, {"x", x}},
                                                  after, options);
}

inline sycl::event inv(sycl::queue& queue, const ConstView& a, const View& inverse,
                       const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_inv>(queue, __func__, {{"a", a}, {"inverse", inverse}}, after,
                                     options);
}

inline sycl::event det(sycl::queue& queue, const ConstView& a, const View& determinant,
                       const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_det>(queue, __func__, {{"a", a}, {"determinant", determinant}},
                                     after, options);
}

inline sycl::event slogdet(sycl::queue& queue, const ConstView& a, const View& sign,
                           const View& logabsdet, const Events& after = {},
                           const Options& options = {}) {
  return detail::submit<solvent_slogdet>(
      queue, __func__, {{"a", a}, {"sign", sign}, {"logabsdet", logabsdet}}, after, options);
}

/// A = Q R: reduced or complete, as the outputs' shapes say.
inline sycl::event qr(sycl::queue& queue, const ConstView& a, const View& q, const View& r,
                      const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_qr>(queue, __func__, {{"a", a}, {"q", q}, {"r", r}}, after,
                                    options);
}

/// A[:, permutation] = Q R, with column pivoting. `permutation` is int32 and counts from 0.
inline sycl::event qr_pivoted(sycl::queue& queue, const ConstView& a, const View& q, const View& r,
                              const View& permutation, const Events& after = {},
                              const Options& options = {}) {
  return detail::submit<solvent_qr_pivoted>(
      queue, __func__, {{"a", a}, {"q", q}, {"r", r}, {"permutation", permutation}}, after,
      options);
}

/// R alone.
inline sycl::event qr_r(sycl::queue& queue, const ConstView& a, const View& r,
                        const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_qr_r>(queue, __func__, {{"a", a}, {"r", r}}, after, options);
}

/// R and the Householder vectors, as LAPACK's geqrf leaves them.
inline sycl::event qr_reflectors(sycl::queue& queue, const ConstView& a, const View& reflectors,
                                 const View& tau, const Events& after = {},
                                 const Options& options = {}) {
  return detail::submit<solvent_qr_reflectors>(
      queue, __func__, {{"a", a}, {"reflectors", reflectors}, {"tau", tau}}, after, options);
}

/// As many columns of Q as `q` has, from qr_reflectors' results.
inline sycl::event form_q(sycl::queue& queue, const ConstView& reflectors, const ConstView& tau,
                          const View& q, const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_form_q>(
      queue, __func__, {{"reflectors", reflectors}, {"tau", tau}, {"q", q}}, after, options);
}

/// op(Q) C or C op(Q). Reads `side` and `transpose`.
inline sycl::event apply_q(sycl::queue& queue, const ConstView& reflectors, const ConstView& tau,
                           const ConstView& c, const View& product, const Events& after = {},
                           const Options& options = {}) {
  return detail::submit<solvent_apply_q>(
      queue, __func__, {{"reflectors", reflectors}, {"tau", tau}, {"c", c}, {"product", product}},
      after, options);
}

/// Where lstsq writes; all but `x` are optional.
struct LstsqOutputs {
  View x{}, residuals{}, rank{}, singular_values{};
};

/// The X of least norm among those that minimise |A X - B|. Reads `rcond` and `atol`.
inline sycl::event lstsq(sycl::queue& queue, const ConstView& a, const ConstView& b,
                         const LstsqOutputs& outputs, const Events& after = {},
                         const Options& options = {}) {
  return detail::submit<solvent_lstsq>(queue, __func__,
                                       {{"a", a},
                                        {"b", b},
                                        {"x", outputs.x},
                                        {"residuals", outputs.residuals},
                                        {"rank", outputs.rank},
                                        {"singular_values", outputs.singular_values}},
                                       after, options);
}

/// The pseudo-inverse. Reads `rcond` and `atol`.
inline sycl::event pinv(sycl::queue& queue, const ConstView& a, const View& inverse,
                        const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_pinv>(queue, __func__, {{"a", a}, {"inverse", inverse}}, after,
                                      options);
}

/// Reads `rcond` and `atol`.
inline sycl::event matrix_rank(sycl::queue& queue, const ConstView& a, const View& rank,
                               const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_matrix_rank>(queue, __func__, {{"a", a}, {"rank", rank}}, after,
                                             options);
}

/// A = V diag(w) V^H for a Hermitian A, with w ascending. Reads `triangle`.
inline sycl::event eigh(sycl::queue& queue, const ConstView& a, const View& w, const View& v,
                        const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_eigh>(queue, __func__, {{"a", a}, {"w", w}, {"v", v}}, after,
                                      options);
}

/// Reads `triangle`.
inline sycl::event eigvalsh(sycl::queue& queue, const ConstView& a, const View& w,
                            const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_eigvalsh>(queue, __func__, {{"a", a}, {"w", w}}, after, options);
}

/// A = U diag(s) Vh, with s descending: reduced or full, as the outputs' shapes say.
inline sycl::event svd(sycl::queue& queue, const ConstView& a, const View& u, const View& s,
                       const View& vh, const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_svd>(queue, __func__, {{"a", a}, {"u", u}, {"s", s}, {"vh", vh}},
                                     after, options);
}

inline sycl::event svdvals(sycl::queue& queue, const ConstView& a, const View& s,
                           const Events& after = {}, const Options& options = {}) {
  return detail::submit<solvent_svdvals>(queue, __func__, {{"a", a}, {"s", s}}, after, options);
}

}  // namespace solvent::usm
