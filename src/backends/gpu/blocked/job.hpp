#pragma once

#include <vector>

#include "backends/gpu/blocked/plan.hpp"
#include "backends/gpu/kernel_library.hpp"
#include "core/call.hpp"
#include "kernels/blocked/arguments.hpp"

namespace solvent::gpu::blocked {

using core::Matrices;

/// One routine on one batch: where its kernels go, and where its scratch memory comes from.
class Job : public Planner {
 public:
  /// Launches them, unless `call` is a size query. `first` gives the type and the batch's size.
  Job(KernelLibrary& library, Launcher& launcher, const Matrices& first,
      core::Call* call = nullptr);
  /// Only lists them.
  Job(const Target& target, DType dtype, std::int64_t batch, std::vector<KernelSpec>& specs);

  template <class Arguments>
  void launch(const Plan& plan, std::int64_t blocks_each, const Arguments& arguments) const {
    enqueue(plan, blocks_each, &arguments);
  }

  std::int64_t batch() const { return batch_; }
  Matrices scratch(DType dtype, std::int64_t rows, std::int64_t cols) const;
  Matrices scratch(std::int64_t rows, std::int64_t cols) const {
    return scratch(dtype_, rows, cols);
  }
  kernels::Settled settled() const;

 private:
  void enqueue(const Plan& plan, std::int64_t blocks_each, const void* arguments) const;

  DType dtype_;
  std::int64_t batch_;
  KernelLibrary* library_ = nullptr;
  Launcher* launcher_ = nullptr;
  core::Call* call_ = nullptr;
  std::vector<KernelSpec>* specs_ = nullptr;
};

}  // namespace solvent::gpu::blocked
