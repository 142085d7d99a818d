// The CPU's own route on the largest matrices that its route table gives it, on longer ones, which
// it serves without LAPACK, and on those whose rounding errors add up. And the vendor route's
// reductions.
#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "plan.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

std::string title_of(const Call& call) {
  return text(name_of(call.operation), '_', name_of(call.dtype), '_', call.m, 'x', call.n);
}

std::vector<Member> members_of(const Call& call, const std::vector<Kind>& kinds) {
  std::vector<Index> slots{Members::with_nan};
  for (const Kind kind : kinds) slots.push_back(Index(kind));
  return Members().make(call, slots);
}

void add_lane_test(const Call& call, const std::vector<Kind>& kinds) {
  const auto body = [=] { run_and_check({{call, "own", members_of(call, kinds)}}); };
  add_test("Lanes", title_of(call), body, "own");
}

/// Each gives a large entry many updates or terms of about `small` squared, all of one sign.
enum class Drift { arrow, arrow_with_head, nearly_diagonal, nearly_tridiagonal };

/// Hermitian, and positive definite.
Matrix drifting(Drift drift, Index n, Scalar small) {
  Matrix a(n, n);
  if (drift == Drift::arrow || drift == Drift::arrow_with_head) {
    const bool has_head = drift == Drift::arrow_with_head;
    for (Index i = 0; i < n; ++i) {
      a(i, i) = 0.02;
      a(n - 1, i) = small * (has_head ? 0.14 : 0.02);
    }
    a(n - 1, n - 1) = has_head ? 1.3 : 1.0001;
    if (has_head) a(0, 0) = a(n - 1, 0) = 1.1;
  } else {
    std::ranges::fill(a.values(), small / 2.0);
    for (Index i = 0; i < n; ++i) a(i, i) = 1.01;
    for (Index i = 1; i < n && drift == Drift::nearly_tridiagonal; ++i) a(i, i - 1) = 0.3;
  }
  return hermitian_from(a, Triangle::lower);
}

std::vector<Member> drifting_members(const Call& call, const std::vector<Drift>& drifts) {
  Matrix x(call.n, 1);
  std::ranges::fill(x.values(), 0.001);
  x(call.n - 1) = 1;
  const Scalar unit =
      (is_complex(call.dtype) ? Scalar(0.6, 0.8) : 1) * std::sqrt(epsilon_of(call.dtype));
  std::vector<Member> members;
  for (const Drift drift : drifts) {
    for (const double size : {0.3, 0.45, 0.65, 1.2}) {
      const Matrix a = rounded(drifting(drift, call.n, size * unit), call.dtype);
      members.push_back({text("drift ", int(drift), " of ", size), {a}});
      if (call.has_right_side()) members.back().inputs.push_back(rounded(a * x, call.dtype));
    }
  }
  return members;
}

/// LAPACK drifts on these too, and only its luck decides the contract's bound. So they are held to
/// the least bound that it can give.
void add_drift_test(Op operation, DType dtype, Index n, const std::vector<Drift>& drifts) {
  const auto body = [=] {
    const Call call{operation, dtype, n, n};
    const double eps = epsilon_of(dtype);
    const std::vector<Member> members = drifting_members(call, drifts);
    for (const Trial& trial : run_and_check({{call, "own", members}})) {
      for (std::size_t i = 0; i < members.size(); ++i) {
        for (const Measure& each :
             measure({operation, dtype, members[i].inputs}, trial.outputs[i])) {
          expect(each.error <= 20 * eps, describe(trial), ", ", members[i].label, ": ", each.name,
                 ' ', each.error / eps, " eps");
        }
      }
    }
  };
  add_test("Lanes", text("drift_", name_of(operation), '_', name_of(dtype), '_', n), body, "own");
}

void add_drift_tests() {
  using enum Drift;
  for (const DType dtype : {DType::float32, DType::complex64, DType::float64}) {
    for (const Op operation : {Op::cholesky, Op::lu_factor, Op::solve, Op::qr, Op::qr_reflectors,
                               Op::qr_pivoted, Op::lstsq}) {
      add_drift_test(operation, dtype, 190, {arrow, arrow_with_head, nearly_diagonal});
    }
    add_drift_test(Op::qr_pivoted, dtype, 32, {nearly_diagonal});
    add_drift_test(Op::eigh, dtype, 128, {nearly_tridiagonal});
  }
  add_drift_test(Op::qr, DType::complex64, 96, {arrow});
  add_drift_test(Op::qr, DType::float32, 600, {nearly_diagonal});
}

/// In a batch, so that the BLAS gets one thread. The sizes leave the last block short, or just
/// full.
void add_reduction_test(const Call& call) {
  const auto body = [=] {
    using enum Drift;
    // Large complex matrices take long to judge.
    const bool is_costly = is_complex(call.dtype) && call.n > 128;
    const std::vector few{Kind::random, Kind::ones, Kind::graded_both_up, Kind::zero_first_column};
    run_and_check({{call, "vendor", members_of(call, is_costly ? few : all_kinds())}});
    if (call.m != call.n) return;
    const std::vector drifts{arrow, arrow_with_head, nearly_diagonal, nearly_tridiagonal};
    run_and_check({{call, "vendor", drifting_members(call, drifts)}});
  };
  add_test("Reductions", text(title_of(call), call.options.full_matrices ? "_full" : ""), body,
           "vendor");
}

void add_reduction_tests() {
  for (const DType dtype : all_dtypes) {
    const Index n = real_of(dtype) == DType::float32 ? 160 : 131;
    for (const Op operation : {Op::eigh, Op::svd, Op::qr})
      add_reduction_test({operation, dtype, n, n});
    for (const Op operation : {Op::eigh, Op::eigvalsh, Op::svd, Op::svdvals}) {
      add_reduction_test({operation, dtype, n - 95, n - 95});
    }
    for (const Op operation : {Op::qr, Op::lstsq})
      add_reduction_test({operation, dtype, n + 19, n});
    add_reduction_test({Op::qr, dtype, n, n + 40});
    for (Call call : {Call{Op::svd, dtype, 83, 50}, Call{Op::qr, dtype, n + 40, n}}) {
      call.options.full_matrices = true;
      add_reduction_test(call);
    }
  }
}

}  // namespace

void add_lane_tests() {
  if (!on_cpu() || scale() != Scale::cpu) return;
  add_drift_tests();
  add_reduction_tests();
  // Sums of equal terms, and rotations in a cluster, are where rounding errors can add up.
  const std::vector<Kind> kinds{Kind::random, Kind::ones, Kind::clustered, Kind::graded_both_up};
  for (const DType dtype : all_dtypes) {
    const Index largest = real_of(dtype) == DType::float32 ? 192 : 128;
    for (const Op operation : {Op::cholesky, Op::solve, Op::qr, Op::eigh, Op::svd}) {
      add_lane_test({operation, dtype, largest, largest}, is_complex(dtype) ? kinds : all_kinds());
    }
    for (const Op operation : {Op::qr, Op::lstsq, Op::svd}) {
      add_lane_test({operation, dtype, 512, 32}, kinds);
    }
  }
  for (const Op operation : {Op::qr, Op::lstsq, Op::svd}) {
    add_lane_test({operation, DType::float32, 300'000, 3}, {Kind::random, Kind::ones});
  }
}

}  // namespace solvent::conformance
