// The second of a back end's two interfaces: what it computes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/call.hpp"
#include "core/matrices.hpp"
#include "core/problem.hpp"
#include "kernels/utilities/tasks.hpp"

namespace solvent::core {

enum class Routine {
  potrf,
  potrs,
  getrf,
  getrs,
  trsm,
  geqrf,
  orgqr,
  ormqr,
  syevd,
  gesvd,
  gemm,
  geqp3
};

/// Batched routines at LAPACK's level, with its meaning. Every operand is Matrices::packed, not
/// empty, finite, and of one batch size; a vector or an `info` is a column of its own type. `info`
/// receives 0 or LAPACK's positive code for each matrix. In a size query a routine takes its
/// scratch memory from the call and does nothing else. Call::variant() may name one of variants();
/// a routine that it does not concern chooses by itself.
class Routines {
 public:
  virtual ~Routines() = default;

  /// A routine that the device lacks is run on the host, through copies.
  virtual bool has(Routine routine, DType dtype) const = 0;

  /// The names of the alternatives that can serve this shape; empty if there is no choice.
  virtual std::vector<std::string> variants(Routine /*routine*/, DType /*dtype*/,
                                            std::int64_t /*m*/, std::int64_t /*n*/,
                                            std::int64_t /*batch*/) const {
    return {};
  }

  /// Whether the routine only enqueues, so that a graph can capture it.
  virtual bool capturable(Routine routine, std::string_view variant) const = 0;

  /// Of getrf or a solve. Its caller sees to the matrices whose pivots are extreme for it.
  virtual kernels::Division division(Routine /*routine*/) const { return kernels::Division::sound; }

  /// May leave anything in the other triangle.
  virtual void potrf(Call& call, Triangle triangle, const Matrices& a, const Matrices& info) = 0;
  /// May overwrite the other triangle of `factor`.
  virtual void potrs(Call& call, Triangle triangle, const Matrices& factor, const Matrices& b) = 0;
  /// `pivots` are int32 and count from 1. Unless `finish_singular`, a singular matrix's factors
  /// may be wrong from its first zero pivot on.
  virtual void getrf(Call& call, bool finish_singular, const Matrices& a, const Matrices& pivots,
                     const Matrices& info) = 0;
  virtual void getrs(Call& call, Transpose transpose, const Matrices& lu, const Matrices& pivots,
                     const Matrices& b) = 0;
  /// B := op(A)^-1 B.
  virtual void trsm(Call& call, Triangle triangle, Transpose transpose, bool unit_diagonal,
                    const Matrices& a, const Matrices& b) = 0;
  virtual void geqrf(Call& call, const Matrices& a, const Matrices& tau) = 0;
  /// Every column is free. `permutation` (a.cols, int32) is not read, and counts from 1. Vendors
  /// lack it, so the default works through the host.
  virtual void geqp3(Call& call, const Matrices& a, const Matrices& tau,
                     const Matrices& permutation);
  /// `a` is m x c with m >= c >= tau.rows.
  virtual void orgqr(Call& call, const Matrices& a, const Matrices& tau) = 0;
  /// C := Q C or Q^H C, with `reflectors` m x tau.rows, which it may change and restore.
  virtual void ormqr(Call& call, bool adjoint, const Matrices& reflectors, const Matrices& tau,
                     const Matrices& c) = 0;
  /// Reads the lower triangle. `w` ascends; `a` receives the vectors, or is destroyed.
  virtual void syevd(Call& call, bool vectors, const Matrices& a, const Matrices& w,
                     const Matrices& info) = 0;
  /// Whether gesvd also takes m < n, with `u` m x m, and V^H (m x n or n x n) in `v`.
  virtual bool gesvd_takes_wide() const { return false; }
  /// Whether gesvd is LAPACK's own for this shape, and so brings a matrix into range by itself.
  virtual bool gesvd_scales(std::int64_t /*m*/, std::int64_t /*n*/) const { return false; }
  /// For m >= n; destroys `a`. `u` (m x n or m x m) and `v` (n x n) are both present or both
  /// absent. Returns true if `v` received V^H, false if it received V.
  virtual bool gesvd(Call& call, const Matrices& a, const Matrices& s, const Matrices& u,
                     const Matrices& v, const Matrices& info) = 0;
  /// C := op(A) op(B).
  virtual void gemm(Call& call, Transpose transpose_a, Transpose transpose_b, const Matrices& a,
                    const Matrices& b, const Matrices& c) = 0;
};

/// Our own kernels as routines. They only enqueue, and pass over the matrices that the call has
/// settled.
class OwnRoutines : public Routines {
 public:
  /// Whether they serve every routine that the operation needs. Never true for an empty matrix.
  virtual bool serves(Operation operation, DType dtype, std::int64_t m, std::int64_t n) const = 0;
  /// Does a whole problem as FusedOperations::run does, if a kernel can. Returns whether one can.
  virtual bool run_at_once(Call& call, const Problem& problem) = 0;
  /// Given a `tau` of this many rows, geqrf may factor a tall matrix by a reduction tree, and keep
  /// the tree there. R is where it always is, but only ormqr and form_q can read the reflectors.
  virtual std::int64_t tree_rows(std::int64_t m, std::int64_t n) const = 0;
  virtual bool can_triangularize(const Matrices& a, const Matrices& b) const = 0;
  /// For a tall A = Q R, from inputs of any strides: surveys and scales them as Steps::load and
  /// Steps::condition do, and gives R, with anything below its diagonal, and Y = Q^H B.
  virtual void triangularize(Call& call, const Matrices& a, const Matrices& b, const Matrices& r,
                             const Matrices& y, kernels::Record* records) = 0;
  /// The first columns of Q, at least as many as there are reflectors.
  virtual void form_q(Call& call, const Matrices& reflectors, const Matrices& tau,
                      const Matrices& q) = 0;
};

/// Whole operations, on operands of any strides, with no scratch memory and no wait.
class FusedOperations {
 public:
  virtual ~FusedOperations() = default;

  /// Never true for an empty matrix.
  virtual bool serves(Operation operation, DType dtype, std::int64_t m, std::int64_t n) const = 0;
  /// Whether `run` also takes a problem that poses this function.
  virtual bool serves_function(MatrixFunction /*function*/, DType /*dtype*/, std::int64_t /*m*/,
                               std::int64_t /*n*/) const {
    return false;
  }
  /// The batch is not empty. Fills every output and the status as linalg.hpp says.
  virtual void run(const Problem& problem) = 0;
};

}  // namespace solvent::core
