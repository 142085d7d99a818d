#pragma once

#include "ops/steps.hpp"

namespace solvent::ops {

/// On the host, applies kernels/refinement.hpp to the solutions that need it. `a` and `b` are the
/// caller's; `qr` and `y` are at the scale of the records, whose ranks are known. Each column of
/// `y` has a solution, and below it a vector as long as its residual.
void refine_least_squares(Steps& steps, const Matrices& a, const Matrices& b, const Matrices& qr,
                          const Matrices& y);

}  // namespace solvent::ops
