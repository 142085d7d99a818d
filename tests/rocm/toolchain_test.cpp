// The real HIP runtime, its compiler and rocSPARSE, where installed. None of this needs a card.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "backends/gpu/products.hpp"
#include "backends/gpu/program.hpp"
#include "backends/gpu/warm.hpp"
#include "backends/rocm/card.hpp"
#include "backends/rocm/hip.hpp"
#include "backends/rocm/hiprtc.hpp"
#include "backends/rocm/rocsparse.hpp"
#include "solvent/error.hpp"

namespace solvent::rocm {
namespace {

class RealHip : public testing::Test {
 protected:
  void SetUp() override {
#ifndef SOLVENT_HAS_HIP_HEADERS
    if (hip().report.path.empty()) GTEST_SKIP() << "HIP is not installed";
#endif
    ASSERT_EQ(hip().report.problem, "");
    ASSERT_NE(compiler(), nullptr) << hiprtc().report.problem;
  }

  static std::string compile(const gpu::Program& program, const gpu::Target& target) {
    const std::vector<char> code = compiler()->compile(program.text, program.headers, target);
    return {code.begin(), code.end()};
  }

  static void expect_compiles(const gpu::KernelSpec& spec, const gpu::Target& target) {
    SCOPED_TRACE(describe(spec));
    const std::string code = compile(make_program(spec, target), target);
    EXPECT_TRUE(code.starts_with("\177ELF"));
    EXPECT_NE(code.find(spec.entry + ".kd"), code.npos);
    EXPECT_NE(code.find("amdhsa--" + target.architecture), code.npos);
  }

  static bool is_utility(const gpu::KernelSpec& spec) {
    return spec.file.starts_with("kernels/utilities/");
  }

  enum class Modes { all, first };

  static void expect_each_compiles(const char* architecture, DType dtype, int m, int n,
                                   Modes modes) {
    const gpu::Target target = target_named(architecture).value_or(gpu::Target{});
    std::set<std::string> entries;
    for (const auto& spec : gpu::requested_kernels(
             {.operations = all_operations(), .dtypes = {dtype}, .shapes = {{m, n}}}, target)) {
      if (is_utility(spec)) continue;
      if (entries.insert(spec.entry).second || modes == Modes::all) expect_compiles(spec, target);
    }
    EXPECT_GT(entries.size(), 3);
  }
};

TEST_F(RealHip, CompilesEveryUtility) {
  const gpu::Target target = target_named("gfx90a").value_or(gpu::Target{});
  int count = 0;
  for (const auto& spec : gpu::requested_kernels({.shapes = {{1, 1}}}, target)) {
    if (!is_utility(spec)) continue;
    const int dtype = spec.constants.front().second;
    if (dtype != static_cast<int>(DType::float32) && dtype != static_cast<int>(DType::complex128)) {
      continue;
    }
    expect_compiles(spec, target);
    ++count;
  }
  EXPECT_GE(count, 40);
}

TEST_F(RealHip, CompilesEveryTinyKernel) {
  expect_each_compiles("gfx90a", DType::float32, 3, 3, Modes::all);
}

TEST_F(RealHip, CompilesEveryKernelThatSharesAMatrix) {
  expect_each_compiles("gfx90a", DType::float32, 5, 5, Modes::all);
}

TEST_F(RealHip, CompilesTheLargestKernels) {
  expect_each_compiles("gfx90a", DType::float64, 32, 32, Modes::first);
}

TEST_F(RealHip, CompilesComplexRectangles) {
  expect_each_compiles("gfx90a", DType::complex128, 5, 9, Modes::first);
}

TEST_F(RealHip, CompilesForWavefrontsOf32) {
  expect_each_compiles("gfx1030", DType::complex64, 8, 8, Modes::first);
}

TEST_F(RealHip, CompilesTheBlockedKernels) {
  expect_each_compiles("gfx90a", DType::float64, 70, 70, Modes::first);
}

// Of each product's kernels, a real one with the most lanes and a complex one with the fewest.
TEST_F(RealHip, CompilesTheProducts) {
  const gpu::Target target = target_named("gfx90a").value_or(gpu::Target{});
  for (const auto& [dtype, size] : {std::pair{DType::float32, 32}, {DType::complex128, 5}}) {
    for (const auto& specs : {gpu::matmul_kernel_specs(target, dtype, size, size),
                              gpu::sparse_kernel_specs(ProductOperation::spmm, dtype),
                              gpu::sparse_kernel_specs(ProductOperation::sddmm, dtype)}) {
      ASSERT_GE(specs.size(), 2);
      expect_compiles(is_complex(dtype) ? specs.front() : specs.back(), target);
    }
  }
}

TEST_F(RealHip, ReportsTheCompilersLog) {
  try {
    compile({"__global__ void f() { missing(); }", {}}, {"gfx90a", 64, 0});
    ADD_FAILURE() << "it compiled";
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "undeclared identifier 'missing'", error.what());
  }
}

TEST_F(RealHip, DoctorSaysThatThereIsNoCard) {
  if (std::filesystem::exists("/dev/kfd")) GTEST_SKIP() << "this machine has AMD's driver";
  const std::vector<BackendReport> reports = diagnose();
  const auto report = std::ranges::find(reports, "rocm", &BackendReport::name);
  ASSERT_NE(report, reports.end());
  EXPECT_TRUE(report->problem.starts_with("the HIP runtime sees no GPU")) << report->problem;
  EXPECT_TRUE(report->devices.empty());
  EXPECT_NE(report->libraries.at(0).version, "");
  EXPECT_FALSE(Queue("auto").device().starts_with("rocm"));
  EXPECT_THROW(Queue("rocm"), Error);
}

TEST_F(RealHip, RocsparseBindsAndDoctorShowsIt) {
#ifndef SOLVENT_HAS_ROCSPARSE_HEADERS
  if (!rocsparse().ok()) GTEST_SKIP() << "rocSPARSE is not installed";
#endif
  const std::vector<BackendReport> reports = diagnose();
  const LibraryReport& library =
      std::ranges::find(reports, "rocm", &BackendReport::name)->libraries.at(4);
  ASSERT_EQ(library.problem, "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "librocsparse.so", library.path);
  EXPECT_EQ(library.absent_symbols.size(), hip().version < 60'000'000 ? 0 : 1);
  if (hip().device_count > 0) return;
  try {
    SparseHandle::create();
    ADD_FAILURE() << "it started without a card";
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "rocsparse_create_handle failed", error.what());
  }
}

TEST(Targets, EveryKernelFitsABlockAtBothWidths) {
  for (const char* architecture : {"gfx90a", "gfx1100"}) {
    const gpu::Target target = target_named(architecture).value_or(gpu::Target{});
    std::vector<gpu::KernelSpec> specs = gpu::requested_kernels({}, target);
    EXPECT_GT(specs.size(), 1000);
    for (const std::int64_t n : {33, 40, 65, 129, 192, 300, 512, 1024}) {
      std::ranges::move(gpu::requested_kernels({.shapes = {{n, n}, {5000, n}, {7, n}}}, target),
                        std::back_inserter(specs));
    }
    for (const gpu::KernelSpec& spec : specs) {
      EXPECT_LE(spec.shared_bytes, 65536) << describe(spec);
      EXPECT_LE(spec.block_threads, 1024) << describe(spec);
    }
  }
}

}  // namespace
}  // namespace solvent::rocm
