// The thread pool, the BLAS's threads, fork and exit.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <latch>
#include <thread>

#include "backends/cpu/lapack.hpp"
#include "backends/cpu/thread_pool.hpp"
#include "backends/cpu/workers.hpp"
#include "support.hpp"

namespace solvent::unit {
namespace {

std::vector<double> inverses(std::int64_t batch, std::int64_t n) {
  const std::vector<double> a = dominant(batch, n);
  return inv(Queue("cpu"), ConstView(a.data(), {batch, n, n})).to_host<double>();
}
std::vector<double> many_small() { return inverses(600, 12); }
std::vector<double> one_large() { return inverses(1, 220); }

TEST(Pool, DoesEachIndexOnceWithDistinctWorkers) {
  std::vector<std::atomic<int>> done(5000), busy(3);
  cpu::parallel_for(3, 5000, [&](int worker, std::int64_t index) {
    EXPECT_EQ(++busy.at(worker), 1);
    ++done.at(index);
    --busy.at(worker);
  });
  EXPECT_EQ(std::count(done.begin(), done.end(), 1), 5000);
}

TEST(Pool, WorksInParallelAndRethrows) {
  std::latch all_began(3);
  EXPECT_THROW(cpu::parallel_for(3, 3,
                                 [&](int worker, std::int64_t /*index*/) {
                                   all_began.arrive_and_wait();
                                   if (worker == 2) throw std::range_error("from a helper");
                                 }),
               std::range_error);
}

TEST(Pool, LeavesTheBlasOneThreadAndRestoresIt) {
  const auto get = cpu::lapack().require().threads.get_for_process;
  const auto set = cpu::lapack().require().threads.set_for_process;
  if (set == nullptr) GTEST_SKIP() << "this BLAS has no setting for the whole process";
  const int original = get();
  set(3);
  cpu::workers().run({.workers = 2}, 4, [&](int, std::int64_t) { EXPECT_EQ(get(), 1); });
  EXPECT_EQ(get(), 3);
  cpu::workers().run({.threaded_routines = true}, 1, [&](int, std::int64_t) {
    EXPECT_EQ(get(), std::min(3, cpu::thread_count()));
  });
  EXPECT_EQ(get(), 3);
  set(original);
}

TEST(Pool, GivesTheSameBitsBesideOtherCalls) {
  const std::vector<double> small = many_small(), large = one_large();
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      for (int round = i; round < i + 4; ++round) {
        EXPECT_TRUE(round % 2 == 0 ? many_small() == small : one_large() == large);
      }
    });
  }
}

/// A child's threads would get the stacks of its parent's, which ThreadSanitizer takes to be alive.
void outgrow_inherited_stacks() {
  pthread_attr_t attributes;
  pthread_getattr_default_np(&attributes);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_setstacksize(&attributes, 2 * bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

TEST(Fork, WhileAnotherThreadWorks) {
  const std::vector<double> small = many_small();
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) many_small(), one_large();
  });
  for (int round = 0; round < 5; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      outgrow_inherited_stacks();
      _exit(many_small() == small && one_large()[0] > 0 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

/// Each case runs in a process of its own, from its start.
class NewProcess : public testing::Test {
 protected:
  NewProcess() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static int running_threads() {
    int count = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      count += task.is_directory();
    }
    return count;
  }
};

TEST_F(NewProcess, StartsThreadsOnlyForLargeCalls) {
  const auto child = [] {
    setenv("SOLVENT_NUM_THREADS", "3", 1);
    cpu::lapack().require();
    const int before = running_threads();
    inverses(10, 3);
    const int after_small = running_threads();
    inverses(100000, 3);
    std::fprintf(stderr, "%d then %d", after_small - before, running_threads() - before);
    std::exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "0 then 2");
}

TEST_F(NewProcess, RespectsAffinity) {
  const auto child = [] {
    unsetenv("SOLVENT_NUM_THREADS");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    std::exit(cpu::thread_count());
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(1), "");
}

TEST_F(NewProcess, NamesBadSettings) {
  const auto child = [](const char* variable, const char* value, ErrorCode code) {
    setenv(variable, value, 1);
    const double one = 1;
    const auto call = [&] { inv(Queue("cpu"), ConstView(&one, {1, 1}), {.route = "vendor"}); };
    std::exit(fails_with(code, {variable, value}, call) ? 0 : 1);
  };
  EXPECT_EXIT(child("SOLVENT_NUM_THREADS", "many", ErrorCode::invalid_argument),
              testing::ExitedWithCode(0), "");
  EXPECT_EXIT(child("SOLVENT_LAPACK", "libm.so.6", ErrorCode::unavailable),
              testing::ExitedWithCode(0), "");
}

TEST_F(NewProcess, ExitsWithWorkInFlightAndInDestructors) {
  struct Late {
    ~Late() { std::fputs(many_small()[0] > 0 && one_large()[0] > 0 ? "served" : "wrong", stderr); }
  };
  const auto child = [] {
    alarm(60);
    static const Late late;
    std::thread([] {
      for (;;) many_small(), one_large();
    }).detach();
    many_small();
    std::exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "served");
}

}  // namespace
}  // namespace solvent::unit
