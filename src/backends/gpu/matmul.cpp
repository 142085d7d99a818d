#include <cstdlib>

#include "backends/gpu/fused.hpp"
#include "backends/gpu/fused_plan.hpp"
#include "backends/gpu/products.hpp"
#include "core/combine.hpp"
#include "kernels/fused/matmul_arguments.hpp"

namespace solvent::gpu {
namespace {

FusedPlan plan_for(const Target& target, DType dtype, std::int64_t m, std::int64_t n,
                   std::int64_t k) {
  return {target, dtype, {kernels::Family::matmul, 0, m, n, k}};
}

bool has_matmul(const Target& target, DType dtype, std::int64_t size) {
  if (size > largest_fused_size) return false;
  // Padding is to multiples of 8.
  const std::int64_t padded = std::max<std::int64_t>((size + 7) / 8 * 8, 1);
  return target.warp_size <= 32 || plan_for(target, dtype, padded, padded, padded).fits();
}

}  // namespace

bool ProductKernels::has(ProductOperation operation, DType dtype, std::int64_t size) const {
  return is_matrix_type(dtype) &&
         (operation != ProductOperation::matmul || has_matmul(library_.target(), dtype, size));
}

bool ProductKernels::gemm(core::Call& call, const core::Gemm& given) {
  if (call.is_query()) return true;
  // The kernel moves whole packs along rows.
  const core::Matrices& c = given.c;
  const bool by_columns =
      c.rows > 1 && c.cols > 1 && std::abs(c.row_stride) < std::abs(c.col_stride);
  const core::Gemm gemm = by_columns ? given.transposed() : given;
  const kernels::MatmulArguments arguments{
      operand(gemm.a),
      operand(gemm.b),
      operand(gemm.c),
      operand(gemm.bias),
      c.batch,
      static_cast<int>(gemm.c.rows),
      static_cast<int>(gemm.c.cols),
      static_cast<int>(gemm.a.cols),
      gemm.conjugate_a,
      gemm.conjugate_b,
      core::epilogue_of(gemm.alpha, gemm.beta, gemm.activation)};
  const FusedPlan plan =
      plan_for(library_.target(), c.dtype, arguments.m, arguments.n, arguments.k);
  launcher_.launch(library_.get(plan.key(), [&plan] { return plan.spec(); }),
                   plan.blocks_for(c.batch), &arguments);
  return true;
}

std::vector<KernelSpec> matmul_kernel_specs(const Target& target, DType dtype, std::int64_t m,
                                            std::int64_t n) {
  std::vector<KernelSpec> specs;
  if (std::min(m, n) < 1) return specs;
  for (std::int64_t k = 1; has_matmul(target, dtype, std::max({m, n, k})); ++k) {
    specs.push_back(plan_for(target, dtype, m, n, k).spec());
    if (m != n) specs.push_back(plan_for(target, dtype, n, m, k).spec());
  }
  return specs;
}

}  // namespace solvent::gpu
