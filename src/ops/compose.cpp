#include "ops/compose.hpp"

#include "core/fail.hpp"
#include "core/sizes.hpp"
#include "core/workers.hpp"
#include "ops/functions.hpp"

namespace solvent::ops {
namespace {

/// Scratch memory for one chunk: what stays in a core's cache, or what keeps a GPU busy.
constexpr double host_chunk_bytes = 256 << 10, device_chunk_bytes = 256 << 20;
/// Several chunks for each worker even out their speeds.
constexpr std::int64_t chunks_per_worker = 4;
/// The host's kernels take as long for one matrix as for a register's worth, which is at most this.
constexpr std::int64_t widest_vector = 16;
/// Enough to hide what a chunk costs, and few enough to share a modest batch among threads.
constexpr std::int64_t vectors_per_chunk = 8;

using core::divided_up;

double largest_operand(const Problem& problem) {
  double entries = 0;
  const auto consider = [&](const Matrices& operand) {
    entries =
        std::max(entries, static_cast<double>(operand.rows) * static_cast<double>(operand.cols));
  };
  std::ranges::for_each(problem.inputs, consider);
  std::ranges::for_each(problem.outputs, consider);
  return entries;
}

/// The batch of a call, cut up.
class Chunks {
 public:
  Chunks(core::Stream& stream, const Runs& runs, const Route& route)
      : stream_(stream), runs_(runs), route_(route) {
    const Problem& problem = runs.first();
    const Method& method = method_of(problem);
    const std::int64_t matrices = problem.batch() * runs.count();
    const double entries = largest_operand(problem);
    if (core::Workers* workers = stream.workers()) {
      const bool iterates = (method.routines & set_of(Routine::syevd, Routine::gesvd)) != 0;
      const auto k = static_cast<double>(std::min(problem.m(), problem.n()));
      plan_ = workers->plan(matrices, entries * (k + 8) * (is_complex(problem.dtype()) ? 4 : 1) *
                                          (iterates ? 10 : 1));
    }

    const double bytes_each =
        entries * method.copies * static_cast<double>(size_of(problem.dtype())) +
        sizeof(kernels::Record);
    const double fitting =
        route.routines != nullptr
            ? fitting_own_workspace(problem)
            : (stream.is_host() ? host_chunk_bytes : device_chunk_bytes) / bytes_each;
    auto most = static_cast<std::int64_t>(std::max(fitting, 1.0));
    const bool fills_vectors = stream.is_host() && route.fused != nullptr;
    if (fills_vectors) {
      // A chunk's size picks the kernels, and so the bits, which must not depend on the threads.
      most = std::min(most, vectors_per_chunk * widest_vector);
    } else if (plan_.workers > 1) {
      most = std::min(most, divided_up(matrices, chunks_per_worker * plan_.workers));
    }
    size_ = divided_up(problem.batch(), divided_up(problem.batch(), most));
    if (fills_vectors && bytes_each * widest_vector <= device_chunk_bytes) {
      size_ = std::min(divided_up(size_, widest_vector) * widest_vector, problem.batch());
    }
    per_run_ = divided_up(problem.batch(), size_);
  }

  const core::Workers::Plan& plan() const { return plan_; }
  std::int64_t count() const { return per_run_ * runs_.count(); }

  void run(core::Call& call, std::int64_t chunk) const {
    const std::int64_t first = chunk % per_run_ * size_;
    const std::int64_t count = std::min(size_, runs_.first().batch() - first);
    compose_chunk(call, slice(runs_.at(chunk / per_run_), first, count), route_);
  }

  /// The workspace that one worker needs. Chunks differ only in that a run's last may be shorter.
  std::size_t bytes_per_worker() const {
    std::size_t unused = 0;
    core::Call query(stream_, {.workspace_size = &unused}, route_.variant);
    run(query, 0);
    if (runs_.first().batch() % size_ != 0) run(query, per_run_ - 1);
    return query.peak_bytes();
  }

  /// Takes the memory of all workers from `call`, as one matrix each.
  Matrices share_out(core::Call& call) const {
    const auto words = static_cast<std::int64_t>(bytes_per_worker() / size_of(DType::int32));
    return call.scratch(DType::int32, plan_.workers, words, 1);
  }

  std::size_t workspace_bytes() const {
    if (plan_.workers == 1) return bytes_per_worker();
    std::size_t unused = 0;
    core::Call query(stream_, {.workspace_size = &unused});
    share_out(query);
    return query.peak_bytes();
  }

 private:
  /// How many matrices our own routines can take in three times the input's memory, or in
  /// device_chunk_bytes. Outputs count as unusable, as they do in a size query without addresses.
  double fitting_own_workspace(const Problem& problem) const {
    constexpr std::int64_t sample_size = 256;
    // For alignment, and for what a small batch needs when blocks share a matrix.
    constexpr double reserve_bytes = 12 << 20;
    Problem sample = slice(problem, 0, sample_size);
    for (Matrices& output : sample.outputs) output.data = nullptr;
    std::size_t unused = 0;
    core::Call query(stream_, {.workspace_size = &unused});
    compose_chunk(query, sample, route_);

    double input_bytes = 0;
    for (const Matrices& input : problem.inputs) {
      input_bytes += static_cast<double>(input.batch_stride == 0 ? 1 : input.batch) *
                     static_cast<double>(input.rows) * static_cast<double>(input.cols) *
                     static_cast<double>(size_of(input.dtype));
    }
    return (std::max(3 * input_bytes, device_chunk_bytes) - reserve_bytes) * sample_size /
           std::max(static_cast<double>(query.peak_bytes()), 1.0);
  }

  core::Stream& stream_;
  const Runs& runs_;
  const Route& route_;
  core::Workers::Plan plan_;
  std::int64_t size_, per_run_;
};

}  // namespace

void compose_chunk(core::Call& call, const Problem& problem, const Route& route) {
  const core::Call::Scope scope(call);
  if (route.routines != nullptr && !is_empty(problem.inputs[0]) &&
      route.routines->run_at_once(call, problem)) {
    return;
  }
  const Method& method = method_of(problem);
  Steps steps(call, problem, method, route);
  method.compose(steps, problem);
  steps.report();
}

std::size_t workspace_for(core::Stream& stream, const Runs& runs, const Route& route) {
  return Chunks(stream, runs, route).workspace_bytes();
}

void compose(core::Stream& stream, const Runs& runs, const Route& route, const Options& options) {
  const Chunks chunks(stream, runs, route);
  const bool lent = options.workspace.data != nullptr;
  if (lent || stream.capturing()) {
    // The query meets the refusals that the call would. Meeting one halfway would leave an input
    // that is also an output half done, or half of the call in the graph.
    if (const std::size_t needed = chunks.workspace_bytes();
        lent && needed > options.workspace.bytes) {
      core::fail(ErrorCode::invalid_argument,
                 "{}: the workspace has {} bytes but {} are needed; ask with "
                 "Options::workspace_size",
                 caller_of(runs.first()), options.workspace.bytes, needed);
    }
  }
  core::Call call(stream, options, route.variant);
  core::Workers* workers = stream.workers();
  if (workers == nullptr) {
    for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) chunks.run(call, chunk);
  } else if (chunks.plan().workers == 1) {
    workers->run(chunks.plan(), chunks.count(),
                 [&](int /*worker*/, std::int64_t chunk) { chunks.run(call, chunk); });
  } else {
    const Matrices shares = chunks.share_out(call);
    const std::size_t bytes = core::byte_count(shares.dtype, {shares.rows});
    workers->run(chunks.plan(), chunks.count(), [&](int worker, std::int64_t chunk) {
      core::Call own(stream, {.workspace = {shares.at(worker), bytes}}, route.variant);
      chunks.run(own, chunk);
    });
  }
}

}  // namespace solvent::ops
