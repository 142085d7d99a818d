#pragma once

#include "core/routines.hpp"

namespace solvent::cpu {

/// Every operation at every size, through the kernels of simd/.
core::FusedOperations& fused_operations();

}  // namespace solvent::cpu
