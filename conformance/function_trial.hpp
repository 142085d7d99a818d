// One call of a function of solvent/functions.hpp, and its check against the contract.
#pragma once

#include "contract/functions.hpp"
#include "layout.hpp"
#include "members.hpp"

namespace solvent::conformance {

inline constexpr std::array all_functions{MatrixFunction::polar, MatrixFunction::spd_power,
                                          MatrixFunction::eigh_generalized,
                                          MatrixFunction::eigvalsh_generalized};

/// The operation whose routes a function takes.
inline Operation basis_of(MatrixFunction function) {
  if (function == MatrixFunction::polar) return Operation::svd;
  return function == MatrixFunction::eigvalsh_generalized ? Operation::eigvalsh : Operation::eigh;
}

struct FunctionCall {
  MatrixFunction function;
  DType dtype;
  Index m, n;
  PolarForm form{};
  Power power{};
  Triangle triangle = Triangle::lower;
  /// polar gives U alone.
  bool without_p = false;

  bool is_polar() const { return function == MatrixFunction::polar; }
  bool has_b() const { return function >= MatrixFunction::eigh_generalized; }
};

struct FunctionTrial {
  FunctionCall call;
  std::string route;
  /// Their Hermitian inputs are whole; the call gets NaN in the other triangle.
  std::vector<Member> members;
  Layout layout = Layout::row_major;
  bool lends_workspace = false;
  /// The call is captured in a graph, which must have this many nodes; with 0, any number.
  std::optional<std::size_t> graph_nodes{};

  std::vector<Outputs> outputs{};
  std::vector<std::int32_t> statuses{};
};

std::string describe(const FunctionTrial& trial);

/// Fills the outputs and statuses, and fails for a write to anything else.
FunctionTrial run(FunctionTrial trial);

/// Checks each member's status, then its NaN outputs or their structure and accuracy.
void check(const FunctionTrial& trial);

}  // namespace solvent::conformance
