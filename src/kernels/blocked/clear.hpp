// Zeroes counters, a thread each.
#pragma once

#include "kernels/blocked/parts/block.hpp"

namespace solvent::kernels {

SV_BLOCKED_KERNEL(solvent_clear, ClearArguments) {
  const long long index = block_index() * threads + thread_index();
  if (index < args.count) args.words[index] = 0;
}

}  // namespace solvent::kernels
