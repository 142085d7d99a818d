#include "backends/cpu/workers.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "backends/cpu/lapack.hpp"
#include "backends/cpu/per_process.hpp"
#include "backends/cpu/thread_pool.hpp"

namespace solvent::cpu {
namespace {

/// In flops, or their worth in time: what any matrix costs, what repays waking a thread, and what
/// repays the BLAS's threads.
constexpr double flops_per_matrix = 2e3, flops_per_thread = 4e5, flops_for_blas_threads = 8e6;

/// Whether this thread has been admitted to the library, or works for one that has.
thread_local bool admitted = false;
thread_local int step_threads = 1;
std::atomic<bool> is_forked_child{false};

const ThreadControls& controls() { return lapack().symbols.threads; }

/// Admits callers to the library in order of arrival. A BLAS's results depend on its number of
/// threads, which may be one setting for the process: so callers that want one thread enter
/// together, one that wants more enters alone, and the last to leave restores the setting.
class Gate {
 public:
  void enter(bool alone, int threads) {
    std::unique_lock lock(mutex_);
    const std::uint64_t ticket = next_ticket_++;
    changed_.wait(lock, [&] { return ticket == serving_ && (inside_ == 0 || !(alone || alone_)); });
    if (inside_++ == 0 && controls().set_for_process != nullptr) {
      const int before = controls().get_for_process();
      restore_ = threads < before ? before : 0;
      if (restore_ != 0) controls().set_for_process(threads);
    }
    alone_ = alone;
    if (++serving_ != next_ticket_) changed_.notify_all();
  }

  /// Waits for the calls in progress, and holds back new ones.
  void close() { enter(true, INT32_MAX); }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--inside_ > 0) return;
    if (restore_ != 0) controls().set_for_process(restore_);
    if (serving_ != next_ticket_) changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t next_ticket_ = 0, serving_ = 0;
  int inside_ = 0, restore_ = 0;
  bool alone_ = false;
};

Gate& gate() { return PerProcess<Gate>::get(); }

/// Runs after the program's static destructors, and before the library frees its buffers under
/// the threads that the program left running.
[[gnu::destructor]] void finish_calls_at_exit() {
  Gate* existing = PerProcess<Gate>::existing_one();
  if (existing != nullptr && !std::exchange(admitted, true)) existing->close();
}

class Admission {
 public:
  explicit Admission(int threads) : enters_(!admitted) {
    const bool shares_a_setting = threads > 1 && controls().set_for_process != nullptr;
    guard_forks();
    if (enters_) gate().enter(shares_a_setting || controls().most_callers == 1, threads);
  }
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission() {
    if (enters_) gate().leave();
  }

 private:
  bool enters_;
};

/// The settings that belong to the thread that does a chunk.
class ThreadSettings {
 public:
  explicit ThreadSettings(int threads)
      : was_admitted_(std::exchange(admitted, true)),
        step_threads_(std::exchange(step_threads, threads)) {
    if (controls().exchange_mkl != nullptr) {
      before_ = controls().exchange_mkl(std::min(threads, controls().get_mkl()));
    } else if (controls().set_openmp != nullptr) {
      before_ = controls().get_openmp();
      // GNU OpenMP's threads do not survive a fork, and it waits for them.
      controls().set_openmp(is_forked_child ? 1 : std::min(threads, before_));
    }
  }
  ThreadSettings(const ThreadSettings&) = delete;
  ThreadSettings& operator=(const ThreadSettings&) = delete;
  ~ThreadSettings() {
    if (controls().exchange_mkl != nullptr) {
      controls().exchange_mkl(before_);
    } else if (controls().set_openmp != nullptr) {
      controls().set_openmp(before_);
    }
    step_threads = step_threads_;
    admitted = was_admitted_;
  }

 private:
  bool was_admitted_;
  int step_threads_, before_ = 0;
};

class HostWorkers final : public core::Workers {
 public:
  Plan plan(std::int64_t matrices, double flops_each) const override {
    const ThreadControls& library = controls();
    const int threads = std::min(thread_count(), library.most_callers);
    const auto count = static_cast<double>(matrices);
    const bool has_threads = library.set_for_process != nullptr || library.set_openmp != nullptr ||
                             library.exchange_mkl != nullptr;
    // The more matrices there are to spread, the larger they must be for the BLAS to do better.
    if (flops_each >= flops_for_blas_threads * count * count * count * count &&
        (matrices == 1 || (has_threads && 2 * matrices <= threads))) {
      return {.threaded_routines = true};
    }
    const double worthwhile = count * (flops_each + flops_per_matrix) / flops_per_thread;
    return {static_cast<int>(std::clamp<double>(std::min(worthwhile, count), 1, threads))};
  }

  void run(const Plan& plan, std::int64_t chunks,
           const std::function<void(int, std::int64_t)>& work) override {
    const int threads = plan.threaded_routines ? thread_count() : 1;
    const Admission admission(threads);
    parallel_for(plan.workers, chunks, [&work, threads](int worker, std::int64_t chunk) {
      const ThreadSettings settings(threads);
      work(worker, chunk);
    });
  }
};

}  // namespace

/// A fork in the middle of a BLAS call would leave the library's locks held in the child. These
/// handlers come after the library's own, and so prepare before them.
void guard_forks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    gate();
    pthread_atfork([] { admitted ? void() : gate().close(); },
                   [] { admitted ? void() : gate().leave(); }, [] { is_forked_child = true; });
  });
}

core::Workers& workers() {
  static auto* instance = new HostWorkers;
  return *instance;
}

int threads_for_this_step() { return step_threads; }

}  // namespace solvent::cpu
