#include "solvent/system.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/registry.hpp"

namespace solvent {
namespace {

constexpr auto operation_names = std::to_array<std::string_view>({"cholesky",    "cholesky_solve",
                                                                  "lu_factor",   "lu_solve",
                                                                  "solve",       "solve_triangular",
                                                                  "inv",         "det",
                                                                  "slogdet",     "qr",
                                                                  "qr_r",        "qr_reflectors",
                                                                  "form_q",      "apply_q",
                                                                  "lstsq",       "pinv",
                                                                  "matrix_rank", "eigh",
                                                                  "eigvalsh",    "svd",
                                                                  "svdvals",     "qr_pivoted"});

}  // namespace

std::string_view version() { return SOLVENT_VERSION; }

std::vector<Operation> all_operations() {
  std::vector<Operation> operations;
  for (std::size_t i = 0; i < operation_names.size(); ++i) {
    operations.push_back(static_cast<Operation>(i));
  }
  return operations;
}

std::string_view name_of(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

std::optional<Operation> operation_named(std::string_view name) {
  const auto* found = std::find(operation_names.begin(), operation_names.end(), name);
  if (found == operation_names.end()) return std::nullopt;
  return static_cast<Operation>(found - operation_names.begin());
}

std::string describe_status(Operation operation, std::int32_t status) {
  if (status == status::ok) return "ok";
  if (status == status::not_finite) return "not finite";
  if (status == status::not_converged) return "not converged";
  if (status == status::bad_pivot) return "given a pivot out of range";
  if (status < 0) return fmt::format("unknown status {}", status);
  return fmt::format("{} at pivot {}",
                     operation == Operation::cholesky ? "not positive definite" : "singular",
                     status);
}

std::vector<BackendReport> diagnose() {
  std::vector<BackendReport> reports;
  for (core::Backend* backend : core::backends()) reports.push_back(backend->diagnose());
  for (const BackendReport& refused : core::refused_backends()) reports.push_back(refused);
  return reports;
}

WarmReport warm(const WarmRequest& request) {
  for (core::Backend* backend : core::backends()) {
    if (auto report = backend->warm(request)) return *report;
  }
  if (request.architectures.empty()) {
    core::fail(ErrorCode::unavailable,
               "there is no GPU to compile for: name an architecture, such as sm_90");
  }
  core::fail(ErrorCode::invalid_argument, "unknown architecture '{}': name one such as sm_90",
             request.architectures.front());
}

}  // namespace solvent
