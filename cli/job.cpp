#include "job.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "formats/memory.hpp"
#include "formats/refuse.hpp"
#include "inputs.hpp"
#include "placement.hpp"
#include "residual.hpp"

namespace solvent::cli {
namespace {

namespace fs = std::filesystem;
using formats::HostArray;

std::vector<Result> allocate_results(const Plan& plan, const Extents& batch) {
  std::vector<Result> results;
  double bytes = 0;
  for (const Output& output : plan.outputs) {
    const Extents& member = output.member;
    results.push_back({output, HostArray(output.dtype, joined(batch, member)),
                       joined(batch, {member.begin(), member.end() - (output.column ? 1 : 0)})});
    bytes += static_cast<double>(results.back().array.bytes());
  }
  formats::require_memory(bytes, "holding the results");
  return results;
}

void compute(const Request& request, const Queue& queue, const Plan& plan, Inputs& inputs,
             HostArray& statuses, Report& report) {
  Placement placement(queue);
  std::vector<View> in;
  std::vector<View> out;
  in.reserve(inputs.arrays.size());
  out.reserve(report.results.size());
  for (HostArray& array : inputs.arrays) in.push_back(placement.input(array));
  for (Result& result : report.results) out.push_back(placement.output(result.array));
  Options options = options_of(request);
  options.status = placement.output(statuses);
  options.route = request.route;
  options.route_taken = &report.route;
  report.timing = placement.run(std::max(report.sizes.m, report.sizes.n) <= 32,
                                [&] { plan.enqueue(queue, in, out, options); });
}

/// A run with fewer outputs leaves an earlier one's beside results that they may not belong to.
std::vector<std::string> related_files(Request request, const Sizes& sizes) {
  request.values_only = false;
  request.pivoting = true;
  std::vector<std::string> names;
  for (const Output& output : request.command->plan(sizes, request).outputs) {
    if (output.saved) names.push_back(output.name + ".npy");
  }
  return names;
}

void tally_statuses(std::span<const std::int32_t> statuses, Report& report) {
  constexpr std::size_t most_listed = 100;
  std::int64_t singular = 0;
  std::int64_t first_singular = 0;
  for (std::int64_t index = 0; index < report.matrices; ++index) {
    const std::int32_t code = statuses[index];
    if (is_failure(report.operation, code)) {
      ++report.failed;
      if (report.failures.size() < most_listed) report.failures.push_back({index, code});
      continue;
    }
    if (!report.shown) report.shown = index;
    if (code != status::ok && singular++ == 0) first_singular = index;
  }
  if (singular == 0) return;
  report.warnings.push_back(
      fmt::format("{} is {}{}; the factors hold, but cannot solve a system",
                  name_matrix(first_singular, report.sizes.batch),
                  describe_status(report.operation, statuses[first_singular]),
                  singular > 1 ? fmt::format(", and {} more are singular", singular - 1) : ""));
}

}  // namespace

std::vector<formats::OutputFile> files_of(const std::vector<Result>& results,
                                          const HostArray& statuses) {
  std::vector<formats::OutputFile> files;
  for (const auto& [output, array, shape] : results) {
    if (output.saved) files.push_back({output.name + ".npy", output.dtype, shape, array.data()});
  }
  files.push_back({"status.npy", DType::int32, statuses.shape(), statuses.data()});
  return files;
}

void check_destination(const std::string& folder, std::span<const formats::OutputFile> files,
                       std::span<const std::string> inputs) {
  for (const formats::OutputFile& file : files) {
    for (const std::string& input : inputs) {
      std::error_code error;
      const fs::path read = fs::is_directory(input, error) ? input + '/' + file.name : input;
      if (fs::equivalent(fs::path(folder) / file.name, read, error)) {
        formats::refuse("the result {} would replace the input {}: choose another --out", file.name,
                        input);
      }
    }
  }
  formats::check_outputs(folder, files);
}

void save(const std::string& folder, std::span<const formats::OutputFile> files,
          std::span<const std::string> related, Report& report) {
  formats::write_outputs(folder, files);
  for (const auto& file : files) report.files.push_back(fs::path(folder) / file.name);
  for (const std::string& name : related) {
    const std::string path = fs::path(folder) / name;
    if (std::error_code error; fs::exists(path, error) &&
                               std::count(report.files.begin(), report.files.end(), path) == 0) {
      report.warnings.push_back(
          fmt::format("{} is from an earlier run, and was left as it is", path));
    }
  }
}

Report run_job(const Request& request) {
  const Queue queue(request.device);
  Report report;
  Inputs inputs = read_inputs(request, report.warnings);
  const Plan plan = request.command->plan(inputs.sizes, request);
  HostArray statuses(DType::int32, inputs.sizes.batch);
  report.command = request.command->name;
  report.operation = plan.operation;
  report.sizes = inputs.sizes;
  report.matrices = static_cast<std::int64_t>(statuses.size());
  report.device = queue.device();
  report.results = allocate_results(plan, inputs.sizes.batch);

  const auto files = files_of(report.results, statuses);
  if (request.out) check_destination(*request.out, files, std::array{request.a, request.b});

  compute(request, queue, plan, inputs, statuses, report);
  tally_statuses(statuses.values<std::int32_t>(), report);
  report.residual = find_residual(request, inputs, report, statuses.values<std::int32_t>());

  if (request.out) save(*request.out, files, related_files(request, report.sizes), report);
  return report;
}

}  // namespace solvent::cli
