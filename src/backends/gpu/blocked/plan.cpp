// The choices here were measured on an H100.
#include "backends/gpu/blocked/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <string>

#include "core/sizes.hpp"

namespace solvent::gpu::blocked {
int knob(const char* name, int otherwise) { const char* v = std::getenv(name); return v ? std::atoi(v) : otherwise; } // KNOB
namespace {

using kernels::Geometry;

constexpr auto kernel_names = std::to_array<const char*>(
    {"cholesky", "lu", "substitute", "qr", "reflect", "triangles", "pivoted_qr", "tridiagonalize",
     "bidiagonalize", "spectrum", "vectors", "gemm"});

constexpr int registers_per_multiprocessor = 65536, most_resident_blocks = 16;

int parts(std::int64_t size, int part) { return static_cast<int>(core::divided_up(size, part)); }
int rounded_up(std::int64_t size, int multiple) { return parts(size, multiple) * multiple; }
int power_of_two_from(std::int64_t size) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(size, 1 << 20))));
}

/// What each kernel takes from its SharedMemory.
std::size_t shared_bytes_of(Blocked kernel, DType dtype, const Geometry& geometry, int warp_size) {
  const std::size_t element = size_of(dtype), real = size_of(real_of(dtype));
  const std::size_t height = geometry.height(), threads = geometry.threads();
  const std::size_t depth = geometry.depth, column = height * element;
  const std::size_t stage = 2 * depth * geometry.stage_pitch() * element;
  const std::size_t sweep = (4 + threads / warp_size) * column;
  switch (kernel) {
    case Blocked::cholesky:
      return 2 * stage + 2 * column + 2 * height * real;
    case Blocked::gemm:
      return 2 * stage;
    case Blocked::lu:
      return 2 * column + 2 * height * sizeof(int);
    case Blocked::substitute:
      return stage + column + 2 * height * sizeof(int);
    case Blocked::qr:
      return 2 * column + geometry.width() * real;
    case Blocked::reflect:
      return stage + column;
    case Blocked::tridiagonalize:
      return sweep + (depth * depth - depth) / 2 * element;
    case Blocked::bidiagonalize:
      return sweep + depth * geometry.group_pitch() * element;
    case Blocked::spectrum:
      return threads * (6 * sizeof(double) + 3 * sizeof(int));
    case Blocked::vectors:
      return threads * (depth * real + 32);
    case Blocked::pivoted_qr:
    case Blocked::triangles:
      break;
  }
  return 0;
}

}  // namespace

std::uint64_t Plan::key() const {
  std::uint64_t key = static_cast<std::uint64_t>(geometry.depth);
  for (const int field : {static_cast<int>(kernel) * 4 + static_cast<int>(dtype), mode + 4 * resident_blocks,
                          geometry.lanes, geometry.groups, geometry.rows, geometry.cols}) {
    key = key << 7 | static_cast<std::uint64_t>(field);
  }
  return 1ULL << 61 | key;
}

KernelSpec Plan::spec() const {
  const std::string name = kernel_names.at(static_cast<std::size_t>(kernel));
  return {.file = "kernels/blocked/" + name + ".hpp",
          .entry = "solvent_" + name,
          .constants = {{"SV_DTYPE", static_cast<int>(dtype)},
                        {"SV_MODE", mode},
                        {"SV_LANES", geometry.lanes},
                        {"SV_GROUPS", geometry.groups},
                        {"SV_ROWS", geometry.rows},
                        {"SV_COLS", geometry.cols},
                        {"SV_DEPTH", geometry.depth},
                        {"SV_BLOCKS", resident_blocks}},
          .block_threads = geometry.threads(),
          .shared_bytes = shared_bytes};
}

int height_for(std::int64_t rows, std::int64_t whole) {
  const int step = whole <= 64 ? 8 : whole <= 128 ? 16 : whole <= 192 ? 32 : power_of_two_from(whole) / 4;
  return std::min(rounded_up(whole, step), std::max(power_of_two_from(rows), 64));
}

Plan Planner::make(Blocked kernel, int mode, const Geometry& geometry, int registers) const {
  const std::size_t bytes =
      shared_bytes_of(kernel, dtype_, geometry, target_.warp_size) + kernels::exchange_bytes;
  const int resident = std::min({registers_per_multiprocessor / (geometry.threads() * std::max(registers, 32)),
                                 static_cast<int>(target_.shared_bytes / bytes), most_resident_blocks});
  return {kernel, dtype_, mode, geometry, bytes, std::max(resident, 1)};
}

Plan Planner::fitted(Blocked kernel, int mode, Geometry geometry, int registers) const {
  for (;; geometry.depth /= 2) {
    const Plan plan = make(kernel, mode, geometry, registers);
    if (fits(plan) || geometry.depth == 1) return plan;
  }
}

Plan Planner::cholesky(std::int64_t n, int mode) const {
  const int side = n <= knob("K_CH_SMALL", 64) && words() < 4 ? 8 : 16, most_slots = knob("K_CH_SLOTS", words() < 4 ? 8 : 5);
  const int slots = parts(parts(n, parts(n, side * most_slots)), side);
  const int entries = mode == kernels::part::diagonal ? slots * (slots + 1) / 2 : slots * slots;
  // One tile is the whole matrix, and nothing is staged.
  const int depth = side * slots >= n ? 1 : knob("K_CH_DEPTH", 16 / words());
  return fitted(Blocked::cholesky, mode, {side, side, slots, slots, std::min(depth, side)},
                (entries + 2 * slots) * words() + knob("K_CH_REGS", 24));
}

Plan Planner::gemm() const { return fitted(Blocked::gemm, 0, {16, 16, 4, 4, 8}, 24 * words() + 32); }

Geometry Planner::slab(int height, std::int64_t cols, int least_threads) const {
  const int lanes = height <= knob("K_L8", 64) ? 8 : height <= knob("K_L16", 256) ? 16 : 32;
  const int rows = height / lanes;
  const int entries = knob(least_threads > 1 ? "K_UPD_E" : "K_PAN_E", words() == 4 ? 32 : words() == 1 && rows > 16 ? 128 : 64);
  const int most_cols = std::clamp(entries / rows, 1, 8);
  const int groups =
      std::clamp(power_of_two_from(core::divided_up(cols, most_cols)),
                 std::max(least_threads, target_.warp_size) / lanes, knob(least_threads > 1 ? "K_UPD_T" : "K_PAN_T", 256) / lanes);
  return {lanes, groups, rows,
          static_cast<int>(std::min<std::int64_t>(core::divided_up(cols, groups), most_cols))};
}

Plan Planner::panel(Blocked kernel, int height, std::int64_t cols) const {
  const Geometry geometry = slab(height, cols, 1);
  return make(kernel, 0, geometry, (geometry.rows + 1) * (geometry.cols + 1) * words() + knob("K_PAN_REGS", 32));
}

Plan Planner::update(Blocked kernel, int height, std::int64_t cols) const {
  Geometry geometry = slab(height, cols, knob("K_UPD_MIN", 128));
  const int chunk_bytes = knob("K_CHUNK", 32) << 10;
  geometry.depth = std::clamp<int>(std::bit_floor(chunk_bytes / (height * size_of(dtype_))), 1,
                                   std::min(geometry.lanes, 16));
  return fitted(kernel, 0, geometry, (geometry.rows + 1) * (geometry.cols + 1) * words() + knob("K_UPD_REGS", 32));
}

Plan Planner::reduction(Blocked kernel, std::int64_t rows, std::int64_t cols) const {
  const int height = height_for(rows), lanes = height <= knob("K_RED_L8", 64) ? 8 : height <= knob("K_RED_L16", 128) ? 16 : 32;
  const int slots = height / lanes, cached = slots * words() <= 16 ? 3 : 0;
  const int registers = (2 + cached) * slots * words() + 48;
  const int most_threads = std::clamp(registers_per_multiprocessor / registers / 128 * 128, 256, 512);
  const int threads = knob("K_RED_T", height <= 64 ? 64 : height <= 128 ? 256 : most_threads);
  Geometry geometry{lanes, threads / lanes, slots, 1, 0};
  const int warp_groups = target_.warp_size / lanes;
  while (geometry.groups > warp_groups && !fits(make(kernel, 0, geometry, registers))) {
    geometry.groups -= warp_groups;
  }
  // As many columns as fit, in steps that keep the number of kernels down.
  for (int step = std::bit_floor(static_cast<unsigned>(height)); step >= 4; step /= 2) {
    Geometry deeper = geometry;
    deeper.depth += step;
    if (deeper.depth <= std::min(height_for(cols), knob("K_RED_DEPTH", 1024)) && fits(make(kernel, 0, deeper, registers))) geometry = deeper;
  }
  return make(kernel, 0, geometry, registers);
}

Geometry Planner::thread_for_each(std::int64_t n) const {
  return {32, rounded_up(height_for(n), target_.warp_size) / 32, 1, 1};
}

Plan Planner::spectrum(std::int64_t n, int mode) const {
  return make(Blocked::spectrum, mode, thread_for_each(n), knob("K_SPEC_REGS", 64));
}

Plan Planner::vectors(std::int64_t n, int mode) const {
  Geometry geometry = thread_for_each(n);
  geometry.depth = knob("K_STRIP", size_of(real_of(dtype_)) == 4 ? 32 : 16);
  return fitted(Blocked::vectors, mode, geometry, 64);
}

Plan Planner::pivoted_qr(std::int64_t rows, std::int64_t cols) const {
  const int lanes = rows <= 64 ? 8 : 32;
  const int threads = rows * cols <= 256 ? 64 : rows * cols <= 16384 ? 256 : 512;
  return make(Blocked::pivoted_qr, 0, {lanes, threads / lanes, 1, 1}, 64);
}

Plan Planner::triangles() const { return make(Blocked::triangles, 0, {32, 4, 1, 1}, 32); }

}  // namespace solvent::gpu::blocked
