#pragma once

#include "backends/gpu/kernel_library.hpp"
#include "core/routines.hpp"

namespace solvent::gpu {

/// Our own routines, for matrices that are too large for the fused kernels.
class BlockedRoutines final : public core::OwnRoutines {
 public:
  using Call = core::Call;
  using Matrices = core::Matrices;

  BlockedRoutines(KernelLibrary& library, Launcher& launcher)
      : library_(library), launcher_(launcher) {}

  bool serves(Operation operation, DType dtype, std::int64_t m, std::int64_t n) const override;
  bool has(core::Routine /*routine*/, DType /*dtype*/) const override { return true; }
  bool capturable(core::Routine /*routine*/, std::string_view /*variant*/) const override {
    return true;
  }
  std::int64_t tree_rows(std::int64_t m, std::int64_t n) const override;
  bool run_at_once(Call& call, const core::Problem& problem) override;
  bool can_triangularize(const Matrices& a, const Matrices& b) const override;
  void triangularize(Call& call, const Matrices& a, const Matrices& b, const Matrices& r,
                     const Matrices& y, kernels::Record* records) override;

  void potrf(Call& call, Triangle triangle, const Matrices& a, const Matrices& info) override;
  void potrs(Call& call, Triangle triangle, const Matrices& factor, const Matrices& b) override;
  /// Leaves `info` alone: operations judge U's diagonal.
  void getrf(Call& call, bool finish_singular, const Matrices& a, const Matrices& pivots,
             const Matrices& info) override;
  void getrs(Call& call, Transpose transpose, const Matrices& lu, const Matrices& pivots,
             const Matrices& b) override;
  void trsm(Call& call, Triangle triangle, Transpose transpose, bool unit_diagonal,
            const Matrices& a, const Matrices& b) override;
  void geqrf(Call& call, const Matrices& a, const Matrices& tau) override;
  void geqp3(Call& call, const Matrices& a, const Matrices& tau,
             const Matrices& permutation) override;
  void orgqr(Call& call, const Matrices& a, const Matrices& tau) override;
  void form_q(Call& call, const Matrices& reflectors, const Matrices& tau,
              const Matrices& q) override;
  void ormqr(Call& call, bool adjoint, const Matrices& reflectors, const Matrices& tau,
             const Matrices& c) override;
  void syevd(Call& call, bool vectors, const Matrices& a, const Matrices& w,
             const Matrices& info) override;
  bool gesvd(Call& call, const Matrices& a, const Matrices& s, const Matrices& u, const Matrices& v,
             const Matrices& info) override;
  void gemm(Call& call, Transpose transpose_a, Transpose transpose_b, const Matrices& a,
            const Matrices& b, const Matrices& c) override;

 private:
  KernelLibrary& library_;
  Launcher& launcher_;
};

/// Whether the blocked kernels serve an operation on a card.
bool has_blocked_kernels(const Target& target, Operation operation, DType dtype, std::int64_t m,
                         std::int64_t n);

}  // namespace solvent::gpu
