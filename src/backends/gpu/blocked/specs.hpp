#pragma once

#include <vector>

#include "backends/gpu/runtime.hpp"
#include "solvent/system.hpp"

namespace solvent::gpu {

/// The kernels that the blocked routines launch for this operation and shape, with one right-hand
/// side and with n; empty if they do not serve it.
std::vector<KernelSpec> blocked_kernel_specs(const Target& target, Operation operation, DType dtype,
                                             std::int64_t m, std::int64_t n);

}  // namespace solvent::gpu
