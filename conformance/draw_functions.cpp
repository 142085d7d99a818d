// The search's draws of polar, spd_power and the generalized eigenproblem.
#include "draw.hpp"
#include "families.hpp"
#include "function_trial.hpp"

namespace solvent::conformance {
namespace {

/// `scale` is that of the call's matrices, which a floor must suit.
FunctionCall draw_function_mode(Random& random, FunctionCall call, double scale) {
  call.form.side = random.among({Side::left, Side::right});
  call.form.rotation = call.m == call.n && !is_complex(call.dtype) && random.chance(0.5);
  call.triangle = random.among({Triangle::lower, Triangle::upper});
  call.power.exponent = random.among({0.5, -0.5, -0.25, -1.0, random.uniform(-1, 1)});
  if (call.power.exponent <= 0 || random.chance(0.5)) {
    call.power.floor = scale * random.log_uniform(1e-4, 1);
  }
  return call;
}

/// G G^H, with `margin` times its size on the diagonal, so that rounding does not decide a status.
Matrix gram_matrix(const Matrix& g, double margin) {
  Matrix a = hermitian_from(g * transposed(g), Triangle::lower);
  double trace = 0;
  for (Index i = 0; i < a.rows(); ++i) trace += a(i, i).real();
  if (trace > 0) a = scaled(std::move(a), 1 / trace);
  for (Index i = 0; i < a.rows(); ++i) a(i, i) += margin;
  return a;
}

Member draw_function_member(Random random, const FunctionCall& call, double scale) {
  const bool hermitian = call.has_b() || (!call.is_polar() && call.power.floor);
  auto [family, a] = draw_matrix(random, call.dtype, call.m, call.n,
                                 hermitian ? Structure::hermitian : Structure::general);
  Member member{std::string(family), {call.is_polar() || hermitian ? a : gram_matrix(a, 0)}};
  if (call.has_b()) {
    member.inputs.push_back(gram_matrix(draw_matrix(random, call.dtype, call.n, call.n).values,
                                        random.log_uniform(100 * epsilon_of(call.dtype), 1)));
  }
  for (Matrix& input : member.inputs) input = rounded(scaled(input, scale), call.dtype);
  return member;
}

}  // namespace

void run_function(const Draw& draw, MatrixFunction function) {
  Random random(draw.seed);
  const double scale = draw_scale(random, draw.dtype);
  const FunctionCall plain{function, draw.dtype, draw.shape.m, draw.shape.n};
  FunctionTrial trial{draw_function_mode(random, plain, scale),
                      draw.route,
                      {},
                      Layout(random.between(0, layout_count - 1)),
                      random.chance(0.25)};
  for (Index i = 0; i < draw.batch; ++i) {
    Member member = draw_function_member(Random(draw.seed, i + 1), trial.call, scale);
    if (trial.layout == Layout::shared_b && trial.call.has_b() && i > 0) {
      member.inputs[1] = trial.members[0].inputs[1];
    }
    member.label += "; SOLVENT_SEARCH_CASE=" + name_of(draw);
    trial.members.push_back(std::move(member));
  }
  check(run(std::move(trial)));
}

}  // namespace solvent::conformance
