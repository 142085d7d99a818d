#include "ops/svd.hpp"

#include "ops/request.hpp"

namespace solvent {
namespace ops {

Matrices load_copy(Steps& steps, const Matrices& a) {
  const Matrices work = steps.scratch(a.rows, a.cols);
  steps.load(Survey::scale_of_a, a, work);
  steps.condition();
  return work;
}

bool needs_turning(const Steps& steps, const Matrices& a) {
  return a.rows < a.cols && (a.rows == 0 || !steps.gesvd_takes_wide());
}

Matrices load_tall(Steps& steps, const Matrices& a) {
  return load_copy(steps, a.rows < a.cols ? a.transposed() : a);
}

Decomposition decompose(Steps& steps, const Matrices& work, const Matrices& u, const Matrices& v) {
  const std::int64_t k = std::min(work.rows, work.cols);
  Decomposition result{u, steps.scratch(real_of(work.dtype), k, 1),
                       u.present && !v.present ? steps.scratch(k, k) : v, true};
  if (k == 0) {
    steps.fill(u, Outside::identity);
    return result;
  }
  const Matrices info = steps.scratch(DType::int32, 1, 1);
  const Problem own = u.present ? Problem{Operation::svd, {work}, {u, result.s, result.v}, info}
                                : Problem{Operation::svdvals, {work}, {result.s}, info};
  if (steps.has_fused(own)) {
    steps.run_fused(own);
  } else {
    result.v_is_adjoint =
        steps.call(Routine::gesvd, &Routines::gesvd, work, result.s, u, result.v, info);
  }
  steps.judge(Expect::converged, result.s, info);
  return result;
}

Matrices reciprocals(Steps& steps, const Matrices& s) {
  const Matrices result = steps.scratch(s.rows, 1);
  steps.run(kernels::Reciprocals{block_of(s), block_of(result)});
  return result;
}

namespace {

// A wide A is the transpose of A^T = Vh^T S U^T, so the outputs change places.
void compose_svd(Steps& steps, const Problem& problem) {
  const Matrices &a = problem.inputs[0], &u = problem.outputs[0], &vh = problem.outputs[2];
  const bool turned = needs_turning(steps, a);
  const Matrices left = turned ? vh.transposed() : u, right = turned ? u.transposed() : vh;

  const Matrices work = steps.scratch(left.rows, right.cols);
  steps.load(Survey::scale_of_a, turned ? a.transposed() : a, work);
  steps.leave_scaling_to_gesvd(work);
  steps.condition();
  const Decomposition parts =
      decompose(steps, work, steps.work_for(left), steps.scratch(right.rows, right.cols));
  steps.store(parts.u, left);
  steps.store(parts.s, problem.outputs[1], {.rescale = like_a});
  steps.store(parts.v_is_adjoint ? parts.v : parts.v.transposed(), right,
              {.conjugate = !parts.v_is_adjoint});

  const Matrices turns = steps.scratch(parts.s.rows, 1);
  steps.run(kernels::Signs{block_of(vh.transposed()), block_of(turns)});
  steps.scale_columns(u.corner(u.rows, turns.rows), turns);
}

void compose_svdvals(Steps& steps, const Problem& problem) {
  const Matrices s = decompose(steps, load_tall(steps, problem.inputs[0])).s;
  steps.store(s, problem.outputs[0], {.rescale = like_a});
}

/// `u` and `vh` are the caller's outputs, if there are any.
Request svd_request(const Queue& queue, const ConstView& a, const View* u, const View* vh,
                    const Options& options) {
  Request request(queue, Operation::svd, options);
  const auto [m, n, k] = request.matrices("a", a);
  bool full = options.full_matrices;
  if (u != nullptr) full = m > n ? size_from_end(*u, 1) == m : size_from_end(*vh, 2) == n;
  request.output("u", a.dtype(), {m, full ? m : k});
  request.output("s", real_of(a.dtype()), {k});
  request.output("vh", a.dtype(), {full ? n : k, n});
  return request;
}

Request svdvals_request(const Queue& queue, const ConstView& a, const Options& options) {
  Request request(queue, Operation::svdvals, options);
  request.output("s", real_of(a.dtype()), {request.matrices("a", a).k});
  return request;
}

}  // namespace

const Method svd_method{
    .compose = compose_svd, .routines = set_of(Routine::gesvd), .copies = 3, .normwise = true};
const Method svdvals_method{
    .compose = compose_svdvals, .routines = set_of(Routine::gesvd), .copies = 1, .normwise = true};

}  // namespace ops

void svd(const Queue& queue, const ConstView& a, const View& u, const View& s, const View& vh,
         const Options& options) {
  ops::svd_request(queue, a, &u, &vh, options).run({&u, &s, &vh});
}

SvdResult svd(const Queue& queue, const ConstView& a, const Options& options) {
  const auto results = ops::svd_request(queue, a, nullptr, nullptr, options).run_allocating();
  return {results[0], results[1], results[2]};
}

void svdvals(const Queue& queue, const ConstView& a, const View& s, const Options& options) {
  ops::svdvals_request(queue, a, options).run({&s});
}

Array svdvals(const Queue& queue, const ConstView& a, const Options& options) {
  return ops::svdvals_request(queue, a, options).run_allocating()[0];
}

}  // namespace solvent
