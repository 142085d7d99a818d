#include "ops/functions.hpp"

#include <algorithm>

namespace solvent {
namespace ops {
namespace {

struct Entry {
  std::string_view name;
  Operation basis;
  const Method* method;
};

/// In the order of MatrixFunction.
constexpr auto entries = std::to_array<Entry>({
    {"polar", Operation::svd, &polar_method},
    {"spd_power", Operation::eigh, &spd_power_method},
    {"eigh_generalized", Operation::eigh, &eigh_generalized_method},
    {"eigvalsh_generalized", Operation::eigvalsh, &eigh_generalized_method},
});

const Entry& entry_of(MatrixFunction function) {
  return entries.at(static_cast<std::size_t>(function));
}

}  // namespace

const Method& method_of(const Problem& problem) {
  return problem.function != nullptr ? *entry_of(problem.function->which).method
                                     : method_of(problem.operation);
}

std::string_view caller_of(const Problem& problem) {
  return problem.function != nullptr ? name_of(problem.function->which)
                                     : name_of(problem.operation);
}

Operation basis_of(MatrixFunction function) { return entry_of(function).basis; }

}  // namespace ops

std::string_view name_of(MatrixFunction function) { return ops::entry_of(function).name; }

std::optional<MatrixFunction> function_named(std::string_view name) {
  const auto* found = std::ranges::find(ops::entries, name, &ops::Entry::name);
  if (found == ops::entries.end()) return std::nullopt;
  return static_cast<MatrixFunction>(found - ops::entries.begin());
}

std::string describe_status(MatrixFunction function, std::int32_t status) {
  if (status <= 0 || function == MatrixFunction::polar) {
    return describe_status(ops::basis_of(function), status);
  }
  if (function == MatrixFunction::spd_power) return "not positive definite";
  return "given a b that is " + describe_status(Operation::cholesky, status);
}

}  // namespace solvent
