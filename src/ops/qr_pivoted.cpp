// Householder QR with column pivoting.
#include "ops/qr.hpp"

namespace solvent {
namespace ops {
namespace {

/// Factors A in `work`, stores the permutation, and returns tau.
Matrices factor(Steps& steps, const Matrices& a, const Matrices& work,
                const Matrices& permutation) {
  const Matrices tau = steps.scratch(std::min(a.rows, a.cols), 1);
  steps.load(Survey::scale_of_a, a, work);
  steps.condition();
  if (is_empty(a)) {
    // No routine runs, but a matrix without rows still has columns to number.
    steps.run(kernels::CopyIndices{{}, block_of(permutation), {}, -a.cols, 0});
    return tau;
  }
  const Matrices from_one = steps.scratch(DType::int32, a.cols, 1);
  steps.call(Routine::geqp3, &Routines::geqp3, work, tau, from_one);
  steps.run(kernels::Pivots{block_of(from_one), block_of(permutation), 1, 0, a.cols, false});
  return tau;
}

void compose_qr_pivoted(Steps& steps, const Problem& problem) {
  const Matrices work = qr_work(steps, problem);
  store_q_and_r(steps, problem, work, factor(steps, problem.inputs[0], work, problem.outputs[2]));
}

Request qr_pivoted_request(const Queue& queue, const ConstView& a,
                           std::optional<std::int64_t> columns, const Options& options) {
  Request request = qr_request(queue, Operation::qr_pivoted, a, columns, options);
  request.output("permutation", DType::int32, {*(a.shape().end() - 1)});
  return request;
}

}  // namespace

const Method qr_pivoted_method{.compose = compose_qr_pivoted,
                               .routines = set_of(Routine::geqp3, Routine::orgqr),
                               .normwise = true};

}  // namespace ops

void qr_pivoted(const Queue& queue, const ConstView& a, const View& q, const View& r,
                const View& permutation, const Options& options) {
  ops::qr_pivoted_request(queue, a, ops::size_from_end(q, 1), options).run({&q, &r, &permutation});
}

PivotedQrResult qr_pivoted(const Queue& queue, const ConstView& a, const Options& options) {
  const auto results = ops::qr_pivoted_request(queue, a, std::nullopt, options).run_allocating();
  return {results[0], results[1], results[2]};
}

}  // namespace solvent
