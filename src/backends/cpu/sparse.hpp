#pragma once

#include "core/products.hpp"

namespace solvent::cpu {

/// sddmm if it `samples`, else spmm.
void run_sparse(const core::SparseProduct& product, bool samples);

}  // namespace solvent::cpu
