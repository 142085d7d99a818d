#include <pthread.h>
#include <string.h>

#include "support.h"

static void queues(void) {
  solvent_queue* made = queue;
  const char* name;
  void* pointer;
  REFUSED(solvent_queue_create("abacus", &made), "solvent_queue_create: unknown device 'abacus'");
  CHECK(made == NULL);
  FAILS(solvent_queue_create("cuda:999", &made), SOLVENT_UNAVAILABLE, "solvent_queue_create");
  REFUSED(solvent_queue_create(NULL, &made), "device is null");
  REFUSED(solvent_queue_create("cpu", NULL), "queue is null");
  REFUSED(solvent_queue_wrap("auto", NULL, &made), "unknown device 'auto'");
  REFUSED(solvent_queue_wrap(NULL, NULL, &made), "device is null");
  REFUSED(solvent_queue_wrap("cpu", NULL, NULL), "queue is null");
  REFUSED(solvent_queue_device(NULL, &name), "queue is null");
  REFUSED(solvent_queue_device(queue, NULL), "device is null");
  REFUSED(solvent_queue_native_stream(NULL, &pointer), "queue is null");
  REFUSED(solvent_queue_native_stream(queue, NULL), "native_stream is null");
  REFUSED(solvent_queue_wait(NULL), "queue is null");
  REFUSED(solvent_queue_follow(NULL, queue), "queue is null");
  REFUSED(solvent_queue_follow(queue, NULL), "earlier is null");
  REFUSED(solvent_allocate(NULL, 8, &pointer), "queue is null");
  REFUSED(solvent_allocate(queue, 8, NULL), "memory is null");
  REFUSED(solvent_release(NULL, NULL), "queue is null");
  REFUSED(solvent_upload(queue, NULL, &pointer, 8), "solvent_upload: to is null");
  REFUSED(solvent_download(queue, &pointer, NULL, 8), "solvent_download: from is null");
  REFUSED(solvent_copy(NULL, NULL, NULL, 0), "solvent_copy: queue is null");
}

static void descriptors(void) {
  const solvent_array *a = MATRIX(2, 2, 4, 2, 2, 5), *x = MATRIX(2, 2, 1, 2, 3, 4);
  REFUSED(solvent_inv(NULL, a, x, NULL), "solvent_inv: queue is null");
  REFUSED(solvent_inv(queue, NULL, x, NULL), "solvent_inv: a is null");
  REFUSED(solvent_inv(queue, a, NULL, NULL), "solvent_inv: inverse is null");
  REFUSED(solvent_lstsq(queue, a, a, NULL, NULL, NULL, NULL, NULL), "x is null");
  REFUSED(solvent_inv(queue, RESULT(2, 3), x, NULL), "solvent_inv: a must be square");
  REFUSED(solvent_inv(queue, a, RESULT(3, 3), NULL), "must have shape (2, 2)");

  const struct {
    solvent_array array;
    const char* words;
  } cases[] = {{{a->data, 0, SHAPE(2, 2), NULL}, "a->dtype is 0"},
               {{a->data, 1000, SHAPE(2, 2), NULL}, "a->dtype is 1000"},
               {{a->data, SOLVENT_INT32, SHAPE(2, 2), NULL}, "a is int32"},
               {{a->data, SOLVENT_INT64, SHAPE(2, 2), NULL}, "a is int64"},
               {{a->data, SOLVENT_FLOAT16, SHAPE(2, 2), NULL}, "a is float16"},
               {{a->data, SOLVENT_BFLOAT16 + 1, SHAPE(2, 2), NULL}, "a->dtype is 9"},
               {{a->data, SOLVENT_FLOAT64, -1, a->shape, NULL}, "a->ndim is -1"},
               {{a->data, SOLVENT_FLOAT64, 17, a->shape, NULL}, "a->ndim is 17"},
               {{a->data, SOLVENT_FLOAT64, 2, NULL, NULL}, "a->shape is null"},
               {{a->data, SOLVENT_FLOAT64, SHAPE(-2, 2), NULL}, "a: the shape (-2, 2)"},
               {{a->data, SOLVENT_FLOAT64, SHAPE(INT64_MAX, 2, 2), NULL}, "more than 2^63"},
               {{NULL, SOLVENT_FLOAT64, SHAPE(2, 2), NULL}, "data is null"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    REFUSED(solvent_inv(queue, &cases[i].array, x, NULL), cases[i].words);
  }
  HOLDS(x, 1, 2, 3, 4);
}

/* No operation takes indices or half types, in any place. */
static void types_of_products(int32_t dtype, const char* name) {
  const solvent_array *m = output(dtype, SHAPE(2, 2)), *v = output(dtype, SHAPE(2));
  const solvent_array *s = output(dtype, SCALAR), *a = MATRIX(2, 2, 4, 2, 2, 5), *x = RESULT(2, 2);
  int32_t waits;
#define WRONG(operation, ...) REFUSED(solvent_##operation(queue, __VA_ARGS__, NULL), name)
  WRONG(cholesky, m, m);
  WRONG(cholesky_solve, m, m, m);
  WRONG(lu_factor, m, m, v);
  WRONG(lu_solve, m, v, m, m);
  WRONG(solve, m, m, m);
  WRONG(solve_triangular, m, m, m);
  WRONG(inv, m, m);
  WRONG(det, m, s);
  WRONG(slogdet, m, s, s);
  WRONG(qr, m, m, m);
  WRONG(qr_pivoted, m, m, m, v);
  WRONG(qr_r, m, m);
  WRONG(qr_reflectors, m, m, v);
  WRONG(form_q, m, v, m);
  WRONG(apply_q, m, v, m, m);
  WRONG(lstsq, m, m, m, NULL, NULL, NULL);
  WRONG(pinv, m, m);
  WRONG(matrix_rank, m, s);
  WRONG(eigh, m, v, m);
  WRONG(eigvalsh, m, v);
  WRONG(svd, m, m, v, m);
  WRONG(svdvals, m, v);

  WRONG(solve, a, m, x);
  WRONG(inv, a, m);
  WRONG(lu_factor, a, x, v);
  WRONG(lu_solve, a, v, a, x);
  WRONG(matrix_rank, a, s);
  WRONG(lstsq, a, a, x, NULL, s, NULL);
  REFUSED(solvent_inv(queue, a, x, OPTIONS(.status = s)), name);
  REFUSED(solvent_route_waits(queue, "inv", dtype, "vendor", &waits), name);
  REFUSED(solvent_route_waits(queue, "spmm", dtype, "vendor", &waits), name);
}

static void options(void) {
  const solvent_array *a = MATRIX(2, 2, 4, 2, 2, 5), *x = RESULT(2, 2);
  char route[8];
  const struct {
    solvent_options* options;
    const char* words;
  } cases[] = {{OPTIONS(.triangle = 2), "triangle must be"},
               {OPTIONS(.transpose = -1), "transpose must be"},
               {OPTIONS(.side = 2), "side must be"},
               {OPTIONS(.atol = -1), "atol must be"},
               {OPTIONS(.rcond = &(double){-1}), "rcond must be"},
               {OPTIONS(.status = x), "status is float64"},
               {OPTIONS(.status = &(solvent_array){0}), "options->status->dtype is 0"},
               {OPTIONS(.route = "scenic"), "scenic"},
               {OPTIONS(.route_taken = route), "route_taken_capacity is 0"},
               {OPTIONS(.workspace_bytes = 8), "workspace is null"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    REFUSED(solvent_pinv(queue, a, x, cases[i].options), cases[i].words);
  }
}

static void status_texts(void) {
  char text[64];
  OK(solvent_describe_status("cholesky", INT32_MAX, text, sizeof text));
  CHECK(strcmp(text, "not positive definite at pivot 2147483647") == 0);
  OK(solvent_describe_status("solve", 2, text, sizeof text));
  CHECK(strcmp(text, "singular at pivot 2") == 0);
  OK(solvent_describe_status("svd", SOLVENT_STATUS_NOT_CONVERGED, text, 4));
  CHECK(strcmp(text, "not") == 0 && strcmp(text + 4, "ular at pivot 2") == 0);
  REFUSED(solvent_describe_status("gesvd", 0, text, sizeof text), "unknown operation 'gesvd'");
  REFUSED(solvent_describe_status("spmm", 0, text, sizeof text), "spmm cannot fail");
  REFUSED(solvent_describe_status(NULL, 0, text, sizeof text), "operation is null");
  REFUSED(solvent_describe_status("svd", 0, NULL, sizeof text), "text is null");
  REFUSED(solvent_describe_status("svd", 0, text, 0), "capacity is 0");
}

static void* fail_on_another_thread(void* unused) {
  CHECK(strcmp(solvent_last_error(), "") == 0);
  REFUSED(solvent_queue_create(NULL, NULL), "solvent_queue_create");
  return unused;
}

static void messages(void) {
  pthread_t thread;
  REFUSED(solvent_queue_wait(NULL), "queue is null");
  CHECK(pthread_create(&thread, NULL, fail_on_another_thread, NULL) == 0 &&
        pthread_join(thread, NULL) == 0);
  OK(solvent_queue_wait(queue));
  CHECK(strcmp(solvent_last_error(), "solvent_queue_wait: queue is null") == 0);

  static char long_name[10000];
  solvent_queue* made;
  memset(long_name, 'x', sizeof long_name - 1);
  REFUSED(solvent_queue_create(long_name, &made), "unknown device 'xxx");
}

void test_errors(void) {
  queues();
  descriptors();
  types_of_products(SOLVENT_INT64, "int64");
  types_of_products(SOLVENT_FLOAT16, "float16");
  types_of_products(SOLVENT_BFLOAT16, "bfloat16");
  options();
  status_texts();
  messages();
}
