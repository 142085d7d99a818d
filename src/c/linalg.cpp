// The C API's operations: each is the C++ form that takes output views.
#include "solvent/linalg.hpp"

#include "c/forward.hpp"

using namespace solvent;
using namespace solvent::c;

solvent_result solvent_cholesky(solvent_queue* queue, const solvent_array* a,
                                const solvent_array* factor, const solvent_options* options) {
  return FORWARD(cholesky, VIEW(a), VIEW(factor));
}

solvent_result solvent_cholesky_solve(solvent_queue* queue, const solvent_array* factor,
                                      const solvent_array* b, const solvent_array* x,
                                      const solvent_options* options) {
  return FORWARD(cholesky_solve, VIEW(factor), VIEW(b), VIEW(x));
}

solvent_result solvent_lu_factor(solvent_queue* queue, const solvent_array* a,
                                 const solvent_array* lu, const solvent_array* pivots,
                                 const solvent_options* options) {
  return FORWARD(lu_factor, VIEW(a), VIEW(lu), VIEW(pivots));
}

solvent_result solvent_lu_solve(solvent_queue* queue, const solvent_array* lu,
                                const solvent_array* pivots, const solvent_array* b,
                                const solvent_array* x, const solvent_options* options) {
  return FORWARD(lu_solve, VIEW(lu), VIEW(pivots), VIEW(b), VIEW(x));
}

solvent_result solvent_solve(solvent_queue* queue, const solvent_array* a, const solvent_array* b,
                             const solvent_array* x, const solvent_options* options) {
  return FORWARD(solve, VIEW(a), VIEW(b), VIEW(x));
}

solvent_result solvent_solve_triangular(solvent_queue* queue, const solvent_array* a,
                                        const solvent_array* b, const solvent_array* x,
                                        const solvent_options* options) {
  return FORWARD(solve_triangular, VIEW(a), VIEW(b), VIEW(x));
}

solvent_result solvent_inv(solvent_queue* queue, const solvent_array* a,
                           const solvent_array* inverse, const solvent_options* options) {
  return FORWARD(inv, VIEW(a), VIEW(inverse));
}

solvent_result solvent_det(solvent_queue* queue, const solvent_array* a,
                           const solvent_array* determinant, const solvent_options* options) {
  return FORWARD(det, VIEW(a), VIEW(determinant));
}

solvent_result solvent_slogdet(solvent_queue* queue, const solvent_array* a,
                               const solvent_array* sign, const solvent_array* logabsdet,
                               const solvent_options* options) {
  return FORWARD(slogdet, VIEW(a), VIEW(sign), VIEW(logabsdet));
}

solvent_result solvent_qr(solvent_queue* queue, const solvent_array* a, const solvent_array* q,
                          const solvent_array* r, const solvent_options* options) {
  return FORWARD(qr, VIEW(a), VIEW(q), VIEW(r));
}

solvent_result solvent_qr_pivoted(solvent_queue* queue, const solvent_array* a,
                                  const solvent_array* q, const solvent_array* r,
                                  const solvent_array* permutation,
                                  const solvent_options* options) {
  return FORWARD(qr_pivoted, VIEW(a), VIEW(q), VIEW(r), VIEW(permutation));
}

solvent_result solvent_qr_r(solvent_queue* queue, const solvent_array* a, const solvent_array* r,
                            const solvent_options* options) {
  return FORWARD(qr_r, VIEW(a), VIEW(r));
}

solvent_result solvent_qr_reflectors(solvent_queue* queue, const solvent_array* a,
                                     const solvent_array* reflectors, const solvent_array* tau,
                                     const solvent_options* options) {
  return FORWARD(qr_reflectors, VIEW(a), VIEW(reflectors), VIEW(tau));
}

solvent_result solvent_form_q(solvent_queue* queue, const solvent_array* reflectors,
                              const solvent_array* tau, const solvent_array* q,
                              const solvent_options* options) {
  return FORWARD(form_q, VIEW(reflectors), VIEW(tau), VIEW(q));
}

solvent_result solvent_apply_q(solvent_queue* queue, const solvent_array* reflectors,
                               const solvent_array* tau, const solvent_array* c,
                               const solvent_array* product, const solvent_options* options) {
  return FORWARD(apply_q, VIEW(reflectors), VIEW(tau), VIEW(c), VIEW(product));
}

solvent_result solvent_lstsq(solvent_queue* queue, const solvent_array* a, const solvent_array* b,
                             const solvent_array* x, const solvent_array* residuals,
                             const solvent_array* rank, const solvent_array* singular_values,
                             const solvent_options* options) {
  return FORWARD(
      lstsq, VIEW(a), VIEW(b),
      {VIEW(x), OPTIONAL_VIEW(residuals), OPTIONAL_VIEW(rank), OPTIONAL_VIEW(singular_values)});
}

solvent_result solvent_pinv(solvent_queue* queue, const solvent_array* a,
                            const solvent_array* inverse, const solvent_options* options) {
  return FORWARD(pinv, VIEW(a), VIEW(inverse));
}

solvent_result solvent_matrix_rank(solvent_queue* queue, const solvent_array* a,
                                   const solvent_array* rank, const solvent_options* options) {
  return FORWARD(matrix_rank, VIEW(a), VIEW(rank));
}

solvent_result solvent_eigh(solvent_queue* queue, const solvent_array* a, const solvent_array* w,
                            const solvent_array* v, const solvent_options* options) {
  return FORWARD(eigh, VIEW(a), VIEW(w), VIEW(v));
}

solvent_result solvent_eigvalsh(solvent_queue* queue, const solvent_array* a,
                                const solvent_array* w, const solvent_options* options) {
  return FORWARD(eigvalsh, VIEW(a), VIEW(w));
}

solvent_result solvent_svd(solvent_queue* queue, const solvent_array* a, const solvent_array* u,
                           const solvent_array* s, const solvent_array* vh,
                           const solvent_options* options) {
  return FORWARD(svd, VIEW(a), VIEW(u), VIEW(s), VIEW(vh));
}

solvent_result solvent_svdvals(solvent_queue* queue, const solvent_array* a, const solvent_array* s,
                               const solvent_options* options) {
  return FORWARD(svdvals, VIEW(a), VIEW(s));
}
