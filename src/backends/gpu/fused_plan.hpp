// Which instance of a fused kernel serves a shape, and how it is launched.
#pragma once

#include <cstdint>

#include "backends/gpu/runtime.hpp"
#include "kernels/fused/layout.hpp"
#include "solvent/dtype.hpp"

namespace solvent::gpu {

/// A kernel, and the shape of the matrix that it is to work on.
struct KernelChoice {
  kernels::Family family;
  int mode;
  std::int64_t m, n;
  /// matmul's inner size.
  std::int64_t depth = 0;
  /// The batch is too small to fill the card, so only the time that one matrix takes counts.
  bool few = false;
};

class FusedPlan {
 public:
  FusedPlan(const Target& target, DType dtype, const KernelChoice& choice);

  /// Equal for plans of one target that share a kernel.
  std::uint64_t key() const;
  KernelSpec spec() const;
  /// False where even the fewest matrices that a warp can take overflow shared memory.
  bool fits() const { return shared_bytes_ <= target_.shared_bytes; }
  int lanes() const { return config_.lanes; }
  std::int64_t blocks_for(std::int64_t batch) const;

 private:
  kernels::Family family_;
  kernels::Config config_;
  const Target& target_;
  int warps_ = 1;
  int resident_blocks_ = 1;
  std::size_t shared_bytes_ = 0;
};

}  // namespace solvent::gpu
