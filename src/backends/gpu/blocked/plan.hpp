// Which instance of a blocked kernel serves a shape.
#pragma once

#include <cstdint>

#include "backends/gpu/runtime.hpp"
#include "kernels/blocked/geometry.hpp"
#include "solvent/dtype.hpp"

namespace solvent::gpu::blocked {

using kernels::Blocked;

/// The longest column that a group of lanes can keep in registers.
inline constexpr int largest_height = 1024;

struct Plan {
  Blocked kernel;
  DType dtype;
  int mode;
  kernels::Geometry geometry;
  std::size_t shared_bytes;
  /// How many blocks a multiprocessor should hold.
  int resident_blocks;

  /// Equal for plans of one target that share a kernel.
  std::uint64_t key() const;
  KernelSpec spec() const;
};

/// Heights are padded into classes, so that there are few kernels to compile. The parts of a
/// `whole` matrix that are left as a factorization goes on get coarser ones.
int height_for(std::int64_t rows, std::int64_t whole);
inline int height_for(std::int64_t rows) { return height_for(rows, rows); }

class Planner {
 public:
  Planner(const Target& target, DType dtype) : target_(target), dtype_(dtype) {}

  bool fits(const Plan& plan) const { return plan.shared_bytes <= target_.shared_bytes; }

  Plan clear() const;
  Plan cholesky(std::int64_t n, std::int64_t batch) const;
  Plan gemm() const;
  /// These three may be narrower than `cols`.
  Plan lu(int height, std::int64_t cols) const;
  Plan solve(std::int64_t cols, std::int64_t sides) const;
  /// For qr and triangularize.
  Plan panel(Blocked kernel, int height, std::int64_t cols) const;
  /// For substitute and reflect.
  Plan update(Blocked kernel, int height, std::int64_t cols, int mode = 0) const;
  /// For tridiagonalize and bidiagonalize.
  Plan reduction(Blocked kernel, std::int64_t rows, std::int64_t cols, bool by_steps = false) const;
  /// How many blocks should reduce one matrix. Several need a launch for each step.
  int blocks_sharing(std::int64_t rows, std::int64_t cols, std::int64_t batch) const;
  Plan spectrum(std::int64_t n, int mode) const;
  Plan vectors(std::int64_t n, int mode) const;
  Plan pivoted_qr(std::int64_t rows, std::int64_t cols) const;
  Plan triangles() const;

 private:
  /// `registers` is about how many a thread needs.
  Plan make(Blocked kernel, int mode, const kernels::Geometry& geometry, int registers) const;
  /// Halves the depth until the kernel fits in shared memory.
  Plan fitted(Blocked kernel, int mode, kernels::Geometry geometry, int registers) const;
  Plan square(Blocked kernel, int mode, int side) const;
  Plan elimination(Blocked kernel, int mode, int height, std::int64_t cols, int sides) const;
  kernels::Geometry slab(int lanes, int height, std::int64_t cols, int least_threads,
                         int spare) const;
  int registers_of_slab(const kernels::Geometry& geometry) const;
  kernels::Geometry thread_for_each(std::int64_t n) const;
  /// Of a strip in parts/row.hpp.
  int strip() const { return words() < 4 ? 8 : 4; }
  /// The registers of one element.
  int words() const { return static_cast<int>(size_of(dtype_)) / 4; }

  const Target& target_;
  DType dtype_;
};

}  // namespace solvent::gpu::blocked
