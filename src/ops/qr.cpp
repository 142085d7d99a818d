// Householder QR: qr, qr_r, qr_reflectors, form_q and apply_q.
#include "ops/qr.hpp"

namespace solvent {
namespace ops {
namespace {

constexpr Manner as_r{.band = upper_part, .rescale = like_a};

void factor(Steps& steps, const Matrices& a, const Matrices& work, const Matrices& tau) {
  steps.load(Survey::scale_of_a, a, work);
  steps.condition();
  steps.call(Routine::geqrf, &Routines::geqrf, work, tau);
}

/// Turns `q`, whose first columns hold the reflectors, into Q.
void expand(Steps& steps, const Matrices& q, const Matrices& tau, const Matrices& output) {
  steps.fill(q.transposed().from(tau.rows, 0), is_empty(tau) ? Outside::identity : Outside::zero);
  steps.call(Routine::orgqr, &Routines::orgqr, q, tau);
  steps.store(q, output);
}

Matrices load_tau(Steps& steps, const Problem& problem) {
  const Matrices tau = steps.scratch(problem.inputs[1].rows, 1);
  steps.load(Survey::finite, problem.inputs[1], tau);
  return tau;
}

/// Vendors' routines form Q where the reflectors are, and ours elsewhere.
bool factors_in_q(const Steps& steps, const Problem& problem) {
  return steps.own_routines() == nullptr && problem.outputs[0].cols == problem.n();
}

void compose_qr(Steps& steps, const Problem& problem) {
  const Matrices work = qr_work(steps, problem), tau = tau_for(steps, work);
  factor(steps, problem.inputs[0], work, tau);
  store_q_and_r(steps, problem, work, tau);
}

void compose_qr_r(Steps& steps, const Problem& problem) {
  const Matrices work = steps.scratch(problem.m(), problem.n());
  factor(steps, problem.inputs[0], work, tau_for(steps, work));
  steps.store(work, problem.outputs[0], as_r);
}

void compose_qr_reflectors(Steps& steps, const Problem& problem) {
  const Matrices work = steps.work_for(problem.outputs[0], problem.inputs[0]);
  const Matrices tau = steps.scratch(problem.outputs[1].rows, 1);
  factor(steps, problem.inputs[0], work, tau);
  steps.store(work, problem.outputs[0], {.scaled = upper_part, .rescale = like_a});
  steps.store(tau, problem.outputs[1]);
}

void compose_form_q(Steps& steps, const Problem& problem) {
  const Matrices tau = load_tau(steps, problem);
  const Matrices q = steps.work_for(problem.outputs[0], problem.inputs[0]);
  steps.load(Survey::finite, problem.inputs[0], q.corner(q.rows, tau.rows),
             {.band = below_diagonal});
  steps.condition();
  expand(steps, q, tau, problem.outputs[0]);
}

// The routine gives Q C and Q^H C. C op(Q) is the transpose of op(Q)^T C^T, and a conjugate of Q
// is had by conjugating C before and after.
void compose_apply_q(Steps& steps, const Problem& problem) {
  const bool right = problem.side == Side::right;
  const bool adjoint = (problem.transpose != Transpose::none) != right;
  const bool conjugate =
      is_complex(problem.dtype()) && adjoint != (problem.transpose == Transpose::adjoint);
  const Matrices c = right ? problem.inputs[2].transposed() : problem.inputs[2];
  const Matrices product = right ? problem.outputs[0].transposed() : problem.outputs[0];

  const Matrices tau = load_tau(steps, problem);
  const Matrices reflectors = steps.scratch(problem.m(), tau.rows);
  steps.load(Survey::finite, problem.inputs[0], reflectors, {.band = below_diagonal});
  const Matrices work = steps.work_for(product, c);
  steps.load(Survey::scale_of_b, c, work, {.conjugate = conjugate});
  steps.condition();
  steps.call(Routine::ormqr, &Routines::ormqr, adjoint, reflectors, tau, work);
  steps.store(work, product, {.conjugate = conjugate, .rescale = like_b});
}

Request qr_r_request(const Queue& queue, const ConstView& a, const Options& options) {
  Request request(queue, Operation::qr_r, options);
  const Sizes sizes = request.matrices("a", a);
  request.output("r", a.dtype(), {sizes.k, sizes.n});
  return request;
}

Request qr_reflectors_request(const Queue& queue, const ConstView& a, const Options& options) {
  Request request(queue, Operation::qr_reflectors, options);
  const auto [m, n, k] = request.matrices("a", a);
  request.output("reflectors", a.dtype(), {m, n});
  request.output("tau", a.dtype(), {k});
  return request;
}

Sizes add_reflectors(Request& request, const ConstView& reflectors, const ConstView& tau) {
  const Sizes sizes = request.matrices("reflectors", reflectors);
  request.vectors("tau", tau, reflectors.dtype(), sizes.k);
  return sizes;
}

Request form_q_request(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
                       std::optional<std::int64_t> columns, const Options& options) {
  Request request(queue, Operation::form_q, options);
  const auto [m, n, k] = add_reflectors(request, reflectors, tau);
  request.output("q", reflectors.dtype(),
                 {m, std::clamp(columns.value_or(options.full_matrices ? m : k), k, m)});
  return request;
}

Request apply_q_request(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
                        const ConstView& c, const Options& options) {
  Request request(queue, Operation::apply_q, options);
  const std::int64_t order = add_reflectors(request, reflectors, tau).m;
  const Sizes sizes = request.matrices("c", c);
  const bool left = options.side == Side::left;
  request.expect_fit((left ? sizes.m : sizes.n) == order, order, left ? "rows" : "columns");
  request.output("product", c.dtype(), {sizes.m, sizes.n});
  return request;
}

}  // namespace

Matrices tau_for(Steps& steps, const Matrices& a) {
  const core::OwnRoutines* own = is_empty(a) ? nullptr : steps.own_routines();
  return steps.scratch(own != nullptr ? own->tree_rows(a.rows, a.cols) : std::min(a.rows, a.cols),
                       1);
}

Matrices qr_work(Steps& steps, const Problem& problem) {
  if (factors_in_q(steps, problem)) return steps.work_for(problem.outputs[0], problem.inputs[0]);
  return steps.scratch(problem.m(), problem.n());
}

void store_q_and_r(Steps& steps, const Problem& problem, const Matrices& work,
                   const Matrices& tau) {
  const Matrices& output = problem.outputs[0];
  steps.store(work, problem.outputs[1], as_r);
  if (factors_in_q(steps, problem)) return expand(steps, work, tau, output);
  const Matrices q = steps.work_for(output);
  if (steps.own_routines() == nullptr || is_empty(work)) {
    steps.copy(work, q.corner(q.rows, tau.rows));
    return expand(steps, q, tau, output);
  }
  steps.form_q(work.corner(work.rows, std::min(work.rows, work.cols)), tau, q);
  steps.store(q, output);
}

Request qr_request(const Queue& queue, Operation operation, const ConstView& a,
                   std::optional<std::int64_t> columns, const Options& options) {
  Request request(queue, operation, options);
  const auto [m, n, k] = request.matrices("a", a);
  const std::int64_t inner = (columns ? *columns == m : options.full_matrices) ? m : k;
  request.output("q", a.dtype(), {m, inner});
  request.output("r", a.dtype(), {inner, n});
  return request;
}

const Method qr_method{
    .compose = compose_qr, .routines = set_of(Routine::geqrf, Routine::orgqr), .normwise = true};
const Method qr_r_method{
    .compose = compose_qr_r, .routines = set_of(Routine::geqrf), .copies = 1, .normwise = true};
const Method qr_reflectors_method{.compose = compose_qr_reflectors,
                                  .routines = set_of(Routine::geqrf),
                                  .copies = 1,
                                  .normwise = true};
const Method form_q_method{
    .compose = compose_form_q, .routines = set_of(Routine::orgqr), .copies = 1};
const Method apply_q_method{compose_apply_q, set_of(Routine::ormqr)};

}  // namespace ops

void qr(const Queue& queue, const ConstView& a, const View& q, const View& r,
        const Options& options) {
  ops::qr_request(queue, Operation::qr, a, ops::size_from_end(q, 1), options).run({&q, &r});
}

QrResult qr(const Queue& queue, const ConstView& a, const Options& options) {
  const auto results =
      ops::qr_request(queue, Operation::qr, a, std::nullopt, options).run_allocating();
  return {results[0], results[1]};
}

void qr_r(const Queue& queue, const ConstView& a, const View& r, const Options& options) {
  ops::qr_r_request(queue, a, options).run({&r});
}

Array qr_r(const Queue& queue, const ConstView& a, const Options& options) {
  return ops::qr_r_request(queue, a, options).run_allocating()[0];
}

void qr_reflectors(const Queue& queue, const ConstView& a, const View& reflectors, const View& tau,
                   const Options& options) {
  ops::qr_reflectors_request(queue, a, options).run({&reflectors, &tau});
}

ReflectorsResult qr_reflectors(const Queue& queue, const ConstView& a, const Options& options) {
  const auto results = ops::qr_reflectors_request(queue, a, options).run_allocating();
  return {results[0], results[1]};
}

void form_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau, const View& q,
            const Options& options) {
  ops::form_q_request(queue, reflectors, tau, ops::size_from_end(q, 1), options).run({&q});
}

Array form_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
             const Options& options) {
  return ops::form_q_request(queue, reflectors, tau, std::nullopt, options).run_allocating()[0];
}

void apply_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
             const ConstView& c, const View& product, const Options& options) {
  ops::apply_q_request(queue, reflectors, tau, c, options).run({&product});
}

Array apply_q(const Queue& queue, const ConstView& reflectors, const ConstView& tau,
              const ConstView& c, const Options& options) {
  return ops::apply_q_request(queue, reflectors, tau, c, options).run_allocating()[0];
}

}  // namespace solvent
