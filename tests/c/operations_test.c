/* Every operation against a known answer, and every option that it reads by one that it changes. */
#include <math.h>

#include "support.h"

static void cholesky(void) {
  const solvent_options* upper = OPTIONS(.triangle = SOLVENT_UPPER);
  const solvent_array *l = RESULT(2, 2), *u = RESULT(2, 2), *x = RESULT(2, 1), *y = RESULT(2, 1);
  OK(solvent_cholesky(queue, MATRIX(2, 2, 4, NAN, 2, 5), l, NULL));
  HOLDS(l, 2, 0, 1, 2);
  OK(solvent_cholesky(queue, MATRIX(2, 2, 4, 2, NAN, 5), u, upper));
  HOLDS(u, 2, 1, 0, 2);
  OK(solvent_cholesky_solve(queue, l, MATRIX(2, 1, 8, 12), x, NULL));
  HOLDS(x, 1, 2);
  OK(solvent_cholesky_solve(queue, u, MATRIX(2, 1, 8, 12), y, upper));
  HOLDS(y, 1, 2);
}

static void elimination(void) {
  const solvent_array *a = MATRIX(2, 2, 1, 2, 4, 2), *lu = RESULT(2, 2), *x = RESULT(2, 1);
  const solvent_array* pivots = output(SOLVENT_INT32, SHAPE(2));
  OK(solvent_lu_factor(queue, a, lu, pivots, NULL));
  HOLDS(lu, 4, 2, 0.25, 1.5);
  HOLDS(pivots, 1, 1);
  OK(solvent_lu_solve(queue, lu, pivots, MATRIX(2, 1, 9, 6), x,
                      OPTIONS(.transpose = SOLVENT_TRANSPOSE)));
  HOLDS(x, 1, 2);
  OK(solvent_solve(queue, a, MATRIX(2, 1, 1, 10), x, NULL));
  HOLDS(x, 3, -1);
  OK(solvent_solve_triangular(queue, a, MATRIX(2, 1, 5, 4), x, OPTIONS(.triangle = SOLVENT_UPPER)));
  HOLDS(x, 1, 2);
  OK(solvent_solve_triangular(queue, a, MATRIX(2, 1, -1, -1), x,
                              OPTIONS(.transpose = SOLVENT_TRANSPOSE, .unit_diagonal = 1)));
  HOLDS(x, 3, -1);

  const solvent_array* inverse = RESULT(2, 2);
  OK(solvent_inv(queue, a, inverse, NULL));
  HOLDS(inverse, -1. / 3, 1. / 3, 2. / 3, -1. / 6);
  const solvent_array* first = output(SOLVENT_FLOAT64, SCALAR);
  const solvent_array* second = output(SOLVENT_FLOAT64, SCALAR);
  OK(solvent_det(queue, a, first, NULL));
  HOLDS(first, -6);
  OK(solvent_slogdet(queue, a, first, second, NULL));
  HOLDS(first, -1);
  HOLDS(second, log(6));
}

static void qr(void) {
  const solvent_array *a = MATRIX(2, 2, 3, 1, 4, 2), *q = RESULT(2, 2), *r = RESULT(2, 2);
  OK(solvent_qr(queue, a, q, r, NULL));
  HOLDS(q, -0.6, -0.8, -0.8, 0.6);
  HOLDS(r, -5, -2.2, 0, 0.4);
  const solvent_array* permutation = output(SOLVENT_INT32, SHAPE(2));
  OK(solvent_qr_pivoted(queue, MATRIX(2, 2, 1, 3, 2, 4), q, r, permutation, NULL));
  HOLDS(q, -0.6, -0.8, -0.8, 0.6);
  HOLDS(r, -5, -2.2, 0, 0.4);
  HOLDS(permutation, 1, 0);

  const solvent_array *result = RESULT(2, 2), *reflectors = RESULT(2, 2), *tau = RESULT(2);
  OK(solvent_qr_r(queue, a, result, NULL));
  HOLDS(result, -5, -2.2, 0, 0.4);
  OK(solvent_qr_reflectors(queue, a, reflectors, tau, NULL));
  HOLDS(reflectors, -5, -2.2, 0.5, 0.4);
  HOLDS(tau, 1.6, 0);
  OK(solvent_form_q(queue, reflectors, tau, result, NULL));
  HOLDS(result, -0.6, -0.8, -0.8, 0.6);
  const solvent_array* c = MATRIX(2, 2, 1, 2, 4, 2);
  OK(solvent_apply_q(queue, reflectors, tau, c, result, NULL));
  HOLDS(result, -3.8, -2.8, 1.6, -0.4);
  OK(solvent_apply_q(queue, reflectors, tau, c, result, OPTIONS(.side = SOLVENT_RIGHT)));
  HOLDS(result, -2.2, 0.4, -4, -2);
}

static void least_squares(void) {
  const solvent_array *a = MATRIX(3, 2, 1, 0, 0, 2, 0, 0), *b = MATRIX(3, 1, 1, 4, 3);
  const solvent_array *x = RESULT(2, 1), *residuals = RESULT(1), *s = RESULT(2);
  const solvent_array *rank = output(SOLVENT_INT32, SCALAR), *inverse = RESULT(2, 3);
  OK(solvent_lstsq(queue, a, b, x, residuals, rank, s, NULL));
  HOLDS(x, 1, 2);
  HOLDS(residuals, 9);
  HOLDS(rank, 2);
  HOLDS(s, 2, 1);
  OK(solvent_lstsq(queue, a, b, x, NULL, NULL, NULL, OPTIONS(.rcond = &(double){0.6})));
  HOLDS(x, 0, 2);
  OK(solvent_pinv(queue, a, inverse, NULL));
  HOLDS(inverse, 1, 0, 0, 0, 0.5, 0);
  OK(solvent_matrix_rank(queue, a, rank, OPTIONS(.atol = 1.5)));
  HOLDS(rank, 1);

  /* An rcond of 0 is not the default. */
  const solvent_array* graded = MATRIX(3, 2, 1, 0, 0, 1e-17, 0, 0);
  OK(solvent_matrix_rank(queue, graded, rank, OPTIONS(.rcond = &(double){0})));
  HOLDS(rank, 2);
  OK(solvent_matrix_rank(queue, graded, rank, OPTIONS(.rcond = NULL)));
  HOLDS(rank, 1);
}

static void spectra(void) {
  const solvent_array *values = RESULT(2), *v = RESULT(2, 2), *u = RESULT(3, 2);
  OK(solvent_eigh(queue, MATRIX(2, 2, 5, NAN, 2, 2), values, v, NULL));
  HOLDS(values, 1, 6);
  HOLDS(v, -1 / sqrt(5), 2 / sqrt(5), 2 / sqrt(5), 1 / sqrt(5));
  OK(solvent_eigvalsh(queue, MATRIX(2, 2, 3, 1, NAN, 3), values,
                      OPTIONS(.triangle = SOLVENT_UPPER)));
  HOLDS(values, 2, 4);
  OK(solvent_svd(queue, MATRIX(3, 2, 0, 2, -1, 0, 0, 0), u, values, v, NULL));
  HOLDS(u, 1, 0, 0, -1, 0, 0);
  HOLDS(values, 2, 1);
  HOLDS(v, 0, 1, 1, 0);
  OK(solvent_svdvals(queue, MATRIX(3, 2, 3, 0, 0, -7, 4, 0), values, NULL));
  HOLDS(values, 7, 5);
}

static void other_types(void) {
  const solvent_array* x = input(SOLVENT_FLOAT32, SHAPE(1, 1), VALUES(3));
  OK(solvent_solve_triangular(queue, input(SOLVENT_FLOAT32, SHAPE(1, 1), VALUES(2)), x, x, NULL));
  HOLDS(x, 1.5);
  for (int32_t dtype = SOLVENT_COMPLEX64; dtype <= SOLVENT_COMPLEX128; ++dtype) {
    const solvent_array* a = input(dtype, SHAPE(1, 1), VALUES(0, 2));
    const solvent_array* b = input(dtype, SHAPE(1, 1), VALUES(4, 0));
    x = output(dtype, SHAPE(1, 1));
    OK(solvent_solve_triangular(queue, a, b, x, OPTIONS(.transpose = SOLVENT_TRANSPOSE)));
    HOLDS(x, 0, -2);
    OK(solvent_solve_triangular(queue, a, b, x, OPTIONS(.transpose = SOLVENT_ADJOINT)));
    HOLDS(x, 0, 2);
  }
}

static void strides(void) {
  /* Column-major with padding, and one matrix for the whole batch; the batch of X runs backwards.
   */
  const solvent_array a = {MATRIX(2, 3, 1, 4, NAN, 2, 2, NAN)->data, SOLVENT_FLOAT64,
                           SHAPE(2, 2, 2), (int64_t[]){0, 1, 3}};
  const solvent_array* b = input(SOLVENT_FLOAT64, SHAPE(2, 2, 1), VALUES(5, 8, 1, 10));
  const solvent_array* memory = RESULT(4);
  const solvent_array x = {(double*)memory->data + 2, SOLVENT_FLOAT64, SHAPE(2, 2, 1),
                           (int64_t[]){-2, 1, 1}};
  OK(solvent_solve(queue, &a, b, &x, NULL));
  HOLDS(memory, 3, -1, 1, 2);

  const solvent_array empty = {NULL, SOLVENT_FLOAT64, SHAPE(0, 2, 2), NULL};
  OK(solvent_inv(queue, &empty, &empty, NULL));
}

static void statuses(void) {
  const solvent_array* a =
      input(SOLVENT_FLOAT64, SHAPE(3, 2, 2), VALUES(1, 2, 2, 1, 4, 2, 2, 5, INFINITY, 0, 0, 1));
  const solvent_array *l = RESULT(3, 2, 2), *status = output(SOLVENT_INT32, SHAPE(3));
  OK(solvent_cholesky(queue, a, l, OPTIONS(.status = status)));
  HOLDS(status, 2, SOLVENT_STATUS_OK, SOLVENT_STATUS_NOT_FINITE);
  HOLDS(l, NAN, NAN, NAN, NAN, 2, 0, 1, 2, NAN, NAN, NAN, NAN);
}

void test_operations(void) {
  cholesky();
  elimination();
  qr();
  least_squares();
  spectra();
  other_types();
  strides();
  statuses();
}
