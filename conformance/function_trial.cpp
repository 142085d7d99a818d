#include "function_trial.hpp"

#include <cmath>

#include "arena.hpp"
#include "graph.hpp"
#include "report.hpp"
#include "structure.hpp"

namespace solvent::conformance {
namespace {

std::vector<Operand> results_of(const FunctionCall& call) {
  const Operand like_a{call.dtype, 2, call.m, call.n}, w{real_of(call.dtype), 1, call.n};
  const Index order = call.form.side == Side::right ? call.n : call.m;
  if (call.function == MatrixFunction::eigh_generalized) return {w, like_a};
  if (call.function == MatrixFunction::eigvalsh_generalized) return {w};
  if (call.is_polar() && !call.without_p) return {like_a, {call.dtype, 2, order, order}};
  return {like_a};
}

/// With NaN in all that the call must not read.
Matrix as_passed(const FunctionCall& call, Matrix a) {
  for (Index i = 0; i < call.n && !call.is_polar(); ++i) {
    if (is_complex(call.dtype)) a(i, i).imag(NAN);
    for (Index j = 0; j < i; ++j) (call.triangle == Triangle::lower ? a(j, i) : a(i, j)) = NAN;
  }
  return a;
}

void enqueue_function(const Queue& queue, const FunctionCall& call, const std::vector<View>& in,
                      const std::vector<View>& out, const Options& options) {
  switch (call.function) {
    case MatrixFunction::polar:
      return polar(queue, in[0], out[0], call.without_p ? View() : out[1], call.form, options);
    case MatrixFunction::spd_power:
      return spd_power(queue, in[0], out[0], call.power, options);
    case MatrixFunction::eigh_generalized:
      return eigh_generalized(queue, in[0], in[1], out[0], out[1], options);
    case MatrixFunction::eigvalsh_generalized:
      return eigvalsh_generalized(queue, in[0], in[1], out[0], options);
  }
}

void call_function(const Queue& queue, const FunctionTrial& trial, const std::vector<View>& in,
                   const std::vector<View>& out, const View& status) {
  std::string taken;
  Options options{.triangle = trial.call.triangle,
                  .status = status,
                  .route = trial.route,
                  .route_taken = &taken};
  std::optional<LentWorkspace> workspace;
  if (trial.lends_workspace) {
    std::size_t bytes = SIZE_MAX;
    Options query = options;
    query.workspace_size = &bytes;
    enqueue_function(queue, trial.call, in, out, query);
    options.workspace = workspace.emplace(queue, bytes).get();
  }
  std::optional<Graph> graph;
  if (trial.graph_nodes) graph.emplace(queue);
  enqueue_function(queue, trial.call, in, out, options);
  if (graph && trial.graph_nodes) {
    const std::size_t nodes = graph->end_capture();
    expect(*trial.graph_nodes == 0 || nodes == *trial.graph_nodes, describe(trial),
           ": captured as ", nodes, " nodes");
    graph->launch();
    queue.wait();
  }
  expect(!workspace || workspace->guards_are_intact(), describe(trial),
         ": wrote outside the workspace");
  expect(taken.starts_with(trial.route), describe(trial), ": took the route ", taken);
  count_call();
}

bool is_all_nan(const Matrix& a) {
  return std::ranges::all_of(a.values(), [](Scalar value) { return std::isnan(value.real()); });
}

/// What is wrong with a member's results; empty if nothing is.
std::string function_fault(const FunctionTrial& trial, std::size_t index) {
  const FunctionCall& call = trial.call;
  const Member& member = trial.members[index];
  const Outputs& outputs = trial.outputs[index];
  const std::int32_t status = trial.statuses[index];
  if (status != member.status) return text("the status is ", status);
  if (status != status::ok) return std::ranges::all_of(outputs, is_all_nan) ? "" : "not all is NaN";
  if (member.inputs[0].empty()) {
    const Matrix& last = outputs.back();
    return last == Matrix(last.rows(), last.cols()) ? "" : "P is not zero";
  }

  const Verdict verdict =
      judge({call.function, call.dtype, member.inputs, call.form, call.power}, outputs);
  const Measure& worst = verdict.worst();
  const double eps = epsilon_of(call.dtype);
  record(name_of(call.function), call.dtype, trial.route, member.inputs[0], verdict);
  if (!verdict.ok() || std::isinf(worst.error)) {
    return text("the ", worst.name, " is ", worst.error / eps, " eps, over ", worst.bound / eps);
  }
  if (!call.has_b()) return {};
  // The order and the signs are eigh's.
  const Operation like = outputs.size() > 1 ? Operation::eigh : Operation::eigvalsh;
  return structural_fault({like, call.dtype, call.n, call.n}, {}, outputs, status);
}

}  // namespace

std::string describe(const FunctionTrial& trial) {
  const FunctionCall& call = trial.call;
  std::string mode = call.triangle == Triangle::upper ? ", upper" : "";
  if (call.is_polar()) {
    mode =
        text(call.form.side == Side::left ? ", left" : "", call.form.rotation ? ", rotation" : "");
  } else if (!call.has_b()) {
    mode += text(", exponent ", call.power.exponent, call.power.floor ? " with a floor" : "");
  }
  return text(name_of(call.function), " of ", call.m, " x ", call.n, ' ', name_of(call.dtype), mode,
              ", ", name_of(trial.layout), ", on ", trial.route);
}

FunctionTrial run(FunctionTrial trial) {
  const FunctionCall& call = trial.call;
  const Queue queue = trial.graph_nodes ? Queue(device_name()) : test_queue();
  const bool grid = trial.layout == Layout::grid;
  if (grid && trial.members.size() % 2 == 1) trial.members.push_back(Member(trial.members[0]));
  const Index count = std::ssize(trial.members);
  const Extents batch = grid ? Extents{count / 2, 1, 2} : Extents{count};

  Arena arena(queue);
  const Operand input{call.dtype, 2, call.m, call.n};
  const std::size_t inputs = call.has_b() ? 2 : 1;
  for (std::size_t i = 0; i < inputs; ++i) {
    const bool shared = i == 1 && trial.layout == Layout::shared_b;
    arena.add(input, shared ? Extents{} : batch, trial.layout, false);
    for (Index index = 0; index < (shared ? 1 : count); ++index) {
      store(as_passed(call, trial.members[std::size_t(index)].inputs[i]), arena.before(i), index);
    }
  }
  std::vector<std::size_t> written;
  bool in_place = trial.layout == Layout::in_place || trial.layout == Layout::in_place_of_a;
  const std::size_t replaced = trial.layout == Layout::in_place ? inputs - 1 : 0;
  for (const Operand& result : results_of(call)) {
    const bool same = result == input && std::exchange(in_place, false);
    written.push_back(same ? replaced : arena.add(result, batch, trial.layout, true));
  }
  const std::size_t status = arena.add({DType::int32, 0}, batch, trial.layout, true);

  arena.upload();
  std::vector<View> in, out;
  for (std::size_t i = 0; i < inputs; ++i) in.push_back(arena.on_device(i));
  std::ranges::transform(written, std::back_inserter(out),
                         [&](std::size_t array) { return arena.on_device(array); });
  call_function(queue, trial, in, out, arena.on_device(status));
  written.push_back(status);
  const std::string stray = arena.download(written);
  expect(stray.empty(), describe(trial), ": ", stray);

  trial.outputs.clear();
  trial.statuses.clear();
  for (Index index = 0; index < count; ++index) {
    Outputs& outputs = trial.outputs.emplace_back();
    for (const std::size_t array : written) {
      outputs.push_back(load(arena.after(array), index, arena.placement(array).operand.dimensions));
    }
    trial.statuses.push_back(static_cast<std::int32_t>(outputs.back()(0).real()));
    outputs.pop_back();
  }
  return trial;
}

void check(const FunctionTrial& trial) {
  for (std::size_t i = 0; i < trial.members.size(); ++i) {
    const std::string fault = function_fault(trial, i);
    if (fault.empty()) continue;
    fail(text(describe(trial), ", member ", i, " (", trial.members[i].label, "): ", fault),
         trial.route);
  }
}

}  // namespace solvent::conformance
