// LAPACK's blocked Householder routines for one matrix, with few calls to the BLAS.
//
// OpenBLAS takes a lock of the whole process twice in most calls, and LAPACK makes several calls
// for each column. So threads that work on separate matrices would mostly wait for each other.
#pragma once

#include "backends/cpu/lapack.hpp"
#include "core/call.hpp"

namespace solvent::cpu {

/// Each routine takes matrix `i` of packed operands, and has the results of its namesake.
class Reductions {
 public:
  /// Takes scratch memory if `wanted`, and if they `suit` the size and the library. `extent` is the
  /// largest dimension of an operand.
  Reductions(core::Call& call, DType dtype, std::int64_t extent, bool wanted);

  static bool suit(std::int64_t extent);

  /// False also where the BLAS may use its own threads.
  bool serve() const;

  using Matrices = core::Matrices;
  void geqrf(std::int64_t i, const Matrices& a, const Matrices& tau) const;
  void orgqr(std::int64_t i, const Matrices& a, const Matrices& tau) const;
  void ormqr(std::int64_t i, bool adjoint, const Matrices& reflectors, const Matrices& tau,
             const Matrices& c) const;
  /// Only complex types have `reals`.
  struct Workspaces {
    void *entries, *reals, *integers;
  };
  /// These two need the least workspaces that their namesakes document, and gesdd a matrix that is
  /// not wide.
  void syevd(std::int64_t i, bool vectors, const Matrices& a, const Matrices& w,
             const Workspaces& work, Integer& info) const;
  void gesdd(std::int64_t i, const Matrices& a, const Matrices& s, const Matrices& u,
             const Matrices& vh, const Workspaces& work, Integer& info) const;

 private:
  template <class Function>
  void with_type(Function function) const;

  DType dtype_;
  std::int64_t extent_;
  void* memory_ = nullptr;
};

}  // namespace solvent::cpu
