#include "ops/request.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "ops/compose.hpp"
#include "ops/functions.hpp"
#include "ops/route_choice.hpp"
#include "ops/runs.hpp"

namespace solvent::ops {

Request::Request(const Queue& queue, Operation operation, const Options& options)
    : Operands(name_of(operation), options), queue_(queue), operation_(operation) {
  check_options();
}

Request::Request(const Queue& queue, const core::MatrixFunctionCall& function,
                 const Options& options)
    : Operands(name_of(function.which), options),
      queue_(queue),
      operation_(basis_of(function.which)),
      function_(&function) {
  check_options();
}

void Request::check_options() const {
  if (!within(options_.triangle, Triangle::upper)) refuse("triangle must be lower or upper");
  if (!within(options_.side, Side::right)) refuse("side must be left or right");
  if (!within(options_.transpose, Transpose::adjoint)) {
    refuse("transpose must be none, transpose or adjoint");
  }
}

void Request::read_tolerances() {
  const std::int64_t* sizes = arguments_[0].shape->end() - 2;
  const double eps = epsilon_of(dtype());
  double usual = eps * static_cast<double>(std::max(sizes[0], sizes[1]));
  // Unbounded, it would make a float32 fit of 2^23 rows zero. The rank alone follows NumPy's rule.
  if (operation_ != Operation::matrix_rank) usual = std::min(usual, std::sqrt(eps));
  rcond_ = options_.rcond.value_or(usual);
  for (const auto& [name, value] : {std::pair{"rcond", rcond_}, {"atol", options_.atol}}) {
    if (!std::isfinite(value) || value < 0) {
      refuse(fmt::format("{} must be finite and not negative, but is {}", name, value));
    }
  }
}

void Request::run(std::initializer_list<const View*> outputs) {
  bind_outputs(outputs);
  dispatch(options_.status);
}

std::vector<Array> Request::run_allocating() {
  expect_to_allocate(queue_.stream()->capturing());
  std::vector<Array> results;
  results.reserve(output_count_);
  for (std::size_t i = 0; i < output_count_; ++i) {
    const Array& result = results.emplace_back(queue_, outputs_[i].dtype, shape_of(outputs_[i]));
    add_output(first_output + i, outputs_[i], result.view());
  }
  if (!options_.status.present()) {
    const Array statuses(queue_, DType::int32, batch_);
    dispatch(statuses.view());
    throw_first_failure(statuses);
  } else {
    dispatch(options_.status);
  }
  return results;
}

void Request::throw_first_failure(const Array& statuses) const {
  const std::vector<std::int32_t> values = statuses.to_host<std::int32_t>();
  const auto failed = std::ranges::find_if(values, [&](std::int32_t value) {
    return operation_ == Operation::lu_factor ? value < status::ok : value != status::ok;
  });
  if (failed == values.end()) return;
  const std::int64_t index = failed - values.begin();
  const std::string which = batch_.size() == 0 ? "the matrix" : fmt::format("matrix {}", index);
  const std::string cause = function_ != nullptr ? describe_status(function_->which, *failed)
                                                 : describe_status(operation_, *failed);
  throw LinAlgError(fmt::format("{}: {} is {}", name_, which, cause), index, *failed);
}

void Request::dispatch(const View& status) {
  if (status.present()) add_output(status_place, {"status", DType::int32, 0, {}, true}, status);

  const Runs runs({.operation = operation_,
                   .triangle = options_.triangle,
                   .transpose = options_.transpose,
                   .side = options_.side,
                   .unit_diagonal = options_.unit_diagonal,
                   .rcond = rcond_,
                   .atol = options_.atol,
                   .function = function_},
                  arguments_, batch_);
  core::Stream& stream = *queue_.stream();
  const Route route = choose_route(stream, runs.first(), options_.route);
  if (options_.route_taken != nullptr) *options_.route_taken = route.name();

  if (options_.workspace_size != nullptr) {
    const bool composed = runs.count() > 0 && !route.is_whole;
    *options_.workspace_size = composed ? workspace_for(stream, runs, route) : 0;
    return;
  }
  log_route(stream, runs.first(), route);
  if (runs.count() == 0) return;
  if (!route.is_whole) return compose(stream, runs, route, options_);
  route.fused->run(runs.first());
  for (std::int64_t i = 1; i < runs.count(); ++i) route.fused->run(runs.at(i));
}

Request system_request(const Queue& queue, Operation operation, const char* name,
                       const ConstView& a, const ConstView& b, const Options& options) {
  Request request(queue, operation, options);
  const std::int64_t n = request.square_matrices(name, a);
  request.output("x", a.dtype(), {n, request.right_hand_sides("b", b, n)});
  return request;
}

}  // namespace solvent::ops
