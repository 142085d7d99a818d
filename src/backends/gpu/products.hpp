#pragma once

#include "backends/gpu/kernel_library.hpp"
#include "backends/gpu/operand.hpp"
#include "core/products.hpp"

namespace solvent::gpu {

/// Our own kernels for small dense products, and for sparse ones.
class ProductKernels final : public core::Products {
 public:
  ProductKernels(KernelLibrary& library, Launcher& launcher)
      : library_(library), launcher_(launcher) {}

  bool has(ProductOperation operation, DType dtype, std::int64_t size) const override;
  Needs needs() const override { return {.canonical = false, .row_of = true, .blas_forms = false}; }

  bool gemm(core::Call& call, const core::Gemm& gemm) override;
  void spmm(core::Call& call, const core::SparseProduct& product) override;
  void sddmm(core::Call& call, const core::SparseProduct& product) override;

 private:
  KernelLibrary& library_;
  Launcher& launcher_;
};

/// Every kernel that a matmul with an m x n result could use.
std::vector<KernelSpec> matmul_kernel_specs(const Target& target, DType dtype, std::int64_t m,
                                            std::int64_t n);
/// Those of spmm or of sddmm.
std::vector<KernelSpec> sparse_kernel_specs(ProductOperation operation, DType dtype);

}  // namespace solvent::gpu
