// What a SIMD kernel is given. Kernels are compiled for instruction sets that the processor may
// lack, so this has no inline function, of which the linker could keep their copy for everyone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace solvent::cpu::simd {

using Index = std::int64_t;

/// Strides count elements. `data` is null for an operand that was left out.
struct Operand {
  void* data;
  Index rows, cols;
  Index batch_stride, row_stride, col_stride;
};

struct Factor {
  double re, im;
};

enum class Method {
  cholesky,
  lu_factor,
  determinant,
  solve,
  substitute,
  qr,
  apply_q,
  lstsq,
  pinv,
  eigh,
  svd,
  matmul
};

/// Each kernel says what it expects of these.
struct Job {
  Method method;
  Operand a, b, extra;
  Operand out[4];
  Operand status;
  bool conjugate, conjugate_b, adjoint;
  /// The triangles to solve with, and those whose diagonal is taken as ones.
  bool lower, upper, unit_lower, unit_upper;
  /// The upper triangle is the adjoint of the lower one.
  bool mirror;
  /// `a` is the transpose of a wide matrix.
  bool wide;
  double rcond, atol;
  Factor alpha, beta;
};

/// One thread's part in a job.
class Worker {
 public:
  struct Share {
    Index first, end;
  };

  /// Memory for `count` things, aligned to 64 bytes, until the job ends. Throws out_of_memory.
  virtual void* allocate(Index count, std::size_t bytes_each) = 0;
  /// The next matrices to work on; none when the batch is done.
  virtual Share next_share() = 0;

 protected:
  ~Worker() = default;
};

/// The kernels for one instruction set and type.
struct Kernels {
  /// How many matrices they work on at once.
  int lanes;
  void (*run)(const Job& job, Worker& worker);
};

}  // namespace solvent::cpu::simd
