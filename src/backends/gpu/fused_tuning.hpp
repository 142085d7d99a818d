#pragma once

#include "kernels/fused/layout.hpp"

namespace solvent::gpu {

/// The choices that affect a fused kernel's speed and compile time, but not what it can do.
struct Tuning {
  int lanes;
  int steps_per_copy;
  /// The compiler keeps registers few enough for this many warps on a multiprocessor.
  int resident_warps;
};

/// Reads the configuration's type, shape and mode. `few` is that of KernelChoice.
Tuning tuning_for(kernels::Family family, const kernels::Config& config, bool few);

}  // namespace solvent::gpu
