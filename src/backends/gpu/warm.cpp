#include "backends/gpu/warm.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <unordered_set>

#include "backends/gpu/blocked/specs.hpp"
#include "backends/gpu/fused.hpp"
#include "backends/gpu/kernel_cache.hpp"
#include "backends/gpu/products.hpp"
#include "backends/gpu/program.hpp"
#include "backends/gpu/utilities.hpp"
#include "core/fail.hpp"
#include "core/route.hpp"

namespace solvent::gpu {
namespace {

std::vector<WarmRequest::Shape> shapes_of(const WarmRequest& request) {
  for (const auto& [m, n] : request.shapes) {
    if (m < 0 || n < 0) core::fail(ErrorCode::invalid_argument, "{} x {} is not a shape", m, n);
  }
  if (!request.shapes.empty()) return request.shapes;
  std::vector<WarmRequest::Shape> shapes;
  for (int m = 1; m <= largest_fused_size; ++m) {
    for (int n = 1; n <= largest_fused_size; ++n) shapes.push_back({m, n});
  }
  return shapes;
}

std::vector<DType> dtypes_of(const WarmRequest& request) {
  for (const DType dtype : request.dtypes) {
    if (is_matrix_type(dtype)) continue;
    core::fail(ErrorCode::invalid_argument, "there are no kernels for matrices of {}",
               name_of(dtype));
  }
  if (!request.dtypes.empty()) return request.dtypes;
  return {DType::float32, DType::float64, DType::complex64, DType::complex128};
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct Job {
  const Target* target;
  KernelSpec spec;
};

class Warmer {
 public:
  Warmer(const WarmRequest& request, const Compiler& compiler, std::vector<Job> jobs)
      : request_(request), compiler_(compiler), jobs_(std::move(jobs)) {}

  WarmReport run() {
    check_written(cache_.prepare());
    report_.directory = cache_.directory();
    std::vector<std::future<void>> workers(std::min(usable_cores(), jobs_.size()));
    for (auto& worker : workers) worker = std::async(std::launch::async, [this] { work(); });
    for (auto& worker : workers) worker.get();
    return report_;
  }

 private:
  void check_written(const std::string& problem) const {
    if (problem.empty()) return;
    core::fail(ErrorCode::unavailable, "the kernel cache '{}' cannot be filled: {}",
               cache_.directory().native(), problem);
  }

  void work() {
    try {
      for (std::size_t job = next_++; job < jobs_.size(); job = next_++) build(jobs_[job]);
    } catch (...) {
      next_ = jobs_.size();
      throw;
    }
  }

  void build(const Job& job) {
    const auto start = std::chrono::steady_clock::now();
    const Program program = make_program(job.spec, *job.target);
    const std::string key = cache_key(program, compiler_, *job.target);
    const bool cached = cache_.load(key).has_value();
    if (!cached) {
      check_written(
          cache_.store(key, compiler_.compile(program.text, program.headers, *job.target)));
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    const std::scoped_lock lock(mutex_);
    ++(cached ? report_.already_cached : report_.compiled);
    if (!cached && taken.count() > report_.slowest_seconds) {
      report_.slowest_seconds = taken.count();
      report_.slowest_kernel = describe(job.spec);
    }
    if (request_.progress) {
      request_.progress(report_.compiled + report_.already_cached, jobs_.size());
    }
  }

  const WarmRequest& request_;
  const Compiler& compiler_;
  const std::vector<Job> jobs_;
  const KernelCache cache_{};
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  WarmReport report_;
};

}  // namespace

std::vector<KernelSpec> requested_kernels(const WarmRequest& request, const Target& target) {
  std::vector<KernelSpec> distinct;
  std::unordered_set<std::string> seen;
  const auto add = [&](std::vector<KernelSpec> specs) {
    for (KernelSpec& spec : specs) {
      if (seen.insert(program_text(spec, target)).second) distinct.push_back(std::move(spec));
    }
  };
  const bool all = request.operations.empty() && request.products.empty();
  const auto operations = all ? all_operations() : request.operations;
  const auto products = all ? all_products() : request.products;
  const auto shapes = shapes_of(request);
  for (const DType dtype : dtypes_of(request)) {
    add(utility_kernel_specs(target, dtype));
    for (const Operation operation : operations) {
      for (const auto& [m, n] : shapes) {
        const std::vector<KernelSpec> fused = fused_kernel_specs(target, operation, dtype, m, n);
        add(fused);
        if (operation == Operation::svd) add(polar_kernel_specs(target, dtype, m, n));
        // Where both kinds serve, a small batch may take the blocked ones.
        if (fused.empty() || std::max(m, n) > largest_fused_size ||
            core::suits_blocked_route(operation, m, n)) {
          add(blocked_kernel_specs(target, operation, dtype, m, n));
        }
      }
    }
    for (const ProductOperation product : products) {
      if (product == ProductOperation::matmul) {
        for (const auto& [m, n] : shapes) add(matmul_kernel_specs(target, dtype, m, n));
      } else if (product == ProductOperation::spmm || product == ProductOperation::sddmm) {
        add(sparse_kernel_specs(product, dtype));
      }
    }
  }
  return distinct;
}

std::vector<Target> targets_named(const std::vector<std::string>& architectures,
                                  std::optional<Target> (*target_named)(std::string_view),
                                  const char* example) {
  std::vector<Target> targets;
  for (const std::string& name : architectures) {
    const auto target = target_named(name);
    if (!target) {
      core::fail(ErrorCode::invalid_argument,
                 "unknown architecture '{}': name one such as {}, and one vendor's at a time", name,
                 example);
    }
    targets.push_back(*target);
  }
  return targets;
}

WarmReport warm(const WarmRequest& request, std::span<const Target> targets,
                const Compiler& compiler) {
  std::vector<Job> jobs;
  std::unordered_set<std::string> seen;
  for (const Target& target : targets) {
    if (!seen.insert(target.architecture).second) continue;
    for (KernelSpec& spec : requested_kernels(request, target)) {
      jobs.push_back({&target, std::move(spec)});
    }
  }
  return Warmer(request, compiler, std::move(jobs)).run();
}

}  // namespace solvent::gpu
