#include "backends/gpu/blocked/job.hpp"

namespace solvent::gpu::blocked {

Job::Job(KernelLibrary& library, Launcher& launcher, const Matrices& first, core::Call* call)
    : Planner(library.target(), first.dtype),
      dtype_(first.dtype),
      batch_(first.batch),
      library_(&library),
      launcher_(&launcher),
      call_(call) {}

Job::Job(const Target& target, DType dtype, std::int64_t batch, std::vector<KernelSpec>& specs)
    : Planner(target, dtype), dtype_(dtype), batch_(batch), specs_(&specs) {}

Matrices Job::scratch(DType dtype, std::int64_t rows, std::int64_t cols) const {
  if (call_ == nullptr) return Matrices::packed(nullptr, dtype, batch_, rows, cols);
  return call_->scratch(dtype, batch_, rows, cols);
}

kernels::Settled Job::settled() const {
  if (call_ == nullptr) return {};
  const auto& [ranks, rank] = call_->settled();
  return {static_cast<const int*>(ranks.data), static_cast<int>(ranks.batch_stride), rank};
}

void Job::enqueue(const Plan& plan, std::int64_t blocks_each, const void* arguments) const {
  if (specs_ != nullptr) return specs_->push_back(plan.spec());
  if (call_ != nullptr && call_->is_query()) return;
  launcher_->launch(library_->get(plan.key(), [&plan] { return plan.spec(); }),
                    batch_ * blocks_each, arguments);
}

}  // namespace solvent::gpu::blocked
