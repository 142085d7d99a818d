#include "backends/gpu/fused_plan.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "backends/gpu/fused_tuning.hpp"

namespace solvent::gpu {
namespace {

using kernels::Config;
using kernels::Family;

constexpr auto family_names = std::to_array<const char*>(
    {"cholesky", "lu", "solve", "qr", "apply_q", "lstsq", "lstsq_narrow", "eigh", "svd", "matmul"});

/// Rectangles share kernels, so that there are few to compile.
int padded(std::int64_t size) { return size <= 4 ? 4 : static_cast<int>(size + 7) / 8 * 8; }

Config shape_of(DType dtype, const KernelChoice& choice) {
  Config config{static_cast<int>(dtype),
                static_cast<int>(choice.m),
                static_cast<int>(choice.n),
                true,
                choice.mode,
                1,
                1,
                static_cast<int>(choice.depth)};
  const bool regular = choice.m == choice.n && (choice.depth == 0 || choice.depth == choice.m);
  if (choice.family == Family::lstsq_narrow) {
    config.rows = std::min(padded(choice.m), 8);
    config.exact = false;
  } else if (!regular && std::max({choice.m, choice.n, choice.depth}) > 4) {
    config.rows = padded(choice.m);
    config.cols = padded(choice.n);
    if (choice.depth > 0) config.depth = padded(choice.depth);
    config.exact = false;
  }
  return config;
}

}  // namespace

FusedPlan::FusedPlan(const Target& target, DType dtype, const KernelChoice& choice)
    : family_(choice.family), config_(shape_of(dtype, choice)), target_(target) {
  Tuning tuning = tuning_for(family_, config_, choice.few);
  std::size_t warp_bytes = 0;
  // More lanes a matrix put fewer matrices into a warp, where shared memory is short.
  for (config_.lanes = tuning.lanes;; config_.lanes *= 2) {
    const int stride = kernels::Layout(family_, config_).stride;
    warp_bytes = std::size_t{kernels::pack_bytes} * stride * (target.warp_size / config_.lanes);
    if (warp_bytes <= target.shared_bytes || config_.lanes == 32) break;
  }
  config_.steps_per_copy = std::min(tuning.steps_per_copy, config_.lanes);

  // Small blocks fill shared memory best, but a multiprocessor holds only so many.
  warps_ = warp_bytes <= 4096 ? 4 : warp_bytes <= 10240 ? 2 : 1;
  shared_bytes_ = warp_bytes * warps_;
  const auto fitting = static_cast<int>(target.shared_bytes / shared_bytes_);
  resident_blocks_ = std::max(std::min(tuning.resident_warps / warps_, fitting), 1);
}

std::uint64_t FusedPlan::key() const {
  std::uint64_t key = 0;
  for (const int field : {static_cast<int>(family_), config_.dtype * 2 + (config_.exact ? 1 : 0),
                          config_.rows, config_.cols, config_.mode, config_.depth, config_.lanes}) {
    key = key << 6 | static_cast<std::uint64_t>(field);
  }
  return key;
}

KernelSpec FusedPlan::spec() const {
  const std::string name = family_names.at(static_cast<std::size_t>(family_));
  return {.file = "kernels/fused/" + name + ".hpp",
          .entry = "solvent_" + name,
          .constants = {{"SV_FAMILY", static_cast<int>(family_)},
                        {"SV_DTYPE", config_.dtype},
                        {"SV_ROWS", config_.rows},
                        {"SV_COLS", config_.cols},
                        {"SV_DEPTH", config_.depth},
                        {"SV_EXACT", config_.exact ? 1 : 0},
                        {"SV_MODE", config_.mode},
                        {"SV_LANES", config_.lanes},
                        {"SV_STEPS", config_.steps_per_copy},
                        {"SV_WARPS", warps_},
                        {"SV_BLOCKS", resident_blocks_}},
          .block_threads = warps_ * target_.warp_size,
          .shared_bytes = shared_bytes_};
}

std::int64_t FusedPlan::blocks_for(std::int64_t batch) const {
  const int per_block = warps_ * target_.warp_size / config_.lanes;
  return (batch + per_block - 1) / per_block;
}

}  // namespace solvent::gpu
