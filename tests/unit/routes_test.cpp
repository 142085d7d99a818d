// Which route serves a call, and in what runs its batch arrives there.
#include <cstdlib>
#include <new>

#include "fake_device.hpp"

namespace {
thread_local int heap_allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++heap_allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace solvent::unit {
namespace {

using Names = std::vector<std::string>;

class OnFakeDevice : public testing::Test {
 protected:
  std::string route_of_inv(std::int64_t batch, std::int64_t n, std::string_view forced = {}) {
    std::string taken;
    inv(queue, View(a.data(), {batch, n, n}), View(x.data(), {batch, n, n}),
        {.route = forced, .route_taken = &taken});
    return taken;
  }

  FakeDevice device;
  Queue queue = device.queue();
  std::vector<double> a = dominant(24, 5), b = a, x = std::vector<double>(a.size(), 7);
};
using Routes = OnFakeDevice;
using Batches = OnFakeDevice;

TEST_F(Routes, FollowTheTable) {
  device.rules = {{.route = "own", .operations = core::set_of(Operation::det)},
                  {.route = "vendor:absent"},
                  {.route = "own", .min_size = 2, .min_batch = 3}};
  EXPECT_EQ(route_of_inv(3, 2), "own");
  EXPECT_EQ(route_of_inv(2, 2), "vendor");
  EXPECT_EQ(route_of_inv(3, 1), "vendor");
  EXPECT_EQ(route_of_inv(3, 5), "vendor");
  EXPECT_EQ(route_of_inv(3, 2, "vendor"), "vendor");
  EXPECT_EQ(route_of_inv(2, 2, "own"), "own");
  EXPECT_EQ(device.problems.size(), 2);
}

TEST_F(Routes, AreListed) {
  EXPECT_EQ(routes(queue, Operation::pinv, DType::float32, 4, 2), (Names{"own", "vendor"}));
  EXPECT_EQ(routes(queue, Operation::qr, DType::float32, 5, 2), Names{"vendor"});
  EXPECT_EQ(routes(Queue("cpu"), Operation::qr, DType::float32, 2, 2), (Names{"own", "vendor"}));
}

TEST_F(Routes, ThatCannotServeSayWhy) {
  EXPECT_TRUE(fails_with(ErrorCode::unsupported,
                         {"inv", "5 x 5", "no kernel of ours", "use vendor"},
                         [&] { route_of_inv(1, 5, "own"); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"vendor:absent"},
                         [&] { route_of_inv(1, 2, "vendor:absent"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"unknown route 'best'"},
                         [&] { route_of_inv(1, 2, "best"); }));
  device.has_compiler = false;
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"no kernel compiler"},
                         [&] { route_of_inv(1, 2, "own"); }));
}

TEST_F(Routes, ComeFromTheEnvironment) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto child = [&] {
    setenv("SOLVENT_ROUTE", "vendor", 1);
    setenv("SOLVENT_LOG", "1", 1);
    std::exit(route_of_inv(3, 2) == "vendor" && route_of_inv(1, 2, "own") == "own" ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0),
              "solvent: inv of 3 x .2 x 2. float64 on fake:0: vendor");
}

TEST_F(Routes, UnderCaptureNeverWait) {
  device.captures = true;
  device.rules.clear();
  EXPECT_EQ(route_of_inv(1, 2), "own");
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"cannot capture"}, [&] { route_of_inv(1, 5); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"allocating form"}, [&] {
    inv(queue, View(a.data(), {2, 2}));
  }));
  EXPECT_EQ(device.allocations, 0);
  EXPECT_EQ(x, std::vector<double>(x.size(), 7));
}

TEST_F(Routes, ToOurKernelsAllocateNothing) {
  device.problems.reserve(2);
  const auto call = [&] {
    solve(queue, View(a.data(), {2, 3, 4, 4}), View(b.data(), {2, 3, 4, 1}),
          View(x.data(), {2, 3, 4, 1}));
  };
  call();
  const int before = heap_allocations;
  call();
  EXPECT_EQ(heap_allocations, before);
  EXPECT_EQ(device.allocations, 0);
}

TEST_F(Routes, ThroughTheHostLeaveGapsAlone) {
  device.has_compiler = false;
  std::vector<double> expected = x;
  const View reversed(a.data() + 50, {3, 5, 5}, {-25, 5, 1});
  cholesky(Queue("cpu"), reversed, View(expected.data(), {3, 5, 5}, {70, 12, 2}));
  cholesky(queue, reversed, View(x.data(), {3, 5, 5}, {70, 12, 2}));
  EXPECT_NE(x[0], 7);
  EXPECT_EQ(x[1], 7);
  for (std::size_t i = 0; i < x.size(); ++i) ASSERT_NEAR(x[i], expected[i], 1e-14) << i;
}

TEST_F(Batches, MergeIntoOneRun) {
  solve(queue, View(a.data(), {2, 2}), View(b.data(), {2, 1, 3, 2, 1}),
        View(x.data(), {2, 1, 3, 2, 1}));
  ASSERT_EQ(device.problems.size(), 1);
  EXPECT_EQ(device.problems[0].batch(), 6);
  EXPECT_EQ(device.problems[0].inputs[0].batch_stride, 0);
  EXPECT_EQ(device.problems[0].inputs[1].batch_stride, 2);
}

TEST_F(Batches, ThatCannotMergeRunAlongTheLongest) {
  solve(queue, View(a.data(), {5, 1, 2, 2}), View(b.data(), {3, 2, 1}),
        View(x.data(), {5, 3, 2, 1}));
  ASSERT_EQ(device.problems.size(), 3);
  const core::Problem& last = device.problems[2];
  EXPECT_EQ(last.batch(), 5);
  EXPECT_EQ(last.inputs[0].data, a.data());
  EXPECT_EQ(last.inputs[1].data, b.data() + 4);
  EXPECT_EQ(last.inputs[1].batch_stride, 0);
  EXPECT_EQ(last.outputs[0].data, x.data() + 4);
  EXPECT_EQ(last.outputs[0].batch_stride, 6);
}

TEST_F(Batches, BroadcastOnTheCpu) {
  const std::vector<double> divisors{1, 2}, dividends{8, 16, 24};
  const Array quotients = solve(Queue("cpu"), ConstView(divisors.data(), {2, 1, 1, 1}),
                                ConstView(dividends.data(), {3, 1, 1}));
  EXPECT_EQ(quotients.shape(), (Extents{2, 3, 1, 1}));
  EXPECT_EQ(quotients.to_host<double>(), (std::vector<double>{8, 16, 24, 4, 8, 12}));
}

TEST_F(Batches, OfEmptyMatricesReachNoKernel) {
  EXPECT_EQ(det(queue, View(a.data(), {2, 0, 0})).to_host<double>(), (std::vector<double>{1, 1}));
  EXPECT_EQ(qr(queue, View(a.data(), {2, 0}), {.full_matrices = true}).q.to_host<double>(),
            (std::vector<double>{1, 0, 0, 1}));
  EXPECT_EQ(lstsq(queue, View(a.data(), {0, 2}), View(b.data(), {0, 1})).x.to_host<double>(),
            (std::vector<double>{0, 0}));
  EXPECT_EQ(route_of_inv(0, 2), "own");
  EXPECT_TRUE(device.problems.empty());

  // With no right-hand sides, A is still judged.
  solve(queue, View(a.data(), {2, 2}), View(b.data(), {2, 0}), View(x.data(), {2, 0}));
  EXPECT_EQ(device.problems.size(), 1);
}

}  // namespace
}  // namespace solvent::unit
