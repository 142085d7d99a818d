#pragma once

#include <span>

#include "core/route.hpp"

namespace solvent::cpu {

/// Where our kernels beat LAPACK and the BLAS; everywhere if there is none.
std::span<const core::RouteRule> route_table();
std::span<const core::RouteRule> product_table();

}  // namespace solvent::cpu
