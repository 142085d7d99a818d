// Small problems whose answers are known, on every route.
#include <cmath>

#include "checks.hpp"
#include "plan.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

void lstsq_of_rank_two(DType dtype) {
  const Matrix a{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const Matrix x = scaled({{5, 2, -1}, {2, 2, 2}, {-1, 2, 5}}, 1.0 / 6);
  for (const Trial& trial :
       run_and_check(on_each_route({Op::lstsq, dtype, 3, 3, 3}, {{"1 to 9", {a, a}}}))) {
    expect_near(trial, 0, 0, x, 100);
    expect_near(trial, 0, 2, {{2}}, 0);
  }
}

const Matrix exchange{{0, 1}, {1, 0}};

void solve_pivots(DType dtype) {
  const Matrix b{{1}, {2}};
  const std::vector<Member> members{{"exchange", {exchange, b}},
                                    {"tiny corner", {rounded({{1e-20, 1}, {1, 1}}, dtype), b}}};
  for (const Trial& trial : run_and_check(on_each_route({Op::solve, dtype, 2, 2}, members))) {
    expect_near(trial, 0, 0, {{2}, {1}}, 0);
    expect_near(trial, 1, 0, {{1}, {1}}, 2);
  }
}

/// The candidates differ only in their low bits, and the first is far the smallest.
void largest_subnormal_is_the_pivot() {
  const Matrix a{{0x1p-70, 0.7, 0.3}, {0x1p-40, 0.2, 0.9}, {0x1.5p-41, 0.5, 0.1}};
  const Matrix b{{1}, {1.1}, {0.6}};
  run_and_check(on_each_route({Op::solve, DType::float64, 3, 3},
                              {{"subnormal column", {scaled(a, 0x1p-1000), scaled(b, 0x1p-1000)}}},
                              "own"));
}

void pivots_count_from_zero(DType dtype) {
  const std::vector<Member> members{{"exchange", {exchange}}, {"identity", {identity(2, 2)}}};
  for (const Trial& trial : run_and_check(on_each_route({Op::lu_factor, dtype, 2, 2}, members))) {
    expect_near(trial, 0, 1, {{1}, {1}}, 0);
    expect_near(trial, 1, 1, {{0}, {1}}, 0);
  }
  for (const Trial& trial : run_and_check(on_each_route({Op::det, dtype, 2, 2}, members))) {
    expect_near(trial, 0, 0, {{-1}}, 0);
    expect_near(trial, 1, 0, {{1}}, 0);
  }
}

void cholesky_of_one_indefinite(DType dtype) {
  const Member good{"good", {{{4, 2}, {2, 10}}}}, bad{"indefinite", {{{1, 2}, {2, 1}}}, 2};
  for (const Trial& trial :
       run_and_check(on_each_route({Op::cholesky, dtype, 2, 2}, {good, bad, good}))) {
    expect_near(trial, 0, 0, {{2, 0}, {1, 3}}, 4);
    expect_near(trial, 2, 0, {{2, 0}, {1, 3}}, 4);
  }
}

/// Among entries of equal size the first is made positive, whatever rounding did to them.
void signs_of_tied_entries(DType dtype) {
  const std::vector<Member> members{{"tied", {{{2, 1}, {1, 2}}}}};
  for (const Trial& trial : run_and_check(on_each_route({Op::eigh, dtype, 2, 2}, members))) {
    expect_near(trial, 0, 1, scaled({{1, 1}, {-1, 1}}, std::sqrt(0.5)), 10);
  }
  for (const Trial& trial : run_and_check(on_each_route({Op::svd, dtype, 2, 2}, members))) {
    expect_near(trial, 0, 2, scaled({{1, 1}, {1, -1}}, std::sqrt(0.5)), 10);
  }
}

/// Each member has its NaN or Inf in another place, and so in another lane's hands.
void non_finite_anywhere(const Call& call) {
  const Member good = Members().make(call, Members::plain);
  std::vector<Member> members;
  const auto add = [&](std::size_t input, Index i, Index j) {
    Member& bad = members.emplace_back(good);
    const double value = std::array<double, 3>{NAN, HUGE_VAL, -HUGE_VAL}[members.size() % 3];
    Scalar& entry = bad.inputs[input](i, j);
    is_complex(call.dtype) && i != j&& members.size() % 2 == 0 ? entry.imag(value)
                                                               : entry.real(value);
    bad.label = text(entry, " at (", i, ", ", j, ") of input ", input);
    bad.status = status::not_finite;
  };
  for (Index i = 0; i < call.m && call.has_right_side(); i += 1 + call.m / 4) {
    add(good.inputs.size() - 1, i, 0);
  }
  for (Index i = 0; i < call.m; ++i) {
    for (Index j = 0; j < (call.reads_one_triangle() ? i + 1 : call.n); ++j) {
      if ((i + 3 * j) % std::max<Index>(call.m * call.n / 24, 1) == 0) add(0, i, j);
    }
  }
  members.push_back(good);
  std::vector<Trial> trials = on_each_route(call, members);
  std::erase_if(trials, [](const Trial& trial) { return trial.route.starts_with("vendor:"); });
  run_and_check(std::move(trials));
}

/// Member p fails at pivot p, by a negative entry or a zero, and has good neighbours.
void failure_at_each_pivot(const Call& call) {
  const Member good = Members().make(call, Members::plain);
  std::vector<Member> members{good};
  for (Index p = 0; p < call.k(); ++p) {
    Member& bad = members.emplace_back(good);
    Matrix& a = bad.inputs[0];
    for (Index i = 0; i < call.m && !call.is(Op::cholesky); ++i) a(i, p) = 0;
    a(p, p) *= p % 2 == 0 ? -1 : 0;
    bad.label = text("bad pivot ", p + 1);
    bad.status = p + 1;
    if (p % 4 == 3) members.push_back(good);
  }
  run_and_check(on_each_route(call, members));
}

/// The main tests give only their first modes every kind of matrix.
void degenerate_in_each_mode(const Call& call) {
  const std::vector<Index> slots{Index(Kind::zero),
                                 Index(Kind::ones),
                                 Index(Kind::rank_one),
                                 Index(Kind::zero_first_column),
                                 Index(Kind::repeated_column),
                                 Index(Kind::upper_triangular),
                                 Index(Kind::repeated)};
  Members members;
  for (const Call& mode : modes_of(call, std::array<Index, 1>{1})) {
    run_and_check(on_each_route(mode, members.make(mode, slots)));
  }
}

/// Cancellation leaves a pivot whose reciprocal overflows, though no entry is subnormal.
void subnormal_pivot(DType dtype) {
  const double least = real_of(dtype) == DType::float32 ? 0x1p-126 : 0x1p-1022;
  const Matrix a{{2 * least, 2 * least, 0}, {least, 1.125 * least, 0}, {0, 0, 1}};
  run_and_check(on_each_route({Op::lu_factor, dtype, 3, 3}, {{"subnormal pivot", {a}}}));
  if (!on_cpu()) return;
  run_and_check(
      on_each_route({Op::slogdet, dtype, 3, 3},
                    {{"small", {scaled(Matrix{{1, 2, 0}, {3, 4, 0}, {0, 1, 5}}, 16 * least)}},
                     {"subnormal pivot", {a}}}));
}

int max_exponent(DType dtype) { return real_of(dtype) == DType::float32 ? 127 : 1023; }

/// Two blocks of small integers along the diagonal, each times a power of two, as are their rows
/// of B. The first block has two rows.
Member with_scaled_blocks(const Call& call, int first, int second) {
  Matrix a{{2, 1, 0, 0, 0}, {-3, 4, 0, 0, 0}, {0, 0, 4, 1, -1}, {0, 0, 1, 3, 2}, {0, 0, 1, -2, 5}};
  Matrix b{{1, -2}, {3, 1}, {2, 2}, {-1, 3}, {3, 1}};
  for (Index i = 0; i < 5; ++i) {
    const double scale = std::ldexp(1.0, i < 2 ? first : second);
    if (is_complex(call.dtype) && !call.is(Op::cholesky_solve)) a(i, i).imag(1);
    for (Index j = 0; j < 5; ++j) {
      if (is_complex(call.dtype) && j != i) a(i, j).imag(-a(i, j).real());
      a(i, j) *= j < i && call.is(Op::lu_solve) ? 0.125 : scale;
    }
    for (Index j = 0; j < 2; ++j) b(i, j) *= scale;
  }
  Member member{text("blocks times 2^", first, " and 2^", second), {a}};
  if (call.is(Op::lu_solve)) member.inputs.push_back({{1}, {1}, {3}, {4}, {4}});
  if (call.has_right_side()) member.inputs.push_back(corner(b, 5, call.right_sides));
  return member;
}

/// Pivots whose squares or reciprocals leave the range, beside others that keep A from being
/// scaled. A normwise error hardly sees the lesser block, so a vendor's solution is also compared
/// with that of the plain member.
void extreme_pivots(const Call& call) {
  const int top = max_exponent(call.dtype);
  std::vector<std::pair<int, int>> exponents{
      {0, 0}, {0, -top * 56 / 100}, {-top * 7 / 10, 0}, {0, 0}};
  if (!call.is(Op::lstsq)) exponents.emplace_back(top * 6 / 10, -top * 6 / 10);
  // The results of the others would overflow.
  if (!call.is(Op::lstsq, Op::cholesky_solve, Op::inv))
    exponents.emplace_back(-top - 6, top / 4 - 3);
  std::vector<Member> members;
  members.reserve(exponents.size());
  for (const auto& [first, second] : exponents)
    members.push_back(with_scaled_blocks(call, first, second));

  std::vector<Trial> trials = on_each_route(call, members);
  for (Trial& trial : on_each_route(call, members, "vendor")) {
    trial.layout = Layout::in_place_of_a;
    trials.push_back(trial);
  }
  const bool compares = call.has_right_side() && !call.is(Op::lstsq);
  for (Trial& trial : run_and_check(std::move(trials))) {
    for (std::size_t i = 1; compares && trial.route.starts_with("vendor") && i < members.size();
         ++i) {
      const auto [first, second] = exponents[i];
      Matrix& x = trial.outputs[i][0];
      for (Index e = 0; call.is(Op::cholesky_solve) && e < x.rows() * x.cols(); ++e) {
        x(e % 5, e / 5) *= std::ldexp(1.0, e % 5 < 2 ? first : second);
      }
      expect_near(trial, i, 0, trial.outputs[0][0], first < -top ? 8192 : 64);
    }
  }
}

void extreme_pivots_in_each_operation(DType dtype) {
  for (const Op operation : {Op::lu_factor, Op::det, Op::slogdet, Op::inv, Op::solve, Op::lu_solve,
                             Op::solve_triangular, Op::cholesky_solve}) {
    for (const Call& mode : modes_of({operation, dtype, 5, 5}, std::array<Index, 1>{2})) {
      if (!mode.options.unit_diagonal) extreme_pivots(mode);
    }
  }
  extreme_pivots({Op::lstsq, dtype, 5, 5, 2, {.rcond = 0}});
}

/// A column's squares underflow in part or wholly, and large columns follow it.
void tiny_columns(DType dtype) {
  const Call call{Op::qr_reflectors, dtype, 6, 5};
  std::vector<Member> members;
  for (const int percent : {0, 50, 52, 54, 56, 58, 0, 70, 102}) {
    Matrix a = generate(Kind::random, dtype, 6, 5, percent);
    for (Index i = 0; i < 6; ++i) {
      a(i, percent % 3) *= std::ldexp(1.0, -max_exponent(dtype) * percent / 100);
    }
    members.push_back({text("a column tiny by ", percent, "% of the range"), {rounded(a, dtype)}});
  }
  run_and_check(on_each_route(call, members));
}

/// The last of the planned shapes for the fused kernels, and of the larger ones.
void add_at_two_sizes(const char* name, Op operation, DType dtype, void (*test)(const Call&)) {
  std::map<bool, Shape> last;
  for (const Shape shape : planned_shapes(operation, dtype, "own")) {
    last[std::max(shape.m, shape.n) > 32] = shape;
  }
  for (const auto& [larger, shape] : last) {
    add_test("Numbers", text(name, '_', name_of(operation), larger ? "_larger" : ""),
             [test, call = Call{operation, dtype, shape.m, shape.n}] { test(call); });
  }
}

}  // namespace

void add_number_tests() {
  add_test("Numbers", "largest_subnormal_is_the_pivot", largest_subnormal_is_the_pivot, "own");
  if (scale() == Scale::sweep || scale() == Scale::emulator64) return;
  for (const DType dtype : all_dtypes) {
    if (instrumented() && dtype != DType::float32) continue;
    const auto add = [&](const char* name, void (*test)(DType)) {
      add_test("Numbers", text(name, '_', name_of(dtype)), [=] { test(dtype); });
    };
    add("lstsq_of_rank_two", lstsq_of_rank_two);
    add("solve_pivots", solve_pivots);
    add("pivots_count_from_zero", pivots_count_from_zero);
    add("cholesky_of_one_indefinite", cholesky_of_one_indefinite);
    add("signs_of_tied_entries", signs_of_tied_entries);
    if (instrumented()) continue;
    add("subnormal_pivot", subnormal_pivot);
    add("extreme_pivots", extreme_pivots_in_each_operation);
    add("tiny_columns", tiny_columns);
  }
  for (const Op operation : all_operations()) {
    // Which entries these two read is LAPACK's business.
    if (operation == Op::form_q || operation == Op::apply_q) continue;
    const DType dtype = all_dtypes[static_cast<std::size_t>(operation) % all_dtypes.size()];
    add_at_two_sizes("non_finite_anywhere", operation, dtype, non_finite_anywhere);
    if (scale() == Scale::quick || instrumented()) continue;
    const Call call{operation, dtype, 0, 0};
    if (call.is(Op::cholesky, Op::lu_factor, Op::solve, Op::inv, Op::lu_solve,
                Op::solve_triangular)) {
      add_at_two_sizes("failure_at_each_pivot", operation, dtype, failure_at_each_pivot);
    }
    if (call.is(Op::qr, Op::qr_pivoted, Op::lstsq, Op::pinv, Op::eigh, Op::svd)) {
      add_at_two_sizes("degenerate_in_each_mode", operation, dtype, degenerate_in_each_mode);
    }
  }
}

}  // namespace solvent::conformance
