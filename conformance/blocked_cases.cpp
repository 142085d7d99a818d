// Our own route on matrices that take several tiles, panels, or levels of a reduction tree.
#include "checks.hpp"
#include "plan.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

const std::vector<Kind> telling_kinds{Kind::random, Kind::ones, Kind::clustered,
                                      Kind::graded_both_up};

/// A plugin's `own` route, which never has pivoted QR, need not report an overflow.
void skip_unless_our_kernels() {
  const auto offered = routes(test_queue(), Op::qr_pivoted, DType::float32, 64, 64, 1);
  if (std::ranges::find(offered, "own") == offered.end())
    throw Skip{"this is a test of our kernels"};
}

void add_on_own_route(const Call& call, const std::vector<Kind>& kinds) {
  const auto body = [=] {
    std::vector<Index> slots{Members::with_nan};
    for (const Kind kind : kinds) slots.push_back(Index(kind));
    if (call.is(Op::cholesky)) slots.push_back(Members::refused);
    run_and_check(on_each_route(call, Members().make(call, slots), "own"));
  };
  add_test("Blocked",
           text(name_of(call.operation), '_', name_of(call.dtype), '_', call.m, 'x', call.n), body,
           "own");
}

/// Each step's update of the diagonal is just too small to change it.
void add_nearly_diagonal(Op operation, Index n, DType dtype = DType::float32) {
  const auto body = [=] {
    const double size = real_of(dtype) == DType::float32 ? 1.3e-4 : 5.6e-9;
    Matrix a =
        hermitian_from(scaled(generate(Kind::random, dtype, n, n, 1), size), Triangle::lower);
    for (Index i = 0; i < n; ++i) a(i, i) = 1.01;
    run_and_check(
        on_each_route({operation, dtype, n, n}, {{"nearly diagonal", {rounded(a, dtype)}}}, "own"));
  };
  add_test("Blocked", text("nearly_diagonal_", name_of(operation), '_', name_of(dtype), '_', n),
           body, "own");
}

/// Each step's update of the last two rows and columns, or of the right-hand side there, is just
/// too small to change them.
void add_arrow(Op operation, Index n) {
  const auto body = [=] {
    constexpr DType dtype = DType::float32;
    const Call call{operation, dtype, n, n};
    std::vector<Member> members;
    // The large entries come last, or in the middle.
    for (const Index end : {n, n / 2}) {
      Matrix a = scaled(identity(n, n), 0.02), b(n, 1);
      for (const Index i : {end - 2, end - 1}) {
        for (Index j = 0; j < end - 2; ++j) a(i, j) = a(j, i) = b(j, 0) = 3.4e-5;
        a(i, end - 2) = a(i, end - 1) = b(i, 0) = 1.0001;
        a(i, i) = 1.01;
      }
      members.push_back({text("arrow to ", end), {rounded(a, dtype)}});
      if (call.has_right_side()) members.back().inputs.push_back(rounded(b, dtype));
    }
    run_and_check(on_each_route(call, members, "own"));
  };
  add_test("Blocked", text("arrow_", name_of(operation), '_', n), body, "own");
}

/// A diagonal matrix whose one odd entry comes late.
void add_late_failures(Op operation, DType dtype, Index n) {
  const auto body = [=] {
    skip_unless_our_kernels();
    const Call call{operation, dtype, n, n};
    const auto with_entry = [&](const char* label, double entry, std::int32_t status) {
      Member member{label, {identity(n, n)}, status};
      member.inputs[0](n - 3, n - 3) = entry;
      if (call.has_right_side()) member.inputs.emplace_back(n, 1)(n - 3, 0) = 1;
      return member;
    };
    std::vector members{with_entry("ordinary", 2, status::ok),
                        with_entry("zero", 0, std::int32_t(n - 2))};
    if (!call.is(Op::cholesky)) {
      const double subnormal = real_of(dtype) == DType::float32 ? 0x1p-140 : 0x1p-1060;
      members.push_back(with_entry("overflowing", subnormal, status::not_finite));
    }
    run_and_check(on_each_route(call, members, "own"));
  };
  add_test("Blocked", text("late_failure_", name_of(operation), '_', name_of(dtype), '_', n), body,
           "own");
}

/// float32 at the ends of its range.
void extreme_scales() {
  skip_unless_our_kernels();
  constexpr DType dtype = DType::float32;
  constexpr Index n = 48;
  const auto check_one = [](const Call& call, const Member& member) {
    run_and_check(on_each_route(call, {member}, "own"));
  };
  // Each step of elimination doubles the last column.
  Matrix growing = identity(n, n), unit(n, 1);
  for (Index i = 0; i < 8; ++i) {
    for (Index j = 0; j < i; ++j) growing(i, j) = -1;
    growing(i, 7) = 1;
  }
  unit(0, 0) = 0x1p125;
  check_one({Op::solve, dtype, n, n}, {"growth", {scaled(growing, 0x1p125), unit}});

  Matrix spread = identity(n, n);
  spread(0, 0) = 0x1p-140;
  spread(0, 1) = spread(1, 0) = 0x1p-10;
  spread(1, 1) = 0x1p122;
  check_one({Op::cholesky, dtype, n, n}, {"subnormal pivot", {spread}});

  for (const Shape shape : {Shape{60, 6}, {45, 42}}) {
    Call call{Op::lstsq, dtype, shape.m, shape.n};
    call.options.singular_values = true;
    const Matrix a = identity(shape.m, shape.n), b = identity(shape.m, 1);
    check_one(call, {"overflowing", {scaled(a, 0x1p-100), scaled(b, 0x1p100)}, status::not_finite});
    Matrix graded = a;
    graded(0, 0) = 0x1p-100;
    call.options.rcond = 0;
    check_one(call, {"overflowing, graded", {graded, scaled(b, 0x1p31)}, status::not_finite});
  }
}

/// The table prefers the vendor for this call, but the emulator has none of its libraries.
void own_route_replaces_absent_library() {
  const Array a(test_queue(), DType::float32, {300, 300}),
      b(test_queue(), DType::float32, {300, 1});
  std::size_t bytes = 0;
  std::string route;
  Options options{.route_taken = &route};
  options.workspace_size = &bytes;
  solve_triangular(test_queue(), a, b, b, options);
  count_call();
  expect(route == "own", "the route is ", route);
}

/// One of each way through the host's plans, at the least size that takes it.
void add_for_instruments() {
  const std::vector<Kind> kinds{Kind::random, Kind::rank_deficient};
  if (scale() == Scale::emulator64) {
    for (const Op operation : {Op::cholesky, Op::solve, Op::eigh, Op::svd, Op::qr, Op::pinv}) {
      add_on_own_route({operation, DType::float64, 43, 43}, kinds);
    }
    add_on_own_route({Op::qr, DType::float64, 1030, 5}, kinds);
    for (const Index m : {7, 60}) add_on_own_route({Op::lstsq, DType::float64, m, 3}, kinds);
    return;
  }
  add_on_own_route({Op::cholesky, DType::complex128, 170, 170}, kinds);
  add_on_own_route({Op::solve, DType::complex128, 100, 100}, kinds);
  add_on_own_route({Op::qr, DType::complex128, 100, 100}, kinds);
  add_on_own_route({Op::qr, DType::float32, 1030, 5}, kinds);
  add_on_own_route({Op::lstsq, DType::float32, 5, 1030}, kinds);
  add_on_own_route({Op::svd, DType::float32, 1030, 5}, kinds);
  add_on_own_route({Op::lstsq, DType::float32, 60, 3}, kinds);
  add_late_failures(Op::cholesky, DType::complex128, 170);
  add_late_failures(Op::solve, DType::complex128, 100);
  add_late_failures(Op::solve, DType::complex64, 43);
  for (const Op operation : {Op::cholesky, Op::lu_factor}) add_arrow(operation, 128);
  add_arrow(Op::qr, 200);
  // With 64 KB of shared memory, several blocks share one of these.
  for (const Op operation : {Op::eigh, Op::svd}) {
    add_on_own_route({operation, DType::complex128, 92, 92}, {Kind::random});
  }
  if (scale() != Scale::sanitizer) return;
  for (const Op operation : {Op::cholesky, Op::inv, Op::qr, Op::eigh, Op::svd}) {
    add_on_own_route({operation, DType::float64, 260, 260}, {Kind::random});
  }
}

}  // namespace

void add_blocked_tests() {
  if (on_cpu() || (scale() != Scale::full && !instrumented())) return;
  if (scale() != Scale::emulator64) add_test("Blocked", "extreme_scales", extreme_scales, "own");
  if (scale() == Scale::emulator)
    add_test("Blocked", "absent_library", own_route_replaces_absent_library, "own");
  if (instrumented()) return add_for_instruments();
  for (const DType dtype : all_dtypes) {
    const auto turn = static_cast<std::size_t>(dtype);
    const Index middle = std::array{256, 129, 200, 140}[turn];
    const Index large = std::array{1024, 512, 500, 300}[turn];
    const auto [m, n] = std::array<Shape, 4>{{{900, 100}, {2100, 45}, {2500, 9}, {1100, 20}}}[turn];
    for (const Op operation : {Op::cholesky, Op::solve, Op::qr, Op::eigh, Op::svd}) {
      add_on_own_route({operation, dtype, middle, middle}, all_kinds());
      add_on_own_route({operation, dtype, large, large}, telling_kinds);
    }
    for (const Op operation : {Op::cholesky, Op::solve, Op::inv, Op::solve_triangular}) {
      for (const Index size : {Index{64}, middle}) add_late_failures(operation, dtype, size);
    }
    for (const Op operation :
         {Op::lu_factor, Op::inv, Op::qr_pivoted, Op::lstsq, Op::pinv, Op::eigvalsh}) {
      add_on_own_route({operation, dtype, middle, middle}, all_kinds());
    }
    for (const Op operation : {Op::qr, Op::qr_pivoted, Op::lstsq, Op::svd}) {
      add_on_own_route({operation, dtype, m, n}, all_kinds());
      // Judging a long least-norm solution takes long.
      if (operation != Op::lstsq) add_on_own_route({operation, dtype, n, m}, telling_kinds);
    }
    add_on_own_route({Op::lstsq, dtype, n, 130}, all_kinds());
    // Each leaves a triangle for one of the two fused kernels.
    add_on_own_route({Op::lstsq, dtype, middle, 16}, all_kinds());
    add_on_own_route({Op::lstsq, dtype, 60, 4 - Index(turn % 3)}, all_kinds());
  }
  for (const Op operation :
       {Op::cholesky, Op::lu_factor, Op::qr, Op::qr_pivoted, Op::eigh, Op::svd}) {
    for (const Index n : {192, 256, 512, 1024}) add_nearly_diagonal(operation, n);
  }
  // These take the fewest reflectors at a time.
  add_nearly_diagonal(Op::qr, 600, DType::float64);
  add_nearly_diagonal(Op::qr, 600, DType::complex128);
  for (const Op operation : {Op::cholesky, Op::lu_factor, Op::solve, Op::solve_triangular, Op::inv,
                             Op::qr, Op::qr_pivoted, Op::eigh, Op::svd}) {
    for (const Index n : {40, 64, 128, 192, 256, 512}) add_arrow(operation, n);
  }
  add_on_own_route({Op::lstsq, DType::complex64, 5, 1030}, {Kind::random});
  for (const Op operation : {Op::qr, Op::lstsq, Op::svd}) {
    add_on_own_route({operation, DType::float32, 300'000, 3}, telling_kinds);
  }
}

}  // namespace solvent::conformance
