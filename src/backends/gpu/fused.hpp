#pragma once

#include <vector>

#include "backends/gpu/kernel_library.hpp"
#include "core/routines.hpp"

namespace solvent::gpu {

/// Our own kernels for whole operations on small matrices.
class FusedKernels final : public core::FusedOperations {
 public:
  FusedKernels(KernelLibrary& library, Launcher& launcher)
      : library_(library), launcher_(launcher) {}

  bool serves(Operation operation, DType dtype, std::int64_t m, std::int64_t n) const override;
  bool serves_function(MatrixFunction function, DType dtype, std::int64_t m,
                       std::int64_t n) const override;
  void run(const core::Problem& problem) override;

 private:
  void run_polar(const core::Problem& problem);

  KernelLibrary& library_;
  Launcher& launcher_;
};

/// Every kernel that a call of this operation and shape could use; empty if none serves it.
std::vector<KernelSpec> fused_kernel_specs(const Target& target, Operation operation, DType dtype,
                                           std::int64_t m, std::int64_t n);
std::vector<KernelSpec> polar_kernel_specs(const Target& target, DType dtype, std::int64_t m,
                                           std::int64_t n);

/// The largest m and n that fused kernels serve always, and for some types and operations.
inline constexpr int largest_fused_size = 32, furthest_fused_size = 40;

}  // namespace solvent::gpu
