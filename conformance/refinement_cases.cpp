// What the CPU's refinement of least squares gives beyond the contract.
#include "checks.hpp"
#include "plan.hpp"

namespace solvent::conformance {
namespace {

struct Fit {
  Matrix a, b, x;
};

/// Each point comes three times, with errors that cancel, so the solution is known exactly.
Fit exact_fit(DType dtype, Index m, Index nrhs, double intercept) {
  const Scalar phase(1, is_complex(dtype) ? 2 : 0);
  Fit fit{Matrix(m, 3), {}, Matrix(3, nrhs)};
  for (Index i = 0; i < m; ++i) {
    const Index point = i / 3;
    fit.a(i, 0) = 1;
    fit.a(i, 1) = phase * double(point * 379 % 1009);
    fit.a(i, 2) = double(point * point * 211 % 499);
  }
  for (Index j = 0; j < nrhs; ++j) {
    fit.x(0, j) = intercept * phase;
    fit.x(1, j) = double(j + 1);
    fit.x(2, j) = -1;
  }
  fit.b = fit.a * fit.x;
  for (Index j = 0; j < nrhs; ++j) {
    for (Index i = 0; i < m; ++i) fit.b(i, j) += i % 3 == 0 ? 6 : -3;
  }
  return fit;
}

/// Plain QR leaves this intercept hundreds of eps off.
void keeps_a_small_intercept(DType dtype) {
  for (const auto& [m, nrhs] : {std::pair<Index, Index>{12, 1}, {51, 4}, {999, 2}}) {
    const Fit fit = exact_fit(dtype, m, nrhs, 0.25);
    std::vector<Member> members;
    for (const double scale : {1.0, 0x1p-100, 0x1p100}) {
      members.push_back({text("times ", scale), {scaled(fit.a, scale), scaled(fit.b, scale)}});
    }
    const Call call{Operation::lstsq, dtype, m, 3, nrhs};
    for (const Trial& trial : run_and_check(on_each_route(call, members))) {
      for (std::size_t member = 0; member < members.size(); ++member) {
        expect_near(trial, member, 0, fit.x, 4);
      }
    }
  }
}

void leaves_its_neighbours_alone(DType dtype) {
  const Fit small = exact_fit(dtype, 21, 1, 0.25), even = exact_fit(dtype, 21, 1, 512);
  const Member refined{"small intercept", {small.a, small.b}}, plain{"even", {even.a, even.b}};
  const Call call{Operation::lstsq, dtype, 21, 3, 1};
  const std::vector<Trial> apart = run_and_check(on_each_route(call, {plain, plain}));
  const std::vector<Trial> mixed = run_and_check(on_each_route(call, {plain, refined}));
  for (std::size_t route = 0; route < std::min(apart.size(), mixed.size()); ++route) {
    expect_same_bits(apart[route], mixed[route], "beside a refined matrix");
  }
}

/// Long sums of equal terms can leave QR's solution with a residual that the step removes.
void reports_the_new_residual(DType dtype) {
  constexpr Index m = 30'000;
  Matrix a(m, 2);
  for (Index i = 0; i < m; ++i) {
    a(i, 0) = 1;
    a(i, 1) = i % 2 == 0 ? 1 : -1;
  }
  std::vector<Member> members;
  for (const double level : {0.7, 1.1}) {
    Matrix b(m, 1);
    std::ranges::fill(b.values(), level);
    members.push_back({text("constant ", level), {a, rounded(b, dtype)}});
  }
  const double eps = epsilon_of(dtype);
  for (const Trial& trial :
       run_and_check(on_each_route({Operation::lstsq, dtype, m, 2, 1}, members))) {
    for (std::size_t member = 0; member < members.size(); ++member) {
      expect_near(trial, member, 1, {{0}}, m * eps / 16);
    }
  }
}

/// The step's products would underflow for the second right-hand side.
void spares_a_column_near_underflow(DType dtype) {
  const Fit fit = exact_fit(dtype, 51, 2, 0.25);
  const double narrow = 0x1p-24, tiny = real_of(dtype) == DType::float32 ? 0x1p-122 : 0x1p-1018;
  Matrix a = scaled(fit.a, 0x1p-10), b = scaled(fit.b, 0x1p-10);
  for (Index i = 0; i < a.rows(); ++i) {
    a(i, 2) *= narrow;
    b(i, 1) *= tiny * 0x1p10;
  }
  Call call{Operation::lstsq, dtype, 51, 3, 2};
  call.options.rcond = 0;
  for (const Trial& trial : run_and_check(on_each_route(call, {{"graded", {a, b}}}))) {
    const double error = std::abs(trial.outputs[0][0](2, 1) * narrow / (tiny * 0x1p10) + 1.0);
    expect(error < 50 * epsilon_of(dtype), describe(trial), ": off by ", error);
  }
}

}  // namespace

void add_refinement_tests() {
  if (!on_cpu() || instrumented() || scale() == Scale::sweep) return;
  for (const DType dtype : all_dtypes) {
    const auto add = [&](const char* name, void (*test)(DType)) {
      add_test("Refinement", text(name, '_', name_of(dtype)), [=] { test(dtype); });
    };
    add("keeps_a_small_intercept", keeps_a_small_intercept);
    add("leaves_its_neighbours_alone", leaves_its_neighbours_alone);
    add("reports_the_new_residual", reports_the_new_residual);
    add("spares_a_column_near_underflow", spares_a_column_near_underflow);
  }
}

}  // namespace solvent::conformance
