// Chooses the kernels for a job, and shares its batch out among threads.
#include "backends/cpu/launch.hpp"

#include <algorithm>
#include <atomic>
#include <memory_resource>

#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/thread_pool.hpp"
#include "core/fail.hpp"
#include "core/sizes.hpp"

namespace solvent::cpu {
namespace {

using simd::Index;
using simd::Job;
using simd::Method;

/// Beyond this many bytes of operands in the lanes, a thread takes one matrix at a time.
constexpr double most_group_bytes = 32 << 20;
/// Up to this many, pairs of registers gain. Beyond, their tiles leave the first cache.
constexpr double most_bytes_to_pair = 32 << 10;
/// In vector operations: what repays waking a thread, and what repays asking for more work.
constexpr double work_per_thread = 1e5, work_per_share = 2e4;

/// Hands out the matrices of a batch, in order.
class Shares {
 public:
  Shares(Index batch, Index size) : batch_(batch), size_(size) {}

  simd::Worker::Share next() {
    const Index first = next_.fetch_add(size_, std::memory_order_relaxed);
    return {first, std::min(first + size_, batch_)};
  }

 private:
  Index batch_, size_;
  std::atomic<Index> next_{0};
};

/// The tiles of small matrices fit on the stack.
class ThreadWorker final : public simd::Worker {
 public:
  explicit ThreadWorker(Shares& shares) : shares_(shares) {}

  void* allocate(Index count, std::size_t bytes_each) override {
    const double bytes = static_cast<double>(count) * static_cast<double>(bytes_each);
    try {
      if (bytes < 0x1p62) {
        return memory_.allocate(std::max<std::size_t>(count, 1) * bytes_each, alignment);
      }
    } catch (const std::bad_alloc&) {
    }
    core::fail(ErrorCode::out_of_memory, "out of memory on cpu: {:.0f} bytes were needed", bytes);
  }

  Share next_share() override { return shares_.next(); }

 private:
  static constexpr std::size_t alignment = 64;

  Shares& shares_;
  alignas(alignment) std::byte stack_[16 << 10];
  std::pmr::monotonic_buffer_resource memory_{stack_, sizeof(stack_),
                                              std::pmr::new_delete_resource()};
};

double entries_of(const Job& job) {
  double entries = 0;
  for (const simd::Operand* each : {&job.a, &job.b, &job.out[0], &job.out[1], &job.out[2]}) {
    entries += static_cast<double>(each->rows) * static_cast<double>(each->cols);
  }
  return entries;
}

/// Roughly, for one group of matrices.
double vector_operations(const Job& job, DType dtype) {
  const bool iterates =
      job.method == Method::eigh || job.method == Method::svd || job.method == Method::pinv;
  const auto steps = static_cast<double>(std::min(job.a.rows, job.a.cols));
  return entries_of(job) * (steps / 4 + 6) * (iterates ? 10 : 1) * (is_complex(dtype) ? 3 : 1);
}

const simd::Kernels& choose_kernels(const Job& job, DType dtype, std::int64_t batch) {
  const InstructionSet set = instruction_set();
  const simd::Kernels& kernels = kernels_for(set, dtype);
  const double group_bytes = entries_of(job) * static_cast<double>(size_of(dtype)) * kernels.lanes;
  if (batch == 1 || group_bytes > most_group_bytes) {
    return kernels_for(InstructionSet::scalar, dtype);
  }
  // A product has no steps that wait. In a small batch, an idle last register could undo the gain.
  const bool pairs = job.method != Method::matmul && group_bytes <= most_bytes_to_pair &&
                     batch > Index{3} * kernels.lanes;
  const simd::Kernels* paired = pairs ? paired_kernels_for(set, dtype) : nullptr;
  return paired != nullptr ? *paired : kernels;
}

}  // namespace

simd::Operand operand(const core::Matrices& matrices, bool transposed) {
  if (!matrices.present) return {};
  const core::Matrices seen = transposed ? matrices.transposed() : matrices;
  return {seen.data, seen.rows, seen.cols, seen.batch_stride, seen.row_stride, seen.col_stride};
}

void launch(const Job& job, DType dtype, std::int64_t batch) {
  const simd::Kernels& kernels = choose_kernels(job, dtype, batch);
  const double work = vector_operations(job, dtype);
  const auto groups = static_cast<double>(core::divided_up(batch, kernels.lanes));
  const auto threads = static_cast<int>(
      std::clamp<double>(std::min(groups, groups * work / work_per_thread), 1, thread_count()));
  // Long shares keep a thread's memory accesses in one stream, and many even out their speeds.
  const double share =
      threads == 1 ? groups : std::max(work_per_share / work, groups / threads / 32);
  Shares shares(batch, static_cast<Index>(std::max(share, 1.0)) * kernels.lanes);
  const auto serve = [&] {
    ThreadWorker worker(shares);
    kernels.run(job, worker);
  };
  if (threads == 1) return serve();
  parallel_for(threads, threads, [&serve](int /*worker*/, std::int64_t /*index*/) { serve(); });
}

}  // namespace solvent::cpu
