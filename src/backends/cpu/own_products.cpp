#include "backends/cpu/launch.hpp"
#include "backends/cpu/products.hpp"
#include "backends/cpu/sparse.hpp"

namespace solvent::cpu {
namespace {

class OwnProducts final : public core::Products {
 public:
  bool has(ProductOperation operation, DType dtype, std::int64_t /*size*/) const override {
    return operation != ProductOperation::matmul || is_matrix_type(dtype);
  }
  Needs needs() const override { return {.canonical = false, .blas_forms = false}; }

  bool gemm(core::Call& call, const core::Gemm& gemm) override {
    if (gemm.has_epilogue()) return false;
    if (call.is_query()) return true;
    simd::Job job{};
    job.method = simd::Method::matmul;
    job.a = operand(gemm.a);
    job.b = operand(gemm.b);
    job.out[0] = operand(gemm.c);
    job.conjugate = gemm.conjugate_a;
    job.conjugate_b = gemm.conjugate_b;
    job.alpha = {gemm.alpha.real(), gemm.alpha.imag()};
    job.beta = {gemm.beta.real(), gemm.beta.imag()};
    launch(job, gemm.c.dtype, gemm.c.batch);
    return true;
  }

  void spmm(core::Call& call, const core::SparseProduct& product) override {
    if (!call.is_query()) run_sparse(product, false);
  }
  void sddmm(core::Call& call, const core::SparseProduct& product) override {
    if (!call.is_query()) run_sparse(product, true);
  }

  void csr2coo(core::Call& call, const core::Sparse& pattern, std::int32_t* row_of) override {
    for (std::int32_t row = 0; row < pattern.rows && !call.is_query(); ++row) {
      std::fill(row_of + pattern.offsets[row], row_of + pattern.offsets[row + 1], row);
    }
  }
};

}  // namespace

core::Products& own_products() {
  static auto* instance = new OwnProducts;
  return *instance;
}

}  // namespace solvent::cpu
