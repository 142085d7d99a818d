// Cases that need a process of their own: fork, exit, a full device, and CUDA in other
// surroundings.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <iostream>
#include <thread>

#include "conformance/cases.hpp"
#include "conformance/checks.hpp"
#include "conformance/jobs.hpp"
#include "conformance/product_modes.hpp"
#include "watchdog.hpp"

namespace solvent::conformance {
namespace {

namespace fs = std::filesystem;

class Lifetime : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    if (scale() == Scale::sanitizer || scale() == Scale::emulator64) GTEST_SKIP() << "this scale";
    // The new process must find the device untouched.
    if (is_new_process()) return;
    try {
      test_queue();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
      GTEST_SKIP() << "no device " << device_name();
    }
  }

  static bool is_new_process() { return !GTEST_FLAG_GET(internal_run_death_test).empty(); }

  /// Returns an exit status.
  static int report(const std::function<void()>& body) {
    const unsigned slowness = instrumented() ? 6 : 1;
    watch_this_process(100 * slowness);
    const Outcome outcome = run_case({.suite = {}, .name = {}, .route_kind = {}, .body = body});
    for (const std::string& failure : outcome.failures) std::cerr << failure << '\n';
    watch_this_process(20 * slowness);  // For exit.
    return outcome.failures.empty() ? 0 : 1;
  }

  /// The process must exit normally, with something that matches `last_words` on standard error.
  static void in_new_process(const std::function<void()>& body, const char* last_words = "") {
    EXPECT_EXIT(std::exit(report(body)), testing::ExitedWithCode(0), last_words);
  }

  /// It is set before the new process starts, since a library may read it as it is loaded.
  static void with_variable(const char* name, const std::string& value,
                            const std::function<void()>& body) {
    const char* set = std::getenv(name);
    const auto before = set == nullptr ? std::nullopt : std::optional<std::string>(set);
    if (!is_new_process()) setenv(name, value.c_str(), 1);
    in_new_process(body);
    before ? setenv(name, before->c_str(), 1) : unsetenv(name);
  }

  static JobMix blocked_if_affordable() {
    return {.size = scale() > Scale::quick && !instrumented() ? 41 : 0};
  }
};

BackendReport report_on(std::string_view backend) {
  const std::vector<BackendReport> all = diagnose();
  return *std::ranges::find(all, backend, &BackendReport::name);
}

void expect_fork_refusal(const std::function<void()>& action) {
  expect_refusal("fork", action, ErrorCode::unavailable);
}

void work_in_forked_child(const std::vector<Job>& jobs, const Array& matrix) {
  if (on_cpu()) {
    for (const Job& job : jobs) job.run(test_queue(), "in a forked child");
    return;
  }
  for (const Job& job : jobs) expect_fork_refusal([&] { job.enqueue(test_queue()); });
  // It allocates nothing, and its kernel is not loaded yet.
  expect_fork_refusal([&] { inv(test_queue(), matrix, matrix); });
  expect_fork_refusal([] { test_queue().wait(); });
  expect_fork_refusal([] { Queue(device_name()).wait(); });
  // The machine may have a second kind of GPU.
  setenv("SOLVENT_ROCM_PATH", "/dev/null", 0);
  if (report_on("cpu").devices.empty()) return;
  expect(Queue("auto").device() != test_queue().device(), "auto is the parent's device");
  make_jobs({.size = 41}, Queue("cpu"));
}

TEST_F(Lifetime, ForkWithWorkInFlight) {
  in_new_process([] {
    std::vector<Job> jobs = make_jobs(blocked_if_affordable());
    const Array matrix(test_queue(), DType::complex64, {2, 2});
    std::vector<std::vector<Array>> pending;
    pending.reserve(jobs.size());
    for (const Job& job : jobs) pending.push_back(job.enqueue(test_queue()));
    const pid_t child = fork();
    if (child == 0) {
      const int status = report([&] { work_in_forked_child(jobs, matrix); });
      pending.clear();
      jobs.clear();
      std::exit(status);
    }
    int status = -1;
    waitpid(child, &status, 0);
    expect(status == 0, "the child ended with the status ", status);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      expect(jobs[i].is_right(pending[i]), jobs[i].name, ": other bits in the parent");
      jobs[i].run(test_queue(), "after a fork");
    }
  });
}

TEST_F(Lifetime, ExitWithWorkEnqueued) {
  in_new_process([] {
    static const std::vector<Job> jobs = make_jobs(blocked_if_affordable());
    static std::vector<std::vector<Array>> pending;
    for (int round = 0; round < (instrumented() ? 1 : 20); ++round) {
      for (const Job& job : jobs) {
        // The others may wait.
        if (round == 0 || job.route == "own") pending.push_back(job.enqueue(test_queue()));
      }
    }
  });
}

/// A device that has shut down may refuse. The CPU never does.
void run_during_exit(const Job& job, const Queue& queue) {
  try {
    if (job.is_right(job.enqueue(queue))) return;
    std::cerr << job.name << ": other bits during exit\n";
  } catch (const Error& error) {
    if (queue.device() != "cpu") return;
    std::cerr << job.name << ": " << error.what() << '\n';
  }
  _exit(1);
}

TEST_F(Lifetime, ExitWhileOtherThreadsCall) {
  // A leak checker cannot scan a thread that is inside an emulated kernel.
  with_variable("LSAN_OPTIONS", "detect_leaks=0", [] {
    const auto* jobs = new std::vector(make_jobs(blocked_if_affordable()));
    static std::atomic<std::size_t> calls = 0;
    for (std::size_t thread = 0; thread < 3; ++thread) {
      std::thread([jobs, thread, queue = Queue(device_name())] {
        for (std::size_t i = 5 * thread;; ++i, ++calls) {
          run_during_exit((*jobs)[i % jobs->size()], queue);
        }
      }).detach();
    }
    while (calls < 3 * jobs->size()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
}

struct LateCaller {
  std::vector<Job> jobs{};
  std::optional<Queue> queue{};

  ~LateCaller() {
    for (const Job& job : jobs) run_during_exit(job, *queue);
    std::cerr << (jobs.empty() ? "" : "survived\n");
  }
};

/// Its destructor runs after those of every library that is loaded from here on.
void call_from_a_static_destructor(const JobMix& mix) {
  static LateCaller caller;
  caller.queue = test_queue();
  caller.jobs = make_jobs(mix);
}

TEST_F(Lifetime, CallsFromAStaticThatIsOlderThanTheDriver) {
  in_new_process([] { call_from_a_static_destructor(blocked_if_affordable()); }, "survived");
}

TEST_F(Lifetime, CallsFromAStaticThatIsOlderThanTheLibraries) {
  in_new_process(
      [] {
        test_queue();
        call_from_a_static_destructor(blocked_if_affordable());
      },
      "survived");
}

/// Down to less than a job's results need.
std::vector<Array> take_all_memory(const Queue& queue) {
  std::vector<Array> held;
  for (Index words = Index{1} << 34; words >= 1024;) {
    try {
      held.emplace_back(queue, DType::int32, Extents{words});
    } catch (const Error& error) {
      const std::string_view message = error.what();
      expect(error.code() == ErrorCode::out_of_memory &&
                 message.find(text(4 * words, " bytes")) != message.npos,
             "allocating ", 4 * words, " bytes: ", message);
      words /= 4;
    }
  }
  return held;
}

TEST_F(Lifetime, AFullDevice) {
  if (on_cpu()) GTEST_SKIP() << "the host's memory cannot be filled safely";
  if (!instrumented() && std::getenv("SOLVENT_TEST_FILL_DEVICE") == nullptr) {
    GTEST_SKIP() << "it starves other users of the device: set SOLVENT_TEST_FILL_DEVICE=1";
  }
  in_new_process([] {
    setenv("SOLVENT_EMULATOR_MEMORY", instrumented() ? "4194304" : "67108864", 1);
    const std::vector<Job> jobs = make_jobs(blocked_if_affordable());
    const Queue fresh(device_name());
    std::vector<Array> held = take_all_memory(test_queue());
    Index refusals = 0;
    for (; !held.empty(); held.pop_back()) {
      const Index before = refusals;
      for (const Job& job : jobs) {
        for (const Queue& queue : {test_queue(), fresh}) {
          try {
            job.run(queue, "on a full device");
          } catch (const Error& error) {
            ++refusals;
            expect(error.code() == ErrorCode::out_of_memory, job.name, ": ", error.what());
          }
        }
      }
      if (refusals == before) break;
    }
    expect(refusals > 0 || instrumented(), "no call ran out of memory");
    held.clear();
    test_queue().wait();
    for (const Job& job : jobs) {
      for (const Queue& queue : {test_queue(), fresh}) job.run(queue, "with memory free again");
    }
  });
}

class RealCuda : public Lifetime {
 protected:
  void SetUp() override {
    if (!device_name().starts_with("cuda") || scale() != Scale::full) GTEST_SKIP() << "no card";
    Lifetime::SetUp();
  }

  static std::vector<LibraryReport> libraries() { return report_on("cuda").libraries; }

  /// The jobs must be served by an installation that has only the files that begin like these.
  static void expect_to_manage_with(std::initializer_list<std::string_view> kept) {
    if (SOLVENT_TEST_LINKED) GTEST_SKIP() << "a linked library cannot be absent";
    const fs::path folder = testing::TempDir() + text("solvent-libraries-", getpid());
    if (!is_new_process()) {
      fs::create_directory(folder);
      for (const LibraryReport& library : libraries()) {
        if (library.path.empty()) continue;
        for (const fs::path& file : fs::directory_iterator(fs::path(library.path).parent_path())) {
          const fs::path link = folder / file.filename();
          const auto begins = [&](auto start) {
            return link.filename().native().starts_with(start);
          };
          if (std::ranges::any_of(kept, begins) && !fs::is_symlink(link))
            fs::create_symlink(file, link);
        }
      }
    }
    with_variable("SOLVENT_CUDA_PATH", folder, [] {
      make_jobs({.size = 41});
      for (const LibraryReport& library : libraries()) {
        expect(library.name != "cuSOLVER" || library.path.empty(), "it found ", library.path);
      }
    });
    fs::remove_all(folder);
  }
};

/// A single matrix of a size that cuSOLVER gets otherwise.
TEST_F(RealCuda, Tf32OverrideLeavesTheDefaultRoutesAccurate) {
  with_variable("NVIDIA_TF32_OVERRIDE", "1", [] {
    const Call call{Operation::solve, DType::complex64, 288, 288};
    run_and_check({{call, "", {Members().make(call, Members::plain)}}});
    run_on_each_route({ProductOperation::matmul, DType::float32, 128, 128, 128});
  });
}

TEST_F(RealCuda, WithoutCusolver) { expect_to_manage_with({"libnvrtc", "libcublas"}); }

TEST_F(RealCuda, WithTheDriverAlone) { expect_to_manage_with({}); }

TEST_F(RealCuda, WithNoCardVisible) {
  with_variable("CUDA_VISIBLE_DEVICES", "", [] {
    expect(!Queue("auto").device().starts_with("cuda"), "auto is a hidden card");
    expect_refusal(
        "sees no GPU", [] { Queue("cuda").wait(); }, ErrorCode::unavailable);
  });
}

}  // namespace
}  // namespace solvent::conformance
