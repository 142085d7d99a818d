// As LAPACK's sygv: with B = L L^H, the eigenvalues are those of C = L^-1 A L^-H, and V = L^-H Y
// for C's vectors Y.
#include "core/combine.hpp"
#include "ops/function_steps.hpp"
#include "ops/functions.hpp"
#include "ops/request.hpp"

namespace solvent {
namespace ops {
namespace {

/// X := op(T)^-1 X.
void substitute(Steps& steps, Triangle triangle, Transpose transpose, const Matrices& t,
                const Matrices& x) {
  perform(steps, {.operation = Operation::solve_triangular,
                  .inputs = {t, x},
                  .outputs = {x},
                  .triangle = triangle,
                  .transpose = transpose});
}

/// Where B is ill-conditioned, the errors of C's two triangles cancel only in their mean.
Matrices hermitian_part(Steps& steps, const Matrices& c) {
  const Matrices mean = steps.scratch(c.rows, c.cols);
  steps.copy(c.transposed(), mean, {.conjugate = true});
  core::combine(steps.context(), {.from = c, .to = mean, .alpha = 0.5, .beta = 0.5});
  return mean;
}

// B is what divides, so the records know it as their A, whose scale has an exact root. A follows it
// as a solve's right-hand sides do: scaled by its own norm, it would lose the small entries that a
// graded B makes large again. The masks keep a failed step's NaN from changing the next's status.
void compose_eigh_generalized(Steps& steps, const Problem& problem) {
  const std::int64_t n = problem.n();
  if (n == 0) return;
  const Matrices factor = steps.scratch(n, n), c = steps.scratch(n, n);
  const Matrices w = steps.scratch(real_of(c.dtype), n, 1);
  steps.load_hermitian(Survey::scale_of_a, problem.triangle, problem.inputs[1], factor);
  steps.load_hermitian(Survey::scale_of_b, problem.triangle, problem.inputs[0], c);
  steps.condition();
  mirror_lower(steps, c);

  perform(steps, {Operation::cholesky, {factor}, {factor}});
  steps.mask(factor);
  substitute(steps, Triangle::lower, Transpose::none, factor, c);
  // X L^-H is the transpose of conj(L)^-1 X^T.
  substitute(steps, Triangle::upper, Transpose::adjoint, factor.transposed(), c.transposed());
  const Matrices hermitian = hermitian_part(steps, c);

  const Matrices& v = problem.outputs[1];
  perform(steps, v.present ? Problem{Operation::eigh, {hermitian}, {w, c}}
                           : Problem{Operation::eigvalsh, {hermitian}, {w}});
  steps.fail_overflow(w, like_solution);
  if (v.present) {
    constexpr Rescale like_inverse_root{.halves_of_a = 1};
    steps.mask(c);
    substitute(steps, Triangle::lower, Transpose::adjoint, factor, c);
    steps.run(kernels::Signs{block_of(c), {}});
    steps.fail_overflow(c, like_inverse_root);
    steps.store(c, v, {.rescale = like_inverse_root});
  }
  steps.store(w, problem.outputs[0], {.rescale = like_solution});
}

constexpr core::MatrixFunctionCall with_vectors{MatrixFunction::eigh_generalized};
constexpr core::MatrixFunctionCall values_alone{MatrixFunction::eigvalsh_generalized};

Request pencil_request(const Queue& queue, const core::MatrixFunctionCall& function,
                       const ConstView& a, const ConstView& b, const Options& options) {
  Request request(queue, function, options);
  const std::int64_t n = request.square_matrices("a", a);
  request.expect_fit(request.square_matrices("b", b) == n, n, "rows");
  request.output("w", real_of(a.dtype()), {n});
  if (function.which == with_vectors.which) request.output("v", a.dtype(), {n, n});
  return request;
}

}  // namespace

const Method eigh_generalized_method{
    .compose = compose_eigh_generalized,
    .routines = set_of(Routine::potrf, Routine::trsm, Routine::syevd),
    .copies = 5,
    .degree = 1};

}  // namespace ops

void eigh_generalized(const Queue& queue, const ConstView& a, const ConstView& b, const View& w,
                      const View& v, const Options& options) {
  ops::pencil_request(queue, ops::with_vectors, a, b, options).run({&w, &v});
}

EighResult eigh_generalized(const Queue& queue, const ConstView& a, const ConstView& b,
                            const Options& options) {
  const auto results =
      ops::pencil_request(queue, ops::with_vectors, a, b, options).run_allocating();
  return {results[0], results[1]};
}

void eigvalsh_generalized(const Queue& queue, const ConstView& a, const ConstView& b, const View& w,
                          const Options& options) {
  ops::pencil_request(queue, ops::values_alone, a, b, options).run({&w});
}

Array eigvalsh_generalized(const Queue& queue, const ConstView& a, const ConstView& b,
                           const Options& options) {
  return ops::pencil_request(queue, ops::values_alone, a, b, options).run_allocating()[0];
}

}  // namespace solvent
