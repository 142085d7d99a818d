#include "backends/cpu/backend.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "backends/cpu/fused.hpp"
#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/lapack.hpp"
#include "backends/cpu/products.hpp"
#include "backends/cpu/route_table.hpp"
#include "backends/cpu/routines.hpp"
#include "backends/cpu/thread_pool.hpp"
#include "backends/cpu/utilities.hpp"
#include "backends/cpu/workers.hpp"
#include "core/fail.hpp"
#include "loader/linked.hpp"

namespace solvent::cpu {
namespace {

class HostStream final : public core::Stream {
 public:
  const std::string& device_name() const override { return name_; }
  void* native() const override { return nullptr; }
  bool is_host() const override { return true; }
  bool capturing() const override { return false; }

  // Aligned by hand, with malloc's own address just before: its aligned forms are several times
  // slower, and a call on a tiny matrix allocates a few times.
  void* allocate(std::size_t bytes) override {
    constexpr std::size_t alignment = 256, huge_page = 2 << 20;
    void* block = bytes <= PTRDIFF_MAX - alignment ? std::malloc(bytes + alignment) : nullptr;
    if (block == nullptr) {
      core::fail(ErrorCode::out_of_memory, "out of memory on cpu: {} bytes were needed", bytes);
    }
    std::byte* memory = next_multiple(block, alignment);
    std::memcpy(memory - sizeof(block), &block, sizeof(block));
    if (bytes >= 2 * huge_page) {
      // Fewer faults on first touch. It is only advice, so a refusal does not matter.
      madvise(next_multiple(memory, huge_page), (bytes / huge_page - 1) * huge_page, MADV_HUGEPAGE);
    }
    return memory;
  }

  void release(void* memory) noexcept override {
    if (memory != nullptr) std::free(static_cast<void**>(memory)[-1]);
  }

  void copy(void* to, const void* from, std::size_t bytes, core::Direction /*direction*/) override {
    std::memmove(to, from, bytes);
  }
  void wait() override {}

  std::span<const core::RouteRule> route_table() const override { return cpu::route_table(); }
  std::span<const core::RouteRule> product_table() const override { return cpu::product_table(); }
  core::Routines& routines() override { return cpu::routines(); }
  core::Utilities* utilities() override { return &cpu::utilities(); }
  core::FusedOperations* fused() override { return &fused_operations(); }
  core::Products* own_products() override { return &cpu::own_products(); }
  core::Products* vendor_products() override { return &blas_products(); }
  core::Workers* workers() override { return &cpu::workers(); }

 private:
  static std::byte* next_multiple(void* address, std::size_t size) {
    return static_cast<std::byte*>(address) + size -
           reinterpret_cast<std::uintptr_t>(address) % size;
  }

  std::string name_ = "cpu";
};

std::string processor_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "processor";
}

class HostBackend final : public core::Backend {
 public:
  std::string_view name() const override { return "cpu"; }

  std::shared_ptr<core::Stream> open(int index, std::optional<void*> native_stream) override {
    if (index != 0) {
      core::fail(ErrorCode::unavailable, "there is no cpu:{}; all cores are the one device 'cpu'",
                 index);
    }
    if (native_stream.value_or(nullptr) != nullptr) {
      core::fail(ErrorCode::invalid_argument, "the cpu has no native streams to wrap");
    }
    instruction_set();
    return stream_;
  }

  BackendReport diagnose() override {
    BackendReport report;
    report.name = name();
    report.libraries.push_back(lapack().report);
    report.notes.emplace_back(
        loader::links_vendors()
            ? "LAPACK is linked; SOLVENT_NUM_THREADS chooses the number of threads"
            : "SOLVENT_LAPACK chooses the library, and SOLVENT_NUM_THREADS the number of threads");
    report.notes.emplace_back("SOLVENT_SIMD chooses avx512, avx2, baseline or scalar kernels");
    if (!lapack().ok()) {
      report.notes.emplace_back(
          "without LAPACK our own kernels serve every size, and are slower on large matrices");
    }
    try {
      const double memory =
          static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
      report.devices.push_back(
          {"cpu", fmt::format("{}, {:.1f} GiB, {} thread{}, {} kernels", processor_model(),
                              memory / (1 << 30), thread_count(), thread_count() == 1 ? "" : "s",
                              name_of(instruction_set()))});
    } catch (const Error& error) {
      report.problem = error.what();
    }
    return report;
  }

 private:
  std::shared_ptr<core::Stream> stream_ = std::make_shared<HostStream>();
};

}  // namespace

core::Backend& backend() {
  static auto* instance = new HostBackend;
  return *instance;
}

}  // namespace solvent::cpu
