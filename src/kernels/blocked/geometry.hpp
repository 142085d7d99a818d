// The shape of one instance of a blocked kernel, on which the host and the kernel must agree.
#pragma once

namespace solvent::kernels {

enum class Blocked : int {
  clear,
  cholesky,
  lu,
  solve,
  substitute,
  qr,
  triangularize,
  reflect,
  triangles,
  pivoted_qr,
  tridiagonalize,
  bidiagonalize,
  spectrum,
  vectors,
  gemm
};

/// Each kernel has at most three modes.
namespace part {
inline constexpr int whole = 0, tiled = 1, step = 1;
inline constexpr int few_reflectors = 0, many_reflectors = 1;
inline constexpr int eigen = 0, singular = 1, left_singular = 2;
}  // namespace part

/// A block is `groups` groups of `lanes` threads, and each thread has `rows` x `cols` entries.
struct Geometry {
  int lanes, groups, rows, cols;
  /// How many columns are in shared memory, or are eliminated, at once.
  int depth = 0;

  constexpr int threads() const { return lanes * groups; }
  constexpr int height() const { return lanes * rows; }
  constexpr int width() const { return groups * cols; }
  /// Of a column that several groups of a warp read at once.
  constexpr int group_pitch() const { return lanes < 32 ? (rows | 1) * lanes : height(); }
};

/// The most right-hand sides of a solve in one kernel.
inline constexpr int most_whole_sides = 4;
/// Room for what a warp offers as a pivot.
inline constexpr int offer_bytes = 208;
/// Room for what the warps of a block exchange in reductions, and for single values.
inline constexpr int exchange_bytes = 1024;

}  // namespace solvent::kernels
