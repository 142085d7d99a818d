#include "backends/cpu/instruction_set.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/fail.hpp"

// The sets that simd/simd.cmake compiles, in the order of InstructionSet.
#if defined(__x86_64__)
#define SOLVENT_INSTRUCTION_SETS(X) X(scalar) X(baseline) X(avx2) X(avx512)
#elif defined(__aarch64__)
#define SOLVENT_INSTRUCTION_SETS(X) X(scalar) X(baseline)
#else
#define SOLVENT_INSTRUCTION_SETS(X) X(scalar)
#endif

namespace solvent::cpu {
namespace simd {
#define SOLVENT_DECLARE(set) extern const Kernels set##_0, set##_1, set##_2, set##_3;
SOLVENT_INSTRUCTION_SETS(SOLVENT_DECLARE)
#undef SOLVENT_DECLARE
extern const Kernels avx2_paired_0, avx2_paired_1, avx512_paired_0, avx512_paired_1;
}  // namespace simd

namespace {

constexpr std::array<std::string_view, 4> names{"scalar", "baseline", "avx2", "avx512"};

#define SOLVENT_LIST(set) {&simd::set##_0, &simd::set##_1, &simd::set##_2, &simd::set##_3},
constexpr const simd::Kernels* compiled[][4] = {SOLVENT_INSTRUCTION_SETS(SOLVENT_LIST)};
#undef SOLVENT_LIST

InstructionSet best_supported() {
#if defined(__x86_64__)
  // Unlike xsimd 8's own test, these also ask whether the system saves the wide registers.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return InstructionSet::baseline;
  }
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512cd") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw")) {
    return InstructionSet::avx2;
  }
#endif
  return static_cast<InstructionSet>(std::size(compiled) - 1);
}

InstructionSet configured_set() {
  const InstructionSet best = best_supported();
  const char* variable = std::getenv("SOLVENT_SIMD");
  if (variable == nullptr || *variable == '\0') return best;
  const auto* found = std::ranges::find(names, variable);
  if (found == names.end()) {
    core::fail(ErrorCode::invalid_argument,
               "SOLVENT_SIMD is '{}', but must be avx512, avx2, baseline or scalar", variable);
  }
  const auto chosen = static_cast<InstructionSet>(found - names.begin());
  if (chosen > best) {
    core::fail(ErrorCode::unavailable, "SOLVENT_SIMD is '{}', but this processor's best is {}",
               variable, name_of(best));
  }
  return chosen;
}

}  // namespace

std::string_view name_of(InstructionSet set) { return names.at(static_cast<std::size_t>(set)); }

InstructionSet instruction_set() {
  static const InstructionSet set = configured_set();
  return set;
}

const simd::Kernels& kernels_for(InstructionSet set, DType dtype) {
  return *compiled[static_cast<std::size_t>(set)][static_cast<std::size_t>(dtype)];
}

const simd::Kernels* paired_kernels_for([[maybe_unused]] InstructionSet set,
                                        [[maybe_unused]] DType dtype) {
#if defined(__x86_64__)
  if (is_complex(dtype)) return nullptr;
  const bool is_single = dtype == DType::float32;
  if (set == InstructionSet::avx2) return is_single ? &simd::avx2_paired_0 : &simd::avx2_paired_1;
  if (set == InstructionSet::avx512)
    return is_single ? &simd::avx512_paired_0 : &simd::avx512_paired_1;
#endif
  return nullptr;
}

}  // namespace solvent::cpu
