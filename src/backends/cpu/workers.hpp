#pragma once

#include "core/workers.hpp"

namespace solvent::cpu {

/// Spreads a batch over our threads with one BLAS thread each, or leaves a few large matrices to
/// the BLAS's own threads; never both.
core::Workers& workers();

/// Makes `fork` wait for calls to LAPACK, which must be loaded. A fork that has begun misses this,
/// so it is done with the first call of any route, and not with the first that needs LAPACK.
void guard_forks();

/// How many threads a step of the calling thread's work may use.
int threads_for_this_step();

}  // namespace solvent::cpu
