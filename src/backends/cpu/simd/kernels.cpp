// Compiled once for each instruction set and type (SV_DTYPE), which together make SV_VARIANT.
// Each copy gets a namespace of that name, since its types and its instructions are its own.
#define SV_PASTE(first, second) first##second
#define SV_NAMED(prefix, variant) SV_PASTE(prefix, variant)
#define kernels SV_NAMED(kernels_, SV_VARIANT)

#include "backends/cpu/simd/cholesky.hpp"
#include "backends/cpu/simd/eigh.hpp"
#include "backends/cpu/simd/lstsq.hpp"
#include "backends/cpu/simd/matmul.hpp"
#include "backends/cpu/simd/qr.hpp"
#include "backends/cpu/simd/solve.hpp"

namespace solvent::kernels {
namespace {

void run(const Job& job, Worker& worker) {
  // In the order of Method.
  static constexpr void (*methods[])(const Job&, Worker&) = {
      run_cholesky, run_lu_factor, run_determinant, run_solve, run_substitute, run_qr,
      run_apply_q,  run_lstsq,     run_pinv,        run_eigh,  run_svd,        run_matmul};
  methods[static_cast<int>(job.method)](job, worker);
}

}  // namespace
}  // namespace solvent::kernels

namespace solvent::cpu::simd {
extern const Kernels SV_VARIANT{kernels::width, kernels::run};
}  // namespace solvent::cpu::simd
