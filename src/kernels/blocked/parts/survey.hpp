// For the kernels that read the caller's matrices: the check and the scale that a Transfer finds.
#pragma once

#include "kernels/blocked/parts/block.hpp"
#include "kernels/utilities/record.hpp"

namespace solvent::kernels {

/// What one thread has seen, in the terms of a Record.
struct Surveyed {
  unsigned peak_of_a = 0, peak_of_b = 0, depth_of_a = 0;

  /// `record` with what the whole block has seen. It holds one barrier.
  SV_INLINE Record entered(Record record, SharedMemory& shared) const {
    Surveyed* of_warps = shared.take<Surveyed>(warps);
    const Surveyed own{warp_max(peak_of_a), warp_max(peak_of_b), warp_max(depth_of_a)};
    if (warp_lane() == 0) of_warps[thread_index() / SV_WARP_SIZE] = own;
    sync_block();
    SV_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      record.peak[0] = max(record.peak[0], of_warps[warp].peak_of_a);
      record.peak[1] = max(record.peak[1], of_warps[warp].peak_of_b);
      record.depth = max(record.depth, of_warps[warp].depth_of_a);
    }
    const bool finite = is_finite_magnitude<T>(max(record.peak[0], record.peak[1]));
    record.fault = finite ? record.fault : fault_of(not_finite);
    return record;
  }
};

}  // namespace solvent::kernels
