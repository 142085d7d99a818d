// One call of the search, and the words that repeat it.
#pragma once

#include "plan.hpp"
#include "solvent/functions.hpp"
#include "trial.hpp"

namespace solvent::conformance {

/// With the rest, the seed decides the mode, the layout and each member, on every device.
struct Draw {
  std::string operation;
  DType dtype;
  Shape shape;
  std::string route;
  Index batch;
  std::uint64_t seed;
};

/// "svd/float32/17x9/own/40/123456", which parse_draw reads.
std::string name_of(const Draw& draw);
/// Also gives the number of a member, if one follows. Throws for other text.
std::pair<Draw, std::optional<Index>> parse_draw(const std::string& name);

/// Nothing for a product or a matrix function.
std::optional<Operation> dense_operation(std::string_view name);
/// The operation whose routes and kernels it takes. Nothing for a product.
std::optional<Operation> routed_operation(std::string_view name);

/// Of a dense operation. Each member's label starts with its family, up to a comma.
Trial trial_of(const Draw& draw);

/// Runs and judges a draw of matmul, spmm or sddmm. Its shape is that of the result or the pattern.
void run_product(const Draw& draw);
void run_function(const Draw& draw, MatrixFunction function);

}  // namespace solvent::conformance
