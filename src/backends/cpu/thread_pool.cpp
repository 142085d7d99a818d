#include "backends/cpu/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <charconv>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "backends/cpu/cpu_quota.hpp"
#include "backends/cpu/per_process.hpp"
#include "core/fail.hpp"

namespace solvent::cpu {
namespace {

constexpr int most_threads = 4096;

int usable_cores() {
  std::vector<cpu_set_t> mask(most_threads / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  std::int64_t cores = sched_getaffinity(0, bytes, mask.data()) == 0
                           ? CPU_COUNT_S(bytes, mask.data())
                           : static_cast<int>(std::thread::hardware_concurrency());
  cores = std::min(cores, cpu_quota().value_or(cores));
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

int configured_threads() {
  const char* variable = std::getenv("SOLVENT_NUM_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return usable_cores();
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > most_threads) {
    core::fail(ErrorCode::invalid_argument,
               "SOLVENT_NUM_THREADS is '{}', but must be a whole number from 1 to {}", text,
               most_threads);
  }
  return count;
}

struct Job {
  const std::function<void(int, std::int64_t)>& work;
  std::int64_t count;
  int workers;
  /// The caller's rounding and flushing, so that bits do not depend on who does the work.
  std::fenv_t arithmetic{};
  std::atomic<std::int64_t> next{0};
  // Under the pool's lock.
  int joined = 1, helping = 0;
  std::exception_ptr error{};
};

class Pool {
 public:
  int size() const { return size_; }

  void run(Job& job) {
    std::fegetenv(&job.arithmetic);
    std::unique_lock lock(mutex_);
    start_threads(job.workers - 1);
    open_jobs_.push_back(&job);
    lock.unlock();
    for (int helper = 1; helper < job.workers; ++helper) job_opened_.notify_one();

    drain(job, 0);

    lock.lock();
    std::erase(open_jobs_, &job);
    helper_left_.wait(lock, [&] { return job.helping == 0; });
    if (job.error) std::rethrow_exception(job.error);
  }

 private:
  void start_threads(int count) {
    if (started_ >= count) return;
    // They inherit the mask: signals are for the program's own threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (; started_ < count; ++started_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      // At the system's limit the threads that exist do the work.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "solvent");
    std::unique_lock lock(mutex_);
    for (;;) {
      job_opened_.wait(lock, [&] { return !open_jobs_.empty(); });
      Job& job = *open_jobs_.front();
      const int worker = job.joined++;
      if (job.joined == job.workers) std::erase(open_jobs_, &job);
      ++job.helping;
      lock.unlock();
      std::fesetenv(&job.arithmetic);
      drain(job, worker);
      lock.lock();
      if (--job.helping == 0) helper_left_.notify_all();
    }
  }

  void drain(Job& job, int worker) {
    try {
      for (std::int64_t index = job.next++; index < job.count; index = job.next++) {
        job.work(worker, index);
      }
    } catch (...) {
      job.next = job.count;
      const std::lock_guard lock(mutex_);
      if (!job.error) job.error = std::current_exception();
    }
  }

  int size_ = configured_threads();
  std::mutex mutex_;
  std::condition_variable job_opened_, helper_left_;
  std::vector<Job*> open_jobs_;
  int started_ = 0;
};

}  // namespace

int thread_count() { return PerProcess<Pool>::get().size(); }

void parallel_for(int workers, std::int64_t count,
                  const std::function<void(int, std::int64_t)>& work) {
  if (workers <= 1 || count <= 1) {
    for (std::int64_t index = 0; index < count; ++index) work(0, index);
    return;
  }
  Job job{work, count, static_cast<int>(std::min<std::int64_t>(workers, count))};
  PerProcess<Pool>::get().run(job);
}

}  // namespace solvent::cpu
