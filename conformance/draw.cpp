#include "draw.hpp"

#include <cstdio>

#include "families.hpp"
#include "function_trial.hpp"

namespace solvent::conformance {
namespace {

Call draw_mode(Random& random, Call call) {
  Index sides = random.among<Index>({1, 1, 1, 1, 2, 2, 3, 3, call.n});
  // Beyond the fused kernels, other numbers would need other kernels.
  if (random.chance(0.04)) sides = std::max(call.m, call.n) > 32 ? 37 : random.between(4, 40);
  const std::vector<Call> modes = modes_of(call, std::array{sides});
  call = random.chance(0.3) ? modes[0] : random.among(modes);
  if (call.options.rcond) call.options.rcond = random.log_uniform(0.002, 0.5);
  if (call.options.atol > 0) call.options.atol = random.log_uniform(0.002, 2);
  return call;
}

/// Of A's size or of size 1, so that the solution is mostly in range. `a` is not scaled yet.
Matrix draw_right_side(Random& random, const Call& call, const Matrix& a, double scale) {
  const Operand b = inputs_of(call).back();
  const bool in_range = call.is(Operation::solve, Operation::lstsq) && random.chance(0.3);
  Matrix values = draw_matrix(random, call.dtype, in_range ? call.n : b.rows, b.cols).values;
  if (in_range) values = a * values;
  return rounded(scaled(std::move(values), random.chance(0.6) ? scale : 1), call.dtype);
}

Member draw_member(Random random, const Call& call, bool own_right_side) {
  for (;;) {
    const auto [family, a] = draw_matrix(random, call.dtype, call.m, call.n, structure_of(call));
    const double scale = draw_scale(random, call.dtype);
    Member member{std::string(family), {rounded(scaled(a, scale), call.dtype)}};
    if (scale != 1) member.label += ", scaled";
    if (!call.is(Operation::solve_triangular) || random.chance(0.5)) {
      member.inputs = factored(call, member.inputs[0]);
      if (!std::ranges::all_of(member.inputs, is_finite)) continue;
    }
    if (call.has_right_side()) member.inputs.push_back(draw_right_side(random, call, a, scale));
    const bool spoilt = random.chance(0.01);
    complete(call, member,
             spoilt
                 ? random.between(Members::with_nan, own_right_side ? Members::with_bad_right_side
                                                                    : Members::with_infinity)
                 : random.between(0, 11));
    return member;
  }
}

}  // namespace

std::string name_of(const Draw& draw) {
  return text(draw.operation, '/', name_of(draw.dtype), '/', draw.shape.m, 'x', draw.shape.n, '/',
              draw.route, '/', draw.batch, '/', draw.seed);
}

std::pair<Draw, std::optional<Index>> parse_draw(const std::string& name) {
  std::string spaced = name;
  std::ranges::replace(spaced, '/', ' ');
  std::istringstream words(spaced);
  Draw draw{};
  std::string type;
  char times = 0;
  words >> draw.operation >> type >> draw.shape.m >> times >> draw.shape.n >> draw.route >>
      draw.batch >> draw.seed;
  const auto* dtype = std::ranges::find_if(all_dtypes, [&](DType d) { return name_of(d) == type; });
  if (words && dtype != all_dtypes.end() &&
      std::min({draw.shape.m, draw.shape.n, draw.batch}) > 0) {
    draw.dtype = *dtype;
    if (name == name_of(draw)) return {draw, std::nullopt};
    if (Index member = 0; words >> member && name == text(name_of(draw), '/', member)) {
      return {draw, member};
    }
  }
  throw std::runtime_error("a case is OPERATION/DTYPE/MxN/ROUTE/BATCH/SEED[/MEMBER], not " + name);
}

std::optional<Operation> dense_operation(std::string_view name) {
  for (const Operation operation : all_operations()) {
    if (name_of(operation) == name) return operation;
  }
  return std::nullopt;
}

std::optional<Operation> routed_operation(std::string_view name) {
  const std::optional<MatrixFunction> function = function_named(name);
  return function ? basis_of(*function) : dense_operation(name);
}

Trial trial_of(const Draw& draw) {
  const std::optional<Operation> operation = dense_operation(draw.operation);
  if (!operation) throw std::runtime_error("no dense operation is called " + draw.operation);
  Random random(draw.seed);
  const Call call = draw_mode(random, {*operation, draw.dtype, draw.shape.m, draw.shape.n});
  Trial trial{call, draw.route, {}, Layout(random.between(0, layout_count - 1))};
  trial.scratch =
      random.among({Scratch::queue, Scratch::queue, Scratch::workspace, Scratch::allocator});
  // These repeat an A, and a large batch would count it many times.
  const bool repeats = trial.layout == Layout::shared_a || trial.layout == Layout::grid;
  if (repeats && draw.batch > 8) trial.layout = Layout::row_major;
  const bool own_right_side = trial.layout != Layout::shared_b && trial.layout != Layout::grid;
  for (Index i = 0; i < draw.batch; ++i) {
    trial.members.push_back(draw_member(Random(draw.seed, i + 1), call, own_right_side));
  }
  trial.note = "SOLVENT_SEARCH_CASE=" + name_of(draw);
  return trial;
}

}  // namespace solvent::conformance
