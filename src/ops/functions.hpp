// How the functions of solvent/functions.hpp are routed: as the operation that each is built on,
// but with a Method of its own.
#pragma once

#include "ops/steps.hpp"

namespace solvent::ops {

extern const Method polar_method, spd_power_method, eigh_generalized_method;

/// Of the public function that poses the problem.
const Method& method_of(const Problem& problem);
std::string_view caller_of(const Problem& problem);
Operation basis_of(MatrixFunction function);

}  // namespace solvent::ops
