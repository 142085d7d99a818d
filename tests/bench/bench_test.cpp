#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "call.hpp"
#include "check.hpp"
#include "command.hpp"
#include "peers/search.hpp"
#include "report.hpp"

namespace solvent::bench {
namespace {

struct Finished {
  int status;
  std::string out, errors;
};

Finished bench(const std::string& flags) {
  const std::vector<std::string> words = split("bench --device cpu " + flags, ' ');
  std::vector<const char*> arguments;
  arguments.reserve(words.size());
  for (const std::string& word : words) arguments.push_back(word.c_str());
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status = run_command(static_cast<int>(arguments.size()), arguments.data());
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

TEST(BenchCommand, RunsEveryOperationOnTheCpu) {
  const Finished run = bench(
      "--op cholesky,solve,inv,qr,qr_pivoted,lstsq,eigh,eigvalsh,svd,svdvals --shape 5x5,7x3,3x7 "
      "--batch 4 --nrhs 2 --dtype float32,complex128 --layout both");
  EXPECT_EQ(run.status, 0) << run.out << run.errors;
  EXPECT_TRUE(has(run.out, "80 of 80 rows passed")) << run.out;
  for (const std::string& line : split(run.out, '\n')) EXPECT_LE(line.size(), 110U) << line;
}

TEST(BenchCommand, ListsTheSmallSuite) {
  const Finished run = bench("--list");
  EXPECT_EQ(std::ranges::count(run.out, '\n'), 1 + 42);
  EXPECT_TRUE(has(run.out, "lstsq,float64,65536,32,4,1\n"));
}

TEST(BenchCommand, TakesTheFastestRecordedPeer) {
  const std::string path = testing::TempDir() + "solvent_bench_peers.csv";
  std::ofstream(path) << "op,dtype,batch,m,n,nrhs,contender,verdict,ms,scaled,error_eps,note\n"
                         "qr,float32,2,3,3,0,slow,ok,9,0,1,\nqr,float32,2,3,3,0,quick,ok,2.5,1,1,\n"
                         "qr,float32,2,3,3,0,hasty,wrong,1,0,1e7,\n"
                         "qr,float32,2,3,3,0,solvent-python,ok,1,0,1,\n"
                         "qr,float64,2,3,3,0,other,ok,1,0,1,\n";
  const Finished run = bench("--op qr --shape 2x3x3 --dtype float32 --csv --peers " + path);
  std::remove(path.c_str());
  EXPECT_TRUE(has(run.out, ",quick,2.5,true,")) << run.out << run.errors;
}

TEST(BenchCommand, ReadsTheCasesThatItLists) {
  const std::string path = testing::TempDir() + "solvent_bench_cases.csv";
  const std::string listed = bench("--suite tall,single --list").out;
  std::ofstream(path) << listed;
  EXPECT_EQ(bench("--list --cases " + path).out, listed);
  std::ofstream(path, std::ios::app) << "eigh,float32,1,4,3,0\n";
  EXPECT_TRUE(has(bench("--cases " + path).errors, "line 42: eigh needs a square shape"));
  std::remove(path.c_str());
}

TEST(BenchInputs, AreStandardNormal) {
  constexpr int count = 40000;
  std::array<HostBuffer, 2> buffers;
  const Case problem{{count / 4, 2, 2}, Operation::qr, DType::float64};
  const Inputs inputs = make_inputs(Queue("cpu"), problem, Layout::row, 1, buffers);
  for (const auto& [power, moment] : {std::pair{1, 0.0}, {2, 1.0}, {4, 3.0}}) {
    double sum = 0;
    for (const double x : std::span(static_cast<const double*>(inputs.a.host.data()), count)) {
      sum += std::pow(x, power);
    }
    EXPECT_NEAR(sum / count, moment, 0.04 * power);
  }
}

TEST(BenchCommand, NamesWhatIsWrongWithTheUsage) {
  for (const auto& [flags, cause] : {std::pair{"--suite huge", "huge"},
                                     {"--op det", "det"},
                                     {"--size 0", "'0'"},
                                     {"--shape 3", "MxN"},
                                     {"--op eigh --shape 4x3", "square"},
                                     {"--size 2 --batch 1 --route nowhere", "nowhere"},
                                     {"--peers absent.csv", "absent.csv"},
                                     {"--fast", "--fast"}}) {
    const Finished run = bench(flags);
    EXPECT_EQ(run.status, 2) << flags;
    EXPECT_TRUE(has(run.errors, cause)) << run.errors;
  }
}

TEST(BenchCheck, FindsOneSlightlyWrongEntryInAnyOutput) {
  using enum Operation;
  const Queue queue("cpu");
  for (const Operation op : {cholesky, solve, inv, qr, lstsq, eigh, eigvalsh, svd, svdvals}) {
    SCOPED_TRACE(name_of(op));
    const Case problem{
        {500, op == lstsq ? 6 : 4, 4}, op, DType::float64, op == solve || op == lstsq};
    std::array<HostBuffer, 2> buffers;
    const Inputs inputs = make_inputs(queue, problem, Layout::row, 1, buffers);
    const Call call(queue, problem, inputs, Layout::row, "");
    const Solved solved{op, inputs.a.host, inputs.b.host, call.outputs()};
    auto statuses = std::vector<std::int32_t>(500, status::ok);
    EXPECT_TRUE(has(check_results(solved, statuses, 1).failure, "is wrong"));

    call.warm_up();
    EXPECT_EQ(check_results(solved, statuses, 1).failure, "");
    for (const ConstView& output : solved.outputs) {
      double& entry = *static_cast<double*>(const_cast<void*>(slice(output, 321, 1).data()));
      const double right = std::exchange(entry, entry + 1e-11);
      EXPECT_TRUE(has(check_results(solved, statuses, 1).failure, "matrix 321"));
      entry = right;
    }
    statuses[77] = status::not_converged;
    EXPECT_TRUE(has(check_results(solved, statuses, 1).failure, "matrix 77"));
  }
}

/// Offers a routine that fails, one that computes nothing, and one that works.
class MixedVendor : public Vendor {
 public:
  explicit MixedVendor(Queue queue) : queue_(std::move(queue)) {}
  std::string description() const override { return "mixed"; }
  double gemm_rate(DType) override { return 1; }

  std::vector<Candidate> candidates(const Case& problem, const Inputs& inputs) override {
    const auto candidate = [&](const std::string& name) {
      return Candidate{name, problem.batch, [&, name](std::int64_t count) {
                         if (name == "broken") throw Error(ErrorCode::device_failure, "refused");
                         const auto call =
                             std::make_shared<Call>(queue_, problem, inputs, Layout::column, "");
                         auto prepared = std::make_unique<Prepared>();
                         prepared->count = count;
                         prepared->outputs = {{call->outputs().front()}};
                         prepared->steps = {[call, name](std::size_t turn) {
                           if (name == "right") call->enqueue(turn);
                         }};
                         return prepared;
                       }};
    };
    return {candidate("broken"), candidate("idle"), candidate("right")};
  }

 private:
  Queue queue_;
};

TEST(BenchPeers, OnlyARightAnswerCanWin) {
  const Queue queue("cpu");
  const Case problem{{8, 3, 3}, Operation::cholesky, DType::float32};
  std::array<HostBuffer, 2> buffers;
  const Inputs inputs = make_inputs(queue, problem, Layout::column, 1, buffers);
  MixedVendor vendor(queue);
  const Contest contest = PeerSearch(queue, vendor).run(problem, inputs);
  ASSERT_EQ(contest.results.size(), 3U);
  EXPECT_EQ(contest.results[0].note, "refused");
  EXPECT_TRUE(has(contest.results[1].note, "wrong result"));
  EXPECT_EQ(contest.results[2].outcome, Outcome::timed);
  EXPECT_EQ(contest.winner_index, 2U);
}

TEST(BenchReport, WarnsOfALoopedOrInexactPeer) {
  const Row row{.problem = {{100, 3, 3}, Operation::qr},
                .ms = 1,
                .peers = {{"geqrf+orgqr", Outcome::timed, 900, false, 4377}}};
  std::ostringstream out;
  print_row(out, row, false);
  print_summary(out, {row});
  EXPECT_TRUE(has(out.str(), "4377 eps")) << out.str();
  EXPECT_TRUE(has(out.str(), "one matrix at a time")) << out.str();
}

TEST(BenchReport, SummarizesByGeometricMean) {
  std::vector<Row> rows;
  for (const double peer_ms : {8.0, 2.0, 32.0}) {
    rows.push_back({.problem = {}, .ms = 2, .peers = {{"peer", Outcome::timed, peer_ms}}});
  }
  const std::vector<Summary> summaries = summarize(rows);
  ASSERT_EQ(summaries.size(), 1U);
  EXPECT_DOUBLE_EQ(summaries[0].geometric_mean, 4);
  EXPECT_EQ(summaries[0].worst, &rows[1]);
}

}  // namespace
}  // namespace solvent::bench
