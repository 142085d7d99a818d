// Turns `register_width` registers, each with numbers of one matrix, into registers with a number
// of each.
#pragma once

#if !defined(SV_SINGLE_LANE)

#include <utility>

#include "backends/cpu/simd/lanes.hpp"

namespace solvent::kernels {

/// Entry i is entry Pattern::source(i) of a and b in a row.
template <class Pattern, int... i>
SV_INLINE Register shuffle(Register a, Register b, std::integer_sequence<int, i...> /*entries*/) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Pattern::source(i)...);
#else
  return __builtin_shuffle(a, b, BitRegister{Pattern::source(i)...});
#endif
}
template <class Pattern>
SV_INLINE Register shuffle(Register a, Register b) {
  return shuffle<Pattern>(a, b, std::make_integer_sequence<int, register_width>{});
}

// Shuffles are cheap within blocks of 16 bytes, and of whole blocks.
constexpr int block_size = 16 / sizeof(Number), block_count = register_width / block_size;

/// Interleaves one half of each block of a with that of b.
template <int half>
struct ZipInBlocks {
  static constexpr int source(int i) {
    return i % 2 * register_width + i / block_size * block_size +
           (half * block_size + i % block_size) / 2;
  }
};

/// The even or the odd blocks of a, and then of b.
template <int parity>
struct EveryOtherBlock {
  static constexpr int source(int i) {
    return (i / block_size * 2 + parity) * block_size + i % block_size;
  }
};

SV_INLINE void transpose(Register (&rows)[register_width]) {
  Register before[register_width];
  SV_UNROLL
  for (int round = 1; round < block_size; round += round) {
    SV_UNROLL
    for (int i = 0; i < register_width; ++i) before[i] = rows[i];
    SV_UNROLL
    for (int i = 0; i < register_width; i += 2) {
      const int first = i / block_size * block_size + i % block_size / 2;
      rows[i] = shuffle<ZipInBlocks<0>>(before[first], before[first + block_size / 2]);
      rows[i + 1] = shuffle<ZipInBlocks<1>>(before[first], before[first + block_size / 2]);
    }
  }
  SV_UNROLL
  for (int round = 1; round < block_count; round += round) {
    SV_UNROLL
    for (int i = 0; i < register_width; ++i) before[i] = rows[i];
    SV_UNROLL
    for (int i = 0; i < register_width / 2; ++i) {
      const int first = i / block_size * 2 * block_size + i % block_size;
      rows[i] = shuffle<EveryOtherBlock<0>>(before[first], before[first + block_size]);
      rows[i + register_width / 2] =
          shuffle<EveryOtherBlock<1>>(before[first], before[first + block_size]);
    }
  }
}

/// Moves the first `count` numbers of a register, and touches no memory beyond them. `count` is at
/// least `shortest`. xsimd has no masked access.
class Prefix {
 public:
#if defined(__AVX512F__)
  static constexpr int shortest = 2;
  SV_INLINE explicit Prefix(int count) : mask_((1U << (count * sizeof(Number) / 4)) - 1) {}
  SV_INLINE Register load(const Number* from) const {
    return Register(_mm512_maskz_loadu_ps(mask_, from));
  }
  SV_INLINE void store(Number* to, Register x) const {
    _mm512_mask_storeu_ps(to, mask_, __m512(x));
  }

 private:
  __mmask16 mask_;
#elif defined(__AVX2__)
  static constexpr int shortest = 2;
  SV_INLINE explicit Prefix(int count)
      : whole_(count == register_width),
        mask_(_mm256_cmpgt_epi32(_mm256_set1_epi32(count * sizeof(Number) / 4),
                                 _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))) {}
  SV_INLINE Register load(const Number* from) const {
    return Register(_mm256_maskload_ps(reinterpret_cast<const float*>(from), mask_));
  }
  SV_INLINE void store(Number* to, Register x) const {
    // Masked stores are slow on older AMD cores.
    if (whole_) return batch_of(x).store_unaligned(to);
    _mm256_maskstore_ps(reinterpret_cast<float*>(to), mask_, __m256(x));
  }

 private:
  bool whole_;
  __m256i mask_;
#else
  static constexpr int shortest = register_width;
  SV_INLINE explicit Prefix(int /*count*/) {}
  SV_INLINE Register load(const Number* from) const { return Batch::load_unaligned(from).data; }
  SV_INLINE void store(Number* to, Register x) const { batch_of(x).store_unaligned(to); }
#endif
};

}  // namespace solvent::kernels

#endif
