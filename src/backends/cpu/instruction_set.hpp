#pragma once

#include <string_view>

#include "backends/cpu/simd/job.hpp"
#include "solvent/dtype.hpp"

namespace solvent::cpu {

/// The baseline is what the compiler targets without flags: SSE2 on x86-64, NEON on AArch64.
enum class InstructionSet { scalar, baseline, avx2, avx512 };

std::string_view name_of(InstructionSet set);

/// SOLVENT_SIMD, else the best that the processor and the system support. Read once. Throws
/// invalid_argument for an unknown name, and `unavailable` for a set that cannot run here.
InstructionSet instruction_set();

const simd::Kernels& kernels_for(InstructionSet set, DType dtype);
/// Those with a pair of registers as the vector, which are faster on small matrices; or null.
const simd::Kernels* paired_kernels_for(InstructionSet set, DType dtype);

}  // namespace solvent::cpu
