// The judge itself: it passes LAPACK's answers, and no wrong ones.
#include <gtest/gtest.h>

#include <cmath>

#include "conformance/checks.hpp"
#include "conformance/structure.hpp"
#include "contract/reference.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

struct Solved {
  Solved(const Call& what, Member given)
      : call(what),
        member(std::move(given)),
        problem{call.operation, call.dtype, member.inputs, call.options} {
    for (const Operand& output : outputs_of(call)) answer.emplace_back(output.rows, output.cols);
    const std::size_t count = answer.size();
    answer = lapack_answer(problem, answer);
    answer.resize(count);
  }
  Solved(const Call& what, Kind kind)
      : Solved(what, Members().make(what, static_cast<Index>(kind))) {}

  bool accepts(const Outputs& outputs) const { return judge(problem, outputs).ok(); }
  std::string fault(const Outputs& outputs) const {
    return structural_fault(call, member, outputs, 0);
  }

  Call call;
  Member member;
  Problem problem;
  Outputs answer;
};

/// LAPACK's errors are small, which a wrong formula would hide by raising the bound. Any output
/// that is off by 30,000 eps in one entry, or holds a NaN, is refused.
void expect_discernment(const Call& call, Kind kind) {
  SCOPED_TRACE(text(describe(call), ", ", name_of(kind)));
  const Solved solved(call, kind);
  const double eps = epsilon_of(call.dtype);
  for (const Measure& found : measure(solved.problem, solved.answer)) {
    EXPECT_LT(found.error, 40 * eps) << found.name;
  }
  for (std::size_t i = 0; i < solved.answer.size(); ++i) {
    const Matrix& output = solved.answer[i];
    // Undefined residuals, and determinants beyond the type's range.
    if (!is_finite(output) || norm(output) == 0) continue;
    Outputs wrong = solved.answer;
    if (outputs_of(call)[i].dtype == DType::int32) {
      wrong[i](0) += output(0).real() > 0 ? -1 : 1;
    } else {
      const double lenience = call.is(Op::slogdet) && kind != Kind::separated ? 30 : 1;
      wrong[i](0) += double(norm(output)) * 30000 * eps * lenience * (call.n > 100 ? 10 : 1);
    }
    // Residuals that are far below the size of B cannot be wrong by much.
    if (!(call.is(Op::lstsq) && i == 1 && call.m <= call.n)) {
      EXPECT_FALSE(solved.accepts(wrong)) << "output " << i;
    }
    if (outputs_of(call)[i].dtype == DType::int32) continue;
    wrong[i](0) = NAN;
    EXPECT_FALSE(solved.accepts(wrong)) << "NaN in output " << i;
  }
}

TEST(Judge, TellsRightFromWrongInEveryMode) {
  for (const Op operation : all_operations()) {
    for (const DType dtype : all_dtypes) {
      for (const auto& [m, n] : {std::pair{5, 5}, {7, 4}, {3, 6}}) {
        const Call call{operation, dtype, m, n};
        if (call.needs_square() && m != n) continue;
        for (const Call& mode : modes_of(call, std::array<Index, 1>{2})) {
          if (mode.options.rcond || mode.options.atol > 0) continue;
          for (const Kind kind : {Kind::separated, Kind::huge, Kind::tiny})
            expect_discernment(mode, kind);
        }
      }
    }
  }
}

TEST(Judge, EstimatesForLargeMatrices) {
  constexpr Index n = largest_exact_size + 10;
  for (const Op operation :
       {Op::cholesky, Op::lu_factor, Op::solve, Op::inv, Op::qr, Op::qr_pivoted, Op::qr_r,
        Op::qr_reflectors, Op::eigh, Op::eigvalsh, Op::svd, Op::svdvals}) {
    expect_discernment({operation, DType::float64, n, n}, Kind::separated);
  }
}

TEST(Judge, RefusesRFromTheNormalEquations) {
  const Matrix a{{1, 1}, {0, 1e-9}};
  const Solved solved({Op::qr_r, DType::float64, 2, 2}, Member{"nearly singular", {a}});
  EXPECT_TRUE(solved.accepts({a}));
  EXPECT_FALSE(solved.accepts({{{1, 1}, {0, 0}}}));
}

TEST(Judge, RefusesAPivotedQrThatOnlyMultipliesOut) {
  const Matrix eye = identity(3, 3), in_order{{0}, {1}, {2}};
  const auto accepts = [](const Matrix& a, const Outputs& outputs) {
    return Solved({Op::qr_pivoted, DType::float64, 3, 3}, Member{"given", {a}}).accepts(outputs);
  };
  const auto accepts_as_its_own_r = [&](const Matrix& a) { return accepts(a, {eye, a, in_order}); };
  EXPECT_TRUE(accepts_as_its_own_r({{1, 0, 0}, {0, 1, 0}, {0, 0, 1 + 1e-8}}));
  EXPECT_FALSE(accepts_as_its_own_r({{1, 0, 0}, {0, 1, 0}, {0, 0, 1 + 1e-6}}));
  // The diagonal falls, but the last column is longer than the second pivot.
  EXPECT_FALSE(accepts_as_its_own_r({{1, 0, 0}, {0, 5e-15, 4e-15}, {0, 0, 4e-15}}));
  EXPECT_FALSE(accepts_as_its_own_r({{9, 0, 0}, {1, 3, 0}, {0, 0, 1}}));

  const Matrix zero(3, 3);
  EXPECT_TRUE(accepts(zero, {eye, zero, {{2}, {0}, {1}}}));
  EXPECT_FALSE(accepts(zero, {eye, zero, {{0}, {1}, {1}}}));
  EXPECT_FALSE(accepts(zero, {eye, zero, {{1}, {2}, {3}}}));
}

TEST(Judge, RefusesASolutionThatIsNotTheShortest) {
  const Solved solved({Op::lstsq, DType::float64, 2, 2},
                      Member{"ones", {{{1, 1}, {1, 1}}, {{1}, {3}}}});
  EXPECT_TRUE(solved.accepts({{{1}, {1}}}));
  EXPECT_FALSE(solved.accepts({{{2}, {0}}}));
}

TEST(Judge, TakesTheLeastNormFromTheSingularVectors) {
  // Rank 1 is kept. The vector is (1, 1e-13 i), and the longer row points along (1, 0).
  const Problem problem{
      Op::pinv, DType::complex128, {Matrix{{1, 0}, {Scalar(0, 1e-9), 1e-4}}}, {.rcond = 0.1}};
  const auto least_norm = [&](Scalar second) {
    const Matrix x{{1, Scalar(0, -1e-9)}, {second, second * Scalar(0, -1e-9)}};
    return measure(problem, {x}, true).back().error / epsilon_of(problem.dtype);
  };
  EXPECT_LT(least_norm({0, 1e-13}), 1);
  EXPECT_GT(least_norm(0), 400);
  EXPECT_GT(least_norm({0, -1e-13}), 800);
}

TEST(Judge, ExcusesUnderflowOnlyWhereTheSolutionIsOutOfRange) {
  const auto error_of_zero = [](double a, double b) {
    return measure({Op::solve, DType::float32, {Matrix{{Scalar(a)}}, Matrix{{Scalar(b)}}}},
                   {Matrix(1, 1)})[0]
        .error;
  };
  EXPECT_LT(error_of_zero(0x1p100, 0x1p-60), epsilon_of(DType::float32));
  EXPECT_GT(error_of_zero(0x1p100, 0x1p-40), 20 * epsilon_of(DType::float32));
}

TEST(Judge, LetsRoundingDropASingularValueAtTheCutoff) {
  constexpr Index n = 40;
  for (const double above_cutoff : {1.0, 20.0}) {
    Matrix a(n, n), b(n, 1), x(n, 1);
    a(0, 0) = b(0) = x(0) = 1;
    a(1, 1) = (n + above_cutoff) * epsilon_of(DType::float32);
    b(1) = 0x1p-6;
    EXPECT_EQ(judge({Op::lstsq, DType::float32, {a, b}}, {x}).ok(), above_cutoff < 2);
  }
}

TEST(Judge, AllowsTheLastBitOfASubnormalSolutionUnderACutoff) {
  const auto fault = [](double x) {
    Call call{Op::lstsq, DType::float32, 1, 1};
    call.options.rcond = 0.1;
    call.unusual_outputs = true;
    Trial trial{call, "own", {{"subnormal", {Matrix{{0x1p100}}, Matrix{{0x1p-47}}}}}};
    trial.outputs = {{Matrix{{x}}}};
    trial.statuses = {0};
    return assess(trial, 0).fault;
  };
  EXPECT_EQ(fault(5 * 0x1p-149), "");
  EXPECT_NE(fault(8 * 0x1p-149), "");
}

TEST(Judge, ChecksAMemberWhoseStatusIsOpen) {
  const auto fault = [](const Matrix& a, const Matrix& factor, std::int32_t status) {
    Trial trial{{Op::cholesky, DType::float64, 2, 2}, "own", {{"open", {a}, std::nullopt}}};
    trial.outputs = {{factor}};
    trial.statuses = {status};
    return assess(trial, 0).fault;
  };
  const Matrix unit = identity(2, 2), ones{{1, 1}, {1, 1}}, failed = scaled(ones, NAN);
  EXPECT_EQ(fault(unit, unit, 0), "");
  EXPECT_EQ(fault(ones, failed, 2), "");
  EXPECT_NE(fault(ones, unit, 0), "");
  EXPECT_NE(fault(ones, failed, 1), "");
  EXPECT_NE(fault(unit, failed, 2), "");
}

TEST(Judge, RefusesVectorsThatAreNotOrthonormal) {
  const Solved solved({Op::svd, DType::float32, 3, 3}, Kind::zero);
  EXPECT_TRUE(solved.accepts({identity(3, 3), Matrix(3, 1), identity(3, 3)}));
  EXPECT_FALSE(solved.accepts({Matrix(3, 3), Matrix(3, 1), identity(3, 3)}));
}

TEST(Judge, RaisesTheBoundToTenTimesLapacks) {
  // Partial pivoting doubles the last column at each step.
  constexpr Index n = 20;
  Matrix a = identity(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) a(i, j) = -1;
    a(i, n - 1) = float(1 + std::sin(double(i)) / 3);
  }
  const Solved solved({Op::lu_factor, DType::float32, n, n}, Member{"growth", {a}});
  const Measure found = judge(solved.problem, solved.answer).worst();
  EXPECT_GT(found.error, 20 * epsilon_of(DType::float32));
  EXPECT_DOUBLE_EQ(found.bound, 10 * found.error);
}

TEST(Judge, KnowsSpectraBeyondDoublePrecision) {
  constexpr Index n = 12;
  Matrix a = scaled(identity(n, n), 2);
  for (Index i = 1; i < n; ++i) a(i, i - 1) = std::conj(a(i - 1, i) = Scalar(0, 1));
  const auto w = eigenvalues(DType::complex128, a), s = singular_values(DType::complex128, a);
  for (std::size_t i = 0; i < n; ++i) {
    const WideReal exact = 2 - 2 * std::cos(std::acos(-1.0L) * (i + 1) / (n + 1));
    EXPECT_LT(std::abs(w[i] - exact), 1e-17L);
    EXPECT_LT(std::abs(s[n - 1 - i] - exact), 1e-17L);
  }
}

TEST(Judge, FindsFaultsOfStructure) {
  const Solved eigen({Op::eigh, DType::float64, 2, 2}, Kind::identity);
  EXPECT_EQ(eigen.fault({{{1}, {1}}, identity(2, 2)}), "");
  EXPECT_NE(eigen.fault({{{2}, {1}}, identity(2, 2)}), "");
  EXPECT_NE(eigen.fault({{{1}, {1}}, {{1, 0}, {0, -1}}}), "");

  const Solved cholesky({Op::cholesky, DType::float64, 2, 2}, Kind::identity);
  EXPECT_EQ(cholesky.fault({identity(2, 2)}), "");
  EXPECT_NE(cholesky.fault({{{1, 1e-300}, {0, 1}}}), "");

  const Solved lu({Op::lu_factor, DType::float64, 2, 2}, Kind::identity);
  EXPECT_EQ(lu.fault({identity(2, 2), {{0}, {1}}}), "");
  EXPECT_NE(lu.fault({identity(2, 2), {{1}, {2}}}), "");

  const Solved rank({Op::matrix_rank, DType::float64, 2, 2}, Kind::ones);
  EXPECT_EQ(rank.fault({{{1}}}), "");
  EXPECT_NE(rank.fault({{{2}}}), "");
}

}  // namespace
}  // namespace solvent::conformance
