#pragma once

#include "core/products.hpp"

namespace solvent::cpu {

/// matmul, through the BLAS.
core::Products& blas_products();
/// The sparse ones, and matmul through the kernels of simd/.
core::Products& own_products();

}  // namespace solvent::cpu
