// pinv and matrix_rank, from the SVD of whichever route was chosen.
#include "ops/request.hpp"
#include "ops/svd.hpp"

namespace solvent {
namespace ops {
namespace {

void count_rank(Steps& steps, const Problem& problem, const Matrices& s) {
  if (!is_empty(s)) steps.run(kernels::CountRank{block_of(s), {}, problem.rcond, problem.atol});
}

// The adjoint of the pseudo-inverse is U S^+ V^H, which takes the place of A.
void compose_pinv(Steps& steps, const Problem& problem) {
  const Matrices work = load_tall(steps, problem.inputs[0]);
  const Decomposition parts = decompose(steps, work, steps.scratch(work.rows, work.cols));
  count_rank(steps, problem, parts.s);
  steps.scale_columns(parts.u, reciprocals(steps, parts.s));
  if (steps.is_fused()) {
    steps.run(kernels::ShortProduct{block_of(parts.u), block_of(parts.v), block_of(work)});
  } else {
    steps.call(Routine::gemm, &Routines::gemm, Transpose::none, parts.for_v(true), parts.u, parts.v,
               work);
  }
  steps.store_solution(problem.m() < problem.n() ? work : work.transposed(), problem.outputs[0],
                       {.conjugate = true, .rescale = like_inverse});
}

void compose_matrix_rank(Steps& steps, const Problem& problem) {
  count_rank(steps, problem, decompose(steps, load_tall(steps, problem.inputs[0])).s);
  steps.store_ranks(problem.outputs[0]);
}

Request pinv_request(const Queue& queue, const ConstView& a, const Options& options) {
  Request request(queue, Operation::pinv, options);
  const Sizes sizes = request.matrices("a", a);
  request.read_tolerances();
  request.output("inverse", a.dtype(), {sizes.n, sizes.m});
  return request;
}

Request matrix_rank_request(const Queue& queue, const ConstView& a, const Options& options) {
  Request request(queue, Operation::matrix_rank, options);
  request.matrices("a", a);
  request.read_tolerances();
  request.output("rank", DType::int32, {});
  return request;
}

}  // namespace

const Method pinv_method{.compose = compose_pinv,
                         .routines = set_of(Routine::gesvd, Routine::gemm),
                         .copies = 3,
                         .normwise = true,
                         .built_on = Operation::svd};
const Method matrix_rank_method{.compose = compose_matrix_rank,
                                .routines = set_of(Routine::gesvd),
                                .copies = 1,
                                .normwise = true,
                                .built_on = Operation::svdvals};

}  // namespace ops

void pinv(const Queue& queue, const ConstView& a, const View& inverse, const Options& options) {
  ops::pinv_request(queue, a, options).run({&inverse});
}

Array pinv(const Queue& queue, const ConstView& a, const Options& options) {
  return ops::pinv_request(queue, a, options).run_allocating()[0];
}

void matrix_rank(const Queue& queue, const ConstView& a, const View& rank, const Options& options) {
  ops::matrix_rank_request(queue, a, options).run({&rank});
}

Array matrix_rank(const Queue& queue, const ConstView& a, const Options& options) {
  return ops::matrix_rank_request(queue, a, options).run_allocating()[0];
}

}  // namespace solvent
