// polar, spd_power and the generalized eigenproblem, in each mode, on every kind of matrix.
#include <cmath>

#include "checks.hpp"
#include "function_trial.hpp"
#include "graph.hpp"

namespace solvent::conformance {
namespace functions {
namespace {

using enum DType;
using enum MatrixFunction;

std::vector<FunctionCall> modes(const FunctionCall& plain) {
  std::vector<FunctionCall> calls;
  const auto add = [&](PolarForm form, Power power, Triangle triangle = Triangle::lower) {
    calls.push_back({plain.function, plain.dtype, plain.m, plain.n, form, power, triangle});
  };
  if (plain.is_polar()) {
    for (const Side side : {Side::right, Side::left}) {
      add({side}, {});
      if (plain.m == plain.n && !is_complex(plain.dtype)) add({side, true}, {});
    }
  } else if (plain.has_b()) {
    add({}, {});
    add({}, {}, Triangle::upper);
  } else {
    add({}, {0.5});
    add({}, {-0.25, 1e-3}, Triangle::upper);
    add({}, {-1});
    if (scale() == Scale::cpu) add({}, {1. / 3, 0.0}, Triangle::upper);
  }
  return calls;
}

Matrix made(const FunctionCall& call, Kind kind, Structure structure) {
  const auto seed = std::uint64_t((call.m * 100 + Index(kind)) * 4 + Index(structure));
  return generate(kind, call.dtype, call.m, call.n, (test_seed() << 32) + seed, structure);
}

bool is_well_conditioned(Kind kind) {
  return kind == Kind::random || kind == Kind::separated || kind == Kind::clustered ||
         kind == Kind::repeated || kind == Kind::identity || kind >= Kind::huge;
}

/// Without inputs, if rounding would decide the status.
Member member_of_kind(const FunctionCall& call, Kind kind) {
  Member member{std::string(name_of(kind)), {}};
  if (call.is_polar()) {
    member.inputs = {made(call, kind, Structure::general)};
  } else if (call.has_b()) {
    constexpr std::array definite{Kind::random,   Kind::geometric,      Kind::graded_both_down,
                                  Kind::identity, Kind::graded_both_up, Kind::clustered,
                                  Kind::separated};
    const Kind of_b = kind >= Kind::huge ? kind : definite[std::size_t(kind) % definite.size()];
    member.inputs = {made(call, kind, Structure::hermitian),
                     made(call, of_b, Structure::positive_definite)};
  } else if (call.power.floor) {
    member.inputs = {made(call, kind, Structure::hermitian)};
  } else if (call.power.exponent > 0 || is_well_conditioned(kind)) {
    member.inputs = {made(call, kind, Structure::positive_definite)};
  }
  return member;
}

/// Members that must fail, and those at the ends of the type's range.
std::vector<Member> hard_members(const FunctionCall& call) {
  const Member plain = member_of_kind(call, Kind::random);
  std::vector<Member> members;
  const auto add = [&](const char* label, Index status) -> std::vector<Matrix>& {
    return members.emplace_back(Member{label, plain.inputs, std::int32_t(status)}).inputs;
  };
  Matrix& with_nan = add("NaN", status::not_finite)[0];
  with_nan(call.m - 1, 0) = with_nan(0, call.n - 1) = NAN;
  add("Inf", status::not_finite).back()(call.m - 1, call.n - 1) = INFINITY;

  const bool single = real_of(call.dtype) == float32;
  const double largest = single ? 0x1p127 : 0x1p1023, least = single ? 0x1p-140 : 0x1p-1060;
  const auto filled = [&](Kind kind, double factor) {
    return scaled(made(call, kind, Structure::general), factor);
  };
  if (call.has_b()) {
    add("indefinite B", call.n / 2 + 1)[1](call.n / 2, call.n / 2) *= -1;
    add("zero B", 1)[1] = Matrix(call.n, call.n);
    add("huge B", status::ok)[1] = made(call, Kind::huge, Structure::positive_definite);
    add("tiny B", status::ok)[1] = made(call, Kind::tiny, Structure::positive_definite);
    add("overflowing w", status::not_finite) = {filled(Kind::identity, largest),
                                                filled(Kind::identity, 0.25)};
    add("subnormal", status::ok) = {filled(Kind::ones, least), filled(Kind::identity, least)};
  } else if (call.is_polar()) {
    if (call.m == call.n) add("overflowing s", status::ok)[0] = filled(Kind::ones, largest);
    Matrix line(call.m, call.n);
    const bool right = call.form.side == Side::right;
    const Index length = right ? call.m : call.n;
    for (Index i = 0; i < length; ++i) (right ? line(i, 0) : line(0, i)) = 1.5 * largest;
    if (length > 1) add("overflowing P", status::not_finite)[0] = line;
  } else if (!call.power.floor) {
    add("indefinite", 1)[0](call.n / 2, call.n / 2) *= -1;
    const bool inverts = call.power.exponent < 0;
    add("zero", inverts ? 1 : status::ok)[0] = Matrix(call.n, call.n);
    add("subnormal", inverts ? status::not_finite : status::ok)[0] = filled(Kind::identity, least);
    if (!inverts) add("overflowing w", status::ok)[0] = filled(Kind::ones, largest);
  }
  return members;
}

/// Every `step`th kind from `first` on, with the hard members among them.
std::vector<Member> members_for(const FunctionCall& call, std::size_t first, std::size_t step) {
  std::vector<Member> members, hard = hard_members(call);
  const std::vector<Kind> kinds = all_kinds();
  for (std::size_t i = first % step; i < kinds.size() || !hard.empty(); i += step) {
    if (Member member = member_of_kind(call, kinds[i % kinds.size()]); !member.inputs.empty()) {
      members.push_back(std::move(member));
    }
    if (hard.empty()) continue;
    members.push_back(hard.back());
    hard.pop_back();
  }
  return members;
}

std::vector<std::string> routes_for(const FunctionCall& call, const std::string& kind) {
  std::vector<std::string> names =
      allowed_routes(basis_of(call.function), call.dtype, call.m, call.n, 32);
  std::erase_if(names, [&](const std::string& name) { return name != kind; });
  return names;
}

/// Failed members change no bit of the others, and neither does leaving out P.
void check_independence(const FunctionTrial& mixed) {
  FunctionTrial clean = mixed;
  clean.call.without_p = true;
  for (Member& member : clean.members) {
    if (member.status != status::ok) member = member_of_kind(clean.call, Kind::random);
  }
  clean = run(clean);
  for (std::size_t i = 0; i < mixed.members.size(); ++i) {
    const bool same = mixed.statuses[i] != status::ok ||
                      std::equal(clean.outputs[i].begin(), clean.outputs[i].end(),
                                 mixed.outputs[i].begin(), same_bits);
    expect(same, describe(mixed), ": member ", i, " depends on its neighbours");
  }
}

void try_modes(const FunctionCall& plain, const std::string& route) {
  const bool thorough = scale() == Scale::cpu || scale() == Scale::full;
  const std::size_t step = plain.n <= 4 ? 1 : !thorough ? 9 : plain.n > 16 ? 3 : 1;
  // Tests of different types and shapes start at different layouts.
  auto turn = std::size_t(plain.m + 3 * Index(plain.dtype) + 5 * Index(plain.function));
  for (const FunctionCall& call : modes(plain)) {
    ++turn;
    FunctionTrial trial{call, route, members_for(call, turn, step), Layout(turn % layout_count),
                        turn % 2 == 0};
    if (trial.layout == Layout::shared_b && call.has_b()) {
      // These are what they are only with their own B.
      std::erase_if(trial.members, [](const Member& member) {
        return member.status != status::ok || member.label == "subnormal";
      });
      const Matrix b = made(call, Kind::separated, Structure::positive_definite);
      for (Member& member : trial.members) member.inputs[1] = b;
    }
    trial = run(trial);
    check(trial);
    if (thorough || plain.n <= 4) check_independence(trial);
    // The emulator takes seconds for a batch of large matrices.
    if (instrumented() && plain.n > 16) return;
  }
}

void try_graph(const FunctionCall& call) {
  FunctionTrial trial{call, "own", members_for(call, 0, 9)};
  trial.graph_nodes = call.is_polar() && call.m == 3 && call.n == 3 ? 1 : 0;
  check(run(trial));
}

void add_function_test(const FunctionCall& call, const std::string& kind) {
  const auto body = [=] {
    for (const std::string& route : routes_for(call, kind)) {
      try_modes(call, route);
      if (route == "own" && captures_graphs()) try_graph(modes(call).front());
    }
  };
  add_test(std::string(name_of(call.function)),
           text(name_of(call.dtype), '_', kind, '_', call.m, 'x', call.n), body, kind);
}

void add_each_function(DType dtype, Index n, const std::string& kind) {
  for (const MatrixFunction function : all_functions)
    add_function_test({function, dtype, n, n}, kind);
}

void empty_shapes() {
  for (const std::string& kind : route_kinds()) {
    for (const MatrixFunction function : all_functions) {
      const FunctionCall none{function, float32, 3, 3};
      if (!routes_for(none, kind).empty()) run({none, kind, {}});
      for (const auto& [m, n] : {std::pair<Index, Index>{0, 0}, {0, 3}, {3, 0}}) {
        const FunctionCall plain{function, float32, m, n};
        if ((m != n && function != polar) || routes_for(plain, kind).empty()) continue;
        for (const FunctionCall& call : modes(plain)) {
          const Member member{"empty", {Matrix(m, n), Matrix(m, n)}};
          check(run({call, kind, {member, member}, Layout::padded, true}));
        }
      }
    }
  }
}

/// More matrices than a grid's second dimension, or a chunk of scratch memory, holds.
void long_batch(const FunctionCall& call) {
  constexpr std::size_t count = 65'537;
  const std::vector<Member> few = members_for(call, 0, 1);
  for (const std::string& route : routes_for(call, "own")) {
    FunctionTrial trial{call, route, {}, Layout::row_major, true};
    for (std::size_t i = 0; i < count; ++i) trial.members.push_back(few[i % few.size()]);
    trial = run(trial);
    const auto tail = std::ptrdiff_t(count - few.size());
    trial.members.erase(trial.members.begin(), trial.members.begin() + tail);
    trial.outputs.erase(trial.outputs.begin(), trial.outputs.begin() + tail);
    trial.statuses.erase(trial.statuses.begin(), trial.statuses.begin() + tail);
    check(trial);
  }
}

void add_cpu_tests() {
  for (const std::string& kind : route_kinds()) {
    for (const DType dtype : all_dtypes) {
      for (const Index n : {1, 2, 3, 4, 9, 24}) add_each_function(dtype, n, kind);
      add_function_test({polar, dtype, 7, 3}, kind);
      add_function_test({polar, dtype, 5, 20}, kind);
    }
  }
}

// On a GPU each type and shape costs kernels, so these take those of the operations' own tests.
void add_tests() {
  add_test("Functions", "empty_shapes", empty_shapes);
  if (scale() == Scale::cpu || scale() == Scale::full) {
    add_test("Functions", "long_batch", [] {
      long_batch({polar, float32, 3, 3});
      if (on_cpu()) long_batch({eigh_generalized, float64, 2, 2});
    });
  }
  if (scale() == Scale::cpu) return add_cpu_tests();
  add_function_test({polar, float32, 3, 3}, "own");
  if (scale() == Scale::emulator64) return;
  add_function_test({polar, complex128, 3, 3}, "own");
  if (scale() == Scale::emulator) {
    add_function_test({polar, complex64, 6, 3}, "own");
    add_function_test({spd_power, float64, 43, 43}, "own");
    add_function_test({eigh_generalized, float32, 34, 34}, "own");
    return add_function_test({eigh_generalized, float64, 5, 5}, "vendor");
  }
  add_each_function(float32, 8, "own");
  add_each_function(float32, 8, "vendor");
  if (scale() != Scale::full) return;
  add_function_test({polar, float64, 3, 3}, "own");
  add_each_function(float32, 48, "own");
}

}  // namespace
}  // namespace functions

void add_function_tests() { functions::add_tests(); }

}  // namespace solvent::conformance
