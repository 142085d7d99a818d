// Binds polar to its kernel, which is planned as the SVD that it contains.
#include "backends/gpu/fused.hpp"
#include "backends/gpu/fused_plan.hpp"
#include "backends/gpu/operand.hpp"
#include "kernels/fused/arguments.hpp"
#include "kernels/fused/polar_flags.hpp"

namespace solvent::gpu {
namespace {

constexpr std::int64_t largest_in_one_lane = 4;
constexpr std::uint64_t polar_key = 1ULL << 60;

FusedPlan plan_for(const Target& target, DType dtype, std::int64_t n) {
  return {target, dtype, {kernels::Family::svd, kernels::mode::vectors, n, n}};
}

KernelSpec spec_of(const FusedPlan& plan) {
  KernelSpec spec = plan.spec();
  spec.file = "kernels/fused/polar.hpp";
  spec.entry = "solvent_polar";
  return spec;
}

bool has_polar(const Target& target, DType dtype, std::int64_t m, std::int64_t n) {
  if (m != n || n < 1 || n > largest_in_one_lane) return false;
  // Where shared memory is short, the plan gives a matrix several lanes.
  const FusedPlan plan = plan_for(target, dtype, n);
  return plan.fits() && plan.lanes() == 1;
}

}  // namespace

bool FusedKernels::serves_function(MatrixFunction function, DType dtype, std::int64_t m,
                                   std::int64_t n) const {
  return function == MatrixFunction::polar && has_polar(library_.target(), dtype, m, n);
}

void FusedKernels::run_polar(const core::Problem& problem) {
  const bool left = problem.side == Side::left;
  kernels::FusedArguments args{};
  args.a = operand(problem.inputs[0], left);
  args.out[0] = operand(problem.outputs[0], left);
  args.out[1] = operand(problem.outputs[1], left);
  args.status = operand(problem.status);
  args.batch = problem.batch();
  args.flags = problem.function->rotation ? kernels::flag::rotation : 0;
  const FusedPlan plan = plan_for(library_.target(), problem.dtype(), problem.n());
  launcher_.launch(library_.get(polar_key | plan.key(), [&plan] { return spec_of(plan); }),
                   plan.blocks_for(args.batch), &args);
}

std::vector<KernelSpec> polar_kernel_specs(const Target& target, DType dtype, std::int64_t m,
                                           std::int64_t n) {
  if (!has_polar(target, dtype, m, n)) return {};
  return {spec_of(plan_for(target, dtype, n))};
}

}  // namespace solvent::gpu
