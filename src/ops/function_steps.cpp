#include "ops/function_steps.hpp"

#include <algorithm>

#include "core/products.hpp"
#include "ops/compose.hpp"

namespace solvent::ops {

// On our own route, what a plugin has no kernel for goes to its routines.
void perform(Steps& steps, Problem part) {
  part.status = steps.scratch(DType::int32, 1, 1);
  if (steps.has_fused(part)) {
    steps.run_fused(part);
  } else {
    core::OwnRoutines* routines = steps.context().stream().own_routines();
    const bool own = steps.route().is_own() && routines != nullptr &&
                     routines->serves(part.operation, part.dtype(), part.m(), part.n());
    compose_chunk(steps.context(), part, {.routines = own ? routines : nullptr});
  }
  const Matrices any_entry = part.inputs[0].corner(1, 1);
  steps.judge(Expect::status, any_entry, part.status);
}

void multiply(Steps& steps, Transpose transpose_a, const Matrices& a, Transpose transpose_b,
              const Matrices& b, const Matrices& c) {
  core::Call& call = steps.context();
  if (steps.route().is_own()) {
    const core::Call::Scope scope(call);
    core::Products* products = call.stream().own_products();
    const std::int64_t size = std::max({a.rows, a.cols, b.rows, b.cols});
    const core::Gemm gemm{.a = transpose_a == Transpose::none ? a : a.transposed(),
                          .b = transpose_b == Transpose::none ? b : b.transposed(),
                          .c = c,
                          .conjugate_a = is_complex(a.dtype) && transpose_a == Transpose::adjoint,
                          .conjugate_b = is_complex(b.dtype) && transpose_b == Transpose::adjoint};
    if (products != nullptr && !products->needs().blas_forms &&
        products->has(ProductOperation::matmul, c.dtype, size) && products->gemm(call, gemm)) {
      return;
    }
    if (core::OwnRoutines* routines = call.stream().own_routines()) {
      return routines->gemm(call, transpose_a, transpose_b, a, b, c);
    }
  }
  steps.call(Routine::gemm, &Routines::gemm, transpose_a, transpose_b, a, b, c);
}

void mirror_lower(Steps& steps, const Matrices& work) {
  steps.copy(work.transposed(), work,
             {.band = above_diagonal, .outside = Outside::leave, .conjugate = true});
}

void store_hermitian(Steps& steps, const Matrices& work, const Matrices& output, Rescale rescale) {
  mirror_lower(steps, work);
  steps.fail_overflow(work, rescale);
  steps.store(work, output, {.real_diagonal = true, .rescale = rescale});
}

}  // namespace solvent::ops
