// Products of tiles, a block of sums in registers at a time, and triangular solves built on them.
#pragma once

#include "backends/cpu/simd/tile.hpp"

namespace solvent::kernels {

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int register_count = 32;
#else
constexpr int register_count = 16;
#endif

/// The sums take half of the registers.
constexpr int block_rows = is_complex ? 2 : 4;
constexpr int block_cols = register_count / (is_paired ? 16 : 8);
/// The columns that a factorization finishes before it updates the rest with a product.
constexpr Index panel = 4;

/// How a product reaches C. Subtracted `by_term`, equal rows of an elimination cancel exactly;
/// `at_once`, small terms do not vanish one by one beside a large entry.
enum class Update { replace, by_term, at_once };
/// Nor may they vanish beside a large term of the same sum, so `at_once` is in pieces this long.
constexpr Index longest_piece = is_complex ? 16 : 32;

template <Update update, int rows, int cols>
SV_INLINE void multiply_block(const Tile& a, const Tile& b, const Tile& c, Index row, Index col) {
  T sums[cols][rows];
  const auto for_sums = [&](auto function) __attribute__((always_inline)) {
    SV_UNROLL
    for (int j = 0; j < cols; ++j) {
      SV_UNROLL
      for (int i = 0; i < rows; ++i) function(sums[j][i], c(row + i, col + j));
    }
  };
  for_sums([](T& sum, T& entry) { sum = update == Update::by_term ? entry : T(0); });
  for (Index k = 0;;) {
    const Index end = update == Update::at_once ? min(k + longest_piece, a.cols) : a.cols;
    for (; k < end; ++k) {
      SV_UNROLL
      for (int j = 0; j < cols; ++j) {
        const T factor = b(k, col + j);
        SV_UNROLL
        for (int i = 0; i < rows; ++i) {
          const T left = a(row + i, k);
          sums[j][i] = fma(update == Update::replace ? left : -left, factor, sums[j][i]);
        }
      }
    }
    if (end == a.cols) break;
    for_sums([](T& sum, T& entry) { add_keeping_rest(entry, sum); });
  }
  for_sums([](T& sum, T& entry) { entry = update == Update::at_once ? entry + sum : sum; });
}

template <Update update, int cols>
SV_INLINE void multiply_columns(const Tile& a, const Tile& b, const Tile& c, Index col) {
  Index i = 0;
  for (; i + block_rows <= c.rows; i += block_rows) {
    multiply_block<update, block_rows, cols>(a, b, c, i, col);
  }
  for (; i < c.rows; ++i) multiply_block<update, 1, cols>(a, b, c, i, col);
}

template <Update update>
[[gnu::noinline]] void multiply_tiles(Tile a, Tile b, Tile c) {
  Index j = 0;
  for (; j + block_cols <= c.cols; j += block_cols) {
    multiply_columns<update, block_cols>(a, b, c, j);
  }
  for (; j < c.cols; ++j) multiply_columns<update, 1>(a, b, c, j);
}

/// C := A B.
SV_INLINE void multiply(const Tile& a, const Tile& b, const Tile& c) {
  multiply_tiles<Update::replace>(a, b, c);
}

/// C := C - A B.
template <Update update = Update::at_once>
SV_INLINE void subtract_product(const Tile& a, const Tile& b, const Tile& c) {
  if (a.cols > 0 && c.rows > 0 && c.cols > 0) multiply_tiles<update>(a, b, c);
}

/// X := L^-1 X. It reads the lower triangle alone, and with `unit` not its diagonal.
[[gnu::noinline]] inline void solve_lower(Tile l, Tile x, bool unit) {
  for (Index first = 0; first < x.rows; first += panel) {
    const Index count = min(panel, x.rows - first);
    subtract_product(l.block(first, 0, count, first), x, x.block(first, 0, count, x.cols));
    for (Index i = first; i < first + count; ++i) {
      const Divisor divisor = unit ? Divisor() : Divisor(l(i, i));
      for (Index j = 0; j < x.cols; ++j) {
        T sum = x(i, j);
        for (Index k = first; k < i; ++k) sum = fma(-l(i, k), x(k, j), sum);
        x(i, j) = unit ? sum : divisor.divide(sum);
      }
    }
  }
}

/// The same with an upper triangle, which is square.
SV_INLINE void solve_upper(const Tile& u, const Tile& x, bool unit) {
  solve_lower(u.reversed(), x.upside_down(), unit);
}

}  // namespace solvent::kernels
