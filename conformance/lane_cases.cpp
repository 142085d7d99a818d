// The CPU's own route on the largest matrices that its route table gives it, and on longer ones,
// which it serves when there is no LAPACK.
#include "checks.hpp"
#include "plan.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

void add_lane_test(const Call& call, const std::vector<Kind>& kinds) {
  const auto body = [=] {
    std::vector<Index> slots{Members::with_nan};
    for (const Kind kind : kinds) slots.push_back(Index(kind));
    run_and_check({{call, "own", Members().make(call, slots)}});
  };
  add_test("Lanes",
           text(name_of(call.operation), '_', name_of(call.dtype), '_', call.m, 'x', call.n), body,
           "own");
}

}  // namespace

void add_lane_tests() {
  if (!on_cpu() || scale() != Scale::cpu) return;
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
