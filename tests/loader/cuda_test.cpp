// The CUDA back end's own logic, over stand-ins for the driver and the libraries.
#include <dlfcn.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/product_libraries.hpp"
#include "backends/cuda/toolkit.hpp"
#include "core/products.hpp"
#include "core/routines.hpp"
#include "solvent/linalg.hpp"
#include "support.hpp"

namespace solvent::testing {
namespace {

using core::Matrices;
using core::Routine;
using cuda::Component;

class Cuda : public InFolder {
 protected:
  /// The emulator's driver, with only those libraries that the test installs in its folder.
  void emulated(const std::function<void()>& body) const {
    in_new_process([&] {
      set("SOLVENT_CUDA_DRIVER", program_folder() / "../emulator/libsolvent_emulator_driver.so");
      set("SOLVENT_CUDA_PATH", folder);
      body();
    });
  }

  void with_libraries(const std::function<void()>& body) const {
    emulated([&] {
      install("blas", "libcublas.so.13");
      install("solver", "libcusolver.so.12");
      body();
    });
  }

  void expect_no_device(const std::string& status, const std::string& reason) const {
    in_new_process([&] {
      set("SOLVENT_CUDA_DRIVER", status.empty() ? folder / "absent" : install("driver", "driver"));
      set("SOLVENT_CUDA_PATH", folder);
      set("FAILING_STATUS", status);
      EXPECT_EQ(Queue("auto").device(), "cpu");
      expect_error(ErrorCode::unavailable, reason, [] { Queue("cuda").wait(); });
      EXPECT_PRED2(contains, cuda::backend().diagnose().problem, reason);
    });
  }

  static int counter(const char* name) {
    void* library = dlopen(cuda::cusolver().report.path.c_str(), RTLD_NOW | RTLD_NOLOAD);
    return reinterpret_cast<int (*)()>(dlsym(library, name))();
  }
};

TEST_F(Cuda, ExplainsAMissingDriver) { expect_no_device("", "no NVIDIA driver"); }
TEST_F(Cuda, ExplainsAStubDriver) { expect_no_device("34", "stub"); }
TEST_F(Cuda, ExplainsAMissingCard) { expect_no_device("100", "sees no GPU"); }
TEST_F(Cuda, ExplainsABrokenDriver) { expect_no_device("803", "803"); }

TEST_F(Cuda, ExplainsTheToolkitsOwnStub) {
  const fs::path stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (!fs::exists(stub)) GTEST_SKIP() << "there is no " << stub;
  in_new_process([&] {
    set("SOLVENT_CUDA_DRIVER", stub);
    expect_error(ErrorCode::unavailable, "stub", [] { Queue("cuda").wait(); });
  });
}

TEST_F(Cuda, FindsAToolkitInWheelsOrInConda) {
  const auto expect_found = [&](const char* variable, int family, const fs::path& blas,
                                const fs::path& solver) {
    in_new_process([&] {
      for (const char* other : {"CUDA_HOME", "CUDA_PATH"}) unsetenv(other);
      set(variable, folder);
      const cuda::Toolkit toolkit{family, {}};
      for (const auto& [component, name] :
           {std::pair{Component::blas, blas}, {Component::solver, solver}}) {
        const fs::path file = install("old", name);
        EXPECT_EQ(toolkit.find(component).files.at(0), file);
      }
    });
  };
  const fs::path wheels = "lib/python3.12/site-packages/nvidia";
  expect_found("VIRTUAL_ENV", 13, wheels / "cu13/lib/libcublas.so.13",
               wheels / "cu13/lib/libcusolver.so.12");
  expect_found("CONDA_PREFIX", 12, wheels / "cublas/lib/libcublas.so.12",
               wheels / "cusolver/lib/libcusolver.so.11");
  expect_found("CONDA_PREFIX", 13, "lib/libcublas.so.13",
               "targets/x86_64-linux/lib/libcusolver.so.12");
}

TEST_F(Cuda, TakesEveryLibraryFromOneFamily) {
  in_new_process([&] {
    set("SOLVENT_CUDA_PATH", folder);
    const fs::path blas = install("old", "nvidia/cublas/lib/libcublas.so.12");
    install("old", "nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
    install("old", "nvidia/cu13/lib/libcublas.so.13");
    const cuda::Toolkit fuller = cuda::choose_toolkit(13);
    EXPECT_EQ(fuller.family, 12);
    EXPECT_EQ(find(fuller.search(Component::blas)).files, loader::Paths{blas});

    install("old", "nvidia/cu13/lib/libnvrtc.so.13");
    EXPECT_EQ(cuda::choose_toolkit(13).family, 13);
    EXPECT_EQ(cuda::choose_toolkit(12).family, 12) << "the driver's limit";
  });
}

TEST_F(Cuda, FollowsTheToolkitThatTheProcessHolds) {
  in_new_process([&] {
    for (const char* name : {"libcublas.so.13", "libcusolver.so.12", "libnvrtc.so.13",
                             "libcusolver.so.11", "libcusparse.so.12"}) {
      install("old", fs::path("system") / name);
    }
    set("LD_LIBRARY_PATH", folder / "system");
    EXPECT_EQ(cuda::choose_toolkit(13).family, 13);

    const fs::path held = install("old", "torch/nvidia/cublas/lib/libcublas.so.12");
    const fs::path solver = install("old", "torch/nvidia/cusolver/lib/libcusolver.so.11");
    const fs::path sparse = install("old", "torch/nvidia/cusparse/lib/libcusparse.so.12");
    ASSERT_NE(dlopen(held.c_str(), RTLD_NOW), nullptr);
    const cuda::Toolkit chosen = cuda::choose_toolkit(13);
    EXPECT_TRUE(fs::equivalent(find(chosen.search(Component::solver)).files.at(0), solver));
    EXPECT_TRUE(fs::equivalent(find(chosen.search(Component::sparse)).files.at(0), sparse));
  });
}

TEST_F(Cuda, ALoadedRuntimeDecidesOnlyIfItsFamilyHasLibraries) {
  in_new_process([&] {
    set("SOLVENT_CUDA_PATH", folder);
    ASSERT_NE(dlopen(install("old", "libcudart.so.12").c_str(), RTLD_NOW), nullptr);
    EXPECT_EQ(cuda::choose_toolkit(13).family, 12) << "for the advice on what to install";
    for (const char* name : {"libcublas.so.13", "libcusolver.so.12", "libnvrtc.so.13"}) {
      install("old", name);
    }
    EXPECT_EQ(cuda::choose_toolkit(13).family, 13);
    install("old", "libcublas.so.12");
    EXPECT_EQ(cuda::choose_toolkit(13).family, 12);
  });
}

TEST_F(Cuda, TellsTheFamiliesOfCusparseApart) {
  in_new_process([&] {
    set("SOLVENT_CUDA_PATH", (folder / "12").native() + ":" + (folder / "13").native());
    const fs::path older = folder / "12/libcusparse.so.12", newer = folder / "13/libcusparse.so.12";
    fs::create_symlink(install("old", "12/libcusparse.so.12.5.10.65"), older);
    fs::create_symlink(install("old", "13/libcusparse.so.12.6.2.49"), newer);
    EXPECT_EQ((cuda::Toolkit{12, {}}.find(Component::sparse).files), loader::Paths{older});
    EXPECT_EQ((cuda::Toolkit{13, {}}.find(Component::sparse).files), loader::Paths{newer});
  });
}

TEST_F(Cuda, LoadsNoLibraryBeforeItIsNeeded) {
  with_libraries([&] {
    install("old", "libnvrtc.so.13");
    const Queue queue("cuda");
    EXPECT_NE(queue.stream()->fused(), nullptr);
    EXPECT_EQ(loader::find_loaded({"libnvrtc*", "libcublas*", "libcusolver*"}), loader::Paths{});
    EXPECT_TRUE(queue.stream()->routines().has(Routine::gemm, DType::float32));
    EXPECT_EQ(loader::find_loaded({"libcusolver*"}), loader::Paths{});
  });
}

TEST_F(Cuda, AMissingLibraryRemovesOnlyItsRoutines) {
  emulated([&] {
    install("blas", "libcublas.so.13");
    const Queue queue("cuda");
    EXPECT_EQ(queue.stream()->fused(), nullptr);
    EXPECT_TRUE(queue.stream()->routines().has(Routine::trsm, DType::float32));
    EXPECT_FALSE(queue.stream()->routines().has(Routine::potrf, DType::float32));
    EXPECT_PRED2(contains, cuda::backend().diagnose().libraries.back().advice, "cusolver");
  });
}

TEST_F(Cuda, AMissingLibraryRemovesOnlyItsProducts) {
  emulated([&] {
    install("blas", "libcublas.so.13");
    const Queue queue("cuda");
    const core::Products& products = *queue.stream()->vendor_products();
    EXPECT_TRUE(products.has(ProductOperation::matmul, DType::bfloat16, 100));
    EXPECT_EQ(products.variants(ProductOperation::matmul), std::vector<std::string>{"gemm"});
    EXPECT_FALSE(products.has(ProductOperation::spmm, DType::float32, 100));
    EXPECT_PRED2(contains, cuda::cusparse().report.advice, "nvidia-cusparse");
  });
}

TEST_F(Cuda, AMissingSymbolRemovesOnlyItsVariant) {
  with_libraries([] {
    EXPECT_EQ(Queue("cuda").stream()->routines().variants(Routine::syevd, DType::float32, 9, 9, 5),
              (std::vector<std::string>{"syevd", "Xsyevd", "syevj", "syevjBatched"}));
  });
}

TEST_F(Cuda, SizesThatCouldOverflowGoTo64BitRoutinesOrAreRefused) {
  with_libraries([] {
    const Queue queue("cuda");
    core::Routines& routines = queue.stream()->routines();
    EXPECT_EQ(routines.variants(Routine::syevd, DType::float32, 32767, 32767, 1),
              std::vector<std::string>{"Xsyevd"});
    EXPECT_EQ(routines.variants(Routine::orgqr, DType::float32, 20'000'000, 4, 1),
              std::vector<std::string>{"batched"});
    core::Call call(*queue.stream(), {});
    const Matrices huge = Matrices::packed(nullptr, DType::float32, 1, 3'000'000'000, 1);
    expect_error(ErrorCode::unsupported, "too large", [&] { routines.orgqr(call, huge, huge); });
  });
}

TEST_F(Cuda, OutOfMemoryNamesTheSizeAndLeavesTheQueueUsable) {
  emulated([] {
    set("SOLVENT_EMULATOR_MEMORY", "1048576");
    const Queue queue("cuda");
    const Array held(queue, DType::float32, {200000});
    expect_error(ErrorCode::out_of_memory, "800000 bytes",
                 [&] { Array(queue, DType::float32, {200000}); });
    float value = 7;
    queue.upload(held.view().data(), &value, sizeof value);
    value = 0;
    std::jthread([&] { queue.download(&value, held.view().data(), sizeof value); }).join();
    EXPECT_EQ(value, 7);
    void* context = &value;
    cuda::driver().cuCtxGetCurrent(&context);
    EXPECT_EQ(context, nullptr) << "the caller had none";
  });
}

TEST_F(Cuda, AForkedChildIsToldAndGetsTheCpu) {
  emulated([] {
    static const Queue queue("cuda");  // Destroyed at exit, in both processes.
    static const Array array(queue, DType::float32, {8});
    const pid_t child = fork();
    if (child == 0) {
      expect_error(ErrorCode::unavailable, "forked", [] { queue.wait(); });
      EXPECT_EQ(Queue("auto").device(), "cpu");
      std::exit(HasFailure() ? 1 : 0);
    }
    EXPECT_EQ(status_of(child), 0);
  });
}

/// Of three 5 x 3 diagonal matrices, the second is singular.
void expect_exact_svd(const Queue& queue, std::string_view variant, std::int64_t u_columns) {
  constexpr std::int64_t batch = 3, m = 5, n = 3;
  const std::vector<double> diagonals{2, 1, 3, 0, 5, 4, 3e-200, 1e-200, 2e-200};
  std::vector<double> entries(batch * m * n);
  for (std::size_t i = 0; i < diagonals.size(); ++i) entries[i * m + i % n] = diagonals[i];

  core::Call memory(*queue.stream(), {});
  const auto matrices = [&](auto rows, auto cols) {
    return memory.scratch(DType::float64, batch, rows, cols);
  };
  const Matrices a = matrices(m, n), s = matrices(n, 1), u = matrices(m, u_columns);
  const Matrices v = matrices(n, n), info = memory.scratch(DType::int32, batch, 1, 1);
  queue.upload(a.data, entries.data(), entries.size() * sizeof(double));

  // In exactly the workspace that a query asks for.
  std::size_t bytes = 0;
  core::Call query(*queue.stream(), {.workspace_size = &bytes}, variant);
  queue.stream()->routines().gesvd(query, a, s, u, v, info);
  bytes = query.peak_bytes();
  core::Call call(*queue.stream(), {.workspace = {memory.scratch(bytes), bytes}}, variant);
  ASSERT_FALSE(queue.stream()->routines().gesvd(call, a, s, u, v, info));

  const auto on_host = [&](const Matrices& x, std::int64_t matrix, auto row, auto col) {
    double value = 0;
    queue.download(&value, x.at(matrix, row, col), sizeof value);
    return value;
  };
  const std::vector<std::vector<int>> orders{{2, 0, 1}, {1, 2, 0}, {0, 2, 1}};
  for (int i = 0; i < batch; ++i) {
    for (int j = 0; j < n; ++j) {
      EXPECT_EQ(on_host(s, i, j, 0), diagonals[i * n + orders[i][j]]);
      EXPECT_EQ(on_host(u, i, orders[i][j], j), 1);
      EXPECT_EQ(on_host(v, i, orders[i][j], j), 1);
    }
  }
}

TEST_F(Cuda, OnlyABadFastSvdIsRedone) {
  with_libraries([] {
    int redone = 0;
    for (const char* variant : {"gesvdp", "gesvdjBatched"}) {
      for (const int u_columns : {3, 5}) {
        expect_exact_svd(Queue("cuda"), variant, u_columns);
        EXPECT_EQ(counter("stand_in_slow_decompositions"), ++redone) << variant;
      }
    }
  });
}

TEST_F(Cuda, HandlesOutliveAQueueThatWrapsAStream) {
  with_libraries([] {
    const Queue owner("cuda");
    for (int i = 0; i < 3; ++i) {
      expect_exact_svd(Queue::wrap("cuda", owner.native_stream()), "gesvdp", 3);
    }
    EXPECT_EQ(counter("stand_in_handles_made"), 1);
    for (int i = 0; i < 3; ++i) expect_exact_svd(Queue("cuda"), "gesvdp", 3);
    EXPECT_EQ(counter("stand_in_handles_made"), 2) << "a second stream has its own";
  });
}

TEST_F(Cuda, AHandleThatFindsNoMemoryIsTriedAgainAndThenExplained) {
  with_libraries([] {
    set("SOLVENT_EMULATOR_MEMORY", "67108864");
    set("FAILING_CREATIONS", "4");
    const Queue queue("cuda");
    const auto decompose = [&] { expect_exact_svd(queue, "gesvdp", 3); };
    expect_error(ErrorCode::device_failure, "Create failed: internal error", decompose);
    const Array most(queue, DType::int32, {13 << 20});
    expect_error(ErrorCode::out_of_memory, "bytes free: cuSOLVER Create failed", decompose);
    decompose();
  });
}

void multiply_with_cublas(const Queue& queue) {
  core::Call call(*queue.stream(), {});
  const Matrices a = call.scratch(DType::float64, 1, 2, 2), c = call.scratch(a.dtype, 1, 2, 2);
  queue.stream()->routines().gemm(call, Transpose::none, Transpose::none, a, a, c);
}

/// Returns once the thread is multiplying, which it does until `stop` has run on an error.
std::thread keep_multiplying(const std::function<void(const Error&)>& stop) {
  static std::latch began(1);
  std::thread thread([stop, queue = Queue("cuda")] {
    try {
      multiply_with_cublas(queue);
      began.count_down();
      for (;;) multiply_with_cublas(queue);
    } catch (const Error& error) {
      stop(error);
    }
  });
  began.wait();
  return thread;
}

TEST_F(Cuda, ExitWaitsForAThreadInALibraryAndThrowsNothingAtIt) {
  with_libraries([] { keep_multiplying([](const Error&) { _exit(1); }).detach(); });
}

TEST_F(Cuda, ExitCanJoinAThreadThatWasCalling) {
  struct Joiner {
    std::thread thread;
    ~Joiner() { thread.join(); }
  };
  with_libraries([] {
    static const Joiner joiner{keep_multiplying([](const Error& error) {
      if (error.code() != ErrorCode::unavailable) _exit(1);
    })};
  });
}

TEST_F(Cuda, ExitLeavesTheDriverToHandlersThatAreNewerThanTheLibraries) {
  with_libraries([] {
    static const Queue queue("cuda");
    std::atexit([] {
      expect_error(ErrorCode::unavailable, "exits", [] { queue.wait(); });
      EXPECT_EQ(Queue("auto").device(), "cpu");
      if (HasFailure()) _exit(1);
    });
    multiply_with_cublas(queue);
    std::atexit([] {
      queue.wait();
      expect_error(ErrorCode::unavailable, "exits", [] { multiply_with_cublas(queue); });
    });
  });
}

TEST_F(Cuda, AVariableThatLowersPrecisionMakesOurKernelsTheDefault) {
  for (const std::string_view value : {"0", "1"}) {
    with_libraries([&] {
      install("old", "libnvrtc.so.13");
      set("NVIDIA_TF32_OVERRIDE", std::string(value));
      const View a(nullptr, DType::float32, {2000, 2000});
      std::string route;
      std::size_t bytes = 0;
      try {
        cholesky(Queue("cuda"), a, a, {.route_taken = &route, .workspace_size = &bytes});
      } catch (const Error& error) {
        EXPECT_PRED2(contains, error.what(), "cuSOLVER") << "whose stand-in has no potrf";
      }
      EXPECT_EQ(route, value == "1" ? "own" : "vendor");
    });
  }
}

TEST_F(Cuda, FewEigenproblemsTakeTheBlockedKernelsUnlessTheyAreSmall) {
  emulated([&] {
    install("old", "libnvrtc.so.13");
    const auto route_of = [](std::int64_t batch, std::int64_t n) {
      std::string route;
      std::size_t bytes = 0;
      eigvalsh(Queue("cuda"), View(nullptr, DType::float32, {batch, n, n}),
               View(nullptr, DType::float32, {batch, n}),
               {.route_taken = &route, .workspace_size = &bytes});
      return route;
    };
    EXPECT_EQ(route_of(16, 32), "own:blocked");
    EXPECT_EQ(route_of(16, 16), "own");
    EXPECT_EQ(route_of(8192, 32), "own");
  });
}

TEST_F(Cuda, DoctorNamesVariablesThatLowerPrecision) {
  emulated([] {
    const auto noted = [] { return ::testing::PrintToString(cuda::backend().diagnose().notes); };
    set("NVIDIA_TF32_OVERRIDE", "0");
    EXPECT_FALSE(contains(noted(), "NVIDIA_TF32_OVERRIDE"));
    set("NVIDIA_TF32_OVERRIDE", "1");
    EXPECT_TRUE(contains(noted(), "NVIDIA_TF32_OVERRIDE=1"));
  });
}

}  // namespace
}  // namespace solvent::testing
