#include <fmt/format.h>

#include <cmath>

#include "ops/function_steps.hpp"
#include "ops/functions.hpp"
#include "ops/request.hpp"

namespace solvent {
namespace ops {
namespace {

// The eigenvalues are those of the scaled A, which cannot overflow; their powers are A's own.
void compose_spd_power(Steps& steps, const Problem& problem) {
  const std::int64_t n = problem.n();
  if (n == 0) return;
  const Power& power = problem.function->power;
  const Matrices work = steps.scratch(n, n), v = steps.scratch(n, n);
  const Matrices w = steps.scratch(real_of(work.dtype), n, 1), powers = steps.scratch(n, 1);
  const Matrices weighted = steps.scratch(n, n);

  steps.load_hermitian(Survey::scale_of_a, problem.triangle, problem.inputs[0], work);
  steps.condition();
  perform(steps, {Operation::eigh, {work}, {w, v}});
  steps.run(kernels::Powers{block_of(w), block_of(powers), power.exponent, power.floor.value_or(0),
                            !power.floor.has_value()});
  steps.copy(v, weighted);
  steps.scale_columns(weighted, powers);
  multiply(steps, Transpose::none, weighted, Transpose::adjoint, v, work);
  store_hermitian(steps, work, problem.outputs[0]);
}

Request power_request(const Queue& queue, const core::MatrixFunctionCall& function,
                      const ConstView& a, const Options& options) {
  Request request(queue, function, options);
  const std::int64_t n = request.square_matrices("a", a);
  if (const double exponent = function.power.exponent; !std::isfinite(exponent)) {
    request.refuse(fmt::format("the exponent must be finite, but is {}", exponent));
  }
  if (const double floor = function.power.floor.value_or(0); !std::isfinite(floor) || floor < 0) {
    request.refuse(fmt::format("floor must be finite and not negative, but is {}", floor));
  }
  request.output("result", a.dtype(), {n, n});
  return request;
}

}  // namespace

const Method spd_power_method{.compose = compose_spd_power,
                              .routines = set_of(Routine::syevd, Routine::gemm),
                              .copies = 4,
                              .normwise = true};

}  // namespace ops

void spd_power(const Queue& queue, const ConstView& a, const View& result, const Power& power,
               const Options& options) {
  const core::MatrixFunctionCall function{.which = MatrixFunction::spd_power, .power = power};
  ops::power_request(queue, function, a, options).run({&result});
}

Array spd_power(const Queue& queue, const ConstView& a, const Power& power,
                const Options& options) {
  const core::MatrixFunctionCall function{.which = MatrixFunction::spd_power, .power = power};
  return ops::power_request(queue, function, a, options).run_allocating()[0];
}

}  // namespace solvent
