#pragma once

#include "backends/cpu/simd/job.hpp"
#include "core/matrices.hpp"

namespace solvent::cpu {

/// An absent operand has no data and no entries.
simd::Operand operand(const core::Matrices& matrices, bool transposed = false);

/// Runs a job on a batch that is not empty, and waits. The width of the vectors depends on the
/// job's shapes and the batch size alone, and the bits not at all on the number of threads.
void launch(const simd::Job& job, DType dtype, std::int64_t batch);

}  // namespace solvent::cpu
