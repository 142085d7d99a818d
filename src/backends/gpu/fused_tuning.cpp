// Measured on an H100, on 8 million elements a call, by trying each power of two of lanes and
// 1, 2 and 4 steps a copy. Where one step a copy was a little faster but compiled for too long,
// two were taken.
#include "backends/gpu/fused_tuning.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace solvent::gpu {
namespace {

using kernels::Config;
using kernels::Family;
namespace mode = kernels::mode;

constexpr std::array size_classes{4, 8, 12, 16, 24, 32, 40};

/// Lanes a matrix, for elements of 4, 8 and 16 bytes, and for each size class that they reach.
using Lanes = std::array<std::array<int, size_classes.size()>, 3>;

// clang-format off
constexpr Lanes cholesky     {{{1, 1, 4,  8,  8, 16, 16}, {1, 2,  4,  8, 16, 32, 16}, {1, 4, 16, 16, 32, 32}}};
constexpr Lanes lu           {{{1, 2, 4,  8,  8, 16, 16}, {1, 4,  4,  8, 32, 32, 32}, {1, 4, 16, 16, 32, 32}}};
constexpr Lanes many_columns {{{1, 4, 8, 16, 32, 32, 32}, {1, 8, 16, 16, 32, 32, 32}, {2, 8, 16, 16, 32, 32}}};
constexpr Lanes qr           {{{1, 2, 4,  8,  8, 16, 16}, {1, 4,  4,  8, 16, 32, 32}, {1, 8, 16, 16, 32, 32}}};
constexpr Lanes one_tile     {{{1, 1, 2,  2,  8,  8, 16}, {1, 1,  4,  4, 16, 16    }, {1, 2,  8,  8, 16, 16}}};
constexpr Lanes two_tiles    {{{1, 1, 4,  4,  8, 16, 16}, {1, 2,  4,  8, 16, 16    }, {1, 4, 16, 16, 32, 32}}};
constexpr Lanes three_tiles  {{{1, 2, 8,  8, 16, 16, 32}, {1, 4,  8,  8, 16, 32    }, {1, 8, 16, 16, 32, 32}}};
// clang-format on

const Lanes& table_for(Family family, const Config& config) {
  switch (family) {
    case Family::cholesky:
      return cholesky;
    case Family::qr:
      return qr;
    case Family::eigh:
      return one_tile;
    case Family::svd:
      return config.has(mode::vectors) ? two_tiles : one_tile;
    case Family::lstsq:
      return three_tiles;
    default:
      return config.has(mode::many_columns) ? many_columns : lu;
  }
}

/// The rows or columns that a matrix's lanes share out.
int lines_of(Family family, const Config& config) {
  if (family == Family::lstsq_narrow) return 1;
  const bool by_columns = family == Family::qr || family == Family::svd || family == Family::lstsq;
  return by_columns && !config.has(mode::complete) ? config.cols : config.rows;
}

bool factors_in_registers(Family family, const Config& config) {
  return family == Family::cholesky || family == Family::lu || family == Family::qr ||
         (family == Family::solve && !config.has(mode::factored));
}

/// About 16 registers of sums for each lane; twice that for rows that are not whole packs, where
/// moving the matrices is the larger part of the work.
Tuning matmul_tuning(const Config& config) {
  const int size = std::max({config.rows, config.cols, config.depth});
  const int row_bytes = size * config.element_bytes();
  const int lanes = std::min<int>(std::bit_ceil(static_cast<unsigned>(size * row_bytes / 64)), 32);
  const bool ragged = row_bytes % kernels::pack_bytes != 0 && row_bytes < 160;
  return {ragged ? std::max(lanes / 2, 1) : lanes, 1, 4};
}

}  // namespace

Tuning tuning_for(Family family, const Config& config, bool few) {
  if (family == Family::matmul) return matmul_tuning(config);
  const int size = std::max(config.rows, config.cols);
  const auto size_class = std::ranges::lower_bound(size_classes, size) - size_classes.begin();
  const auto words = static_cast<unsigned>(config.element_bytes() / 4);
  const int lines = lines_of(family, config);
  // A lane for each line ends an eigenproblem up to 30% sooner. An SVD gains little.
  const bool spreads = few && family == Family::eigh && !config.uses_jacobi();
  const int lanes =
      std::min(spreads ? 32 : table_for(family, config).at(std::countr_zero(words)).at(size_class),
               static_cast<int>(std::bit_ceil(static_cast<unsigned>(lines))));
  constexpr int unbounded = 4;
  if (size <= 4 || !factors_in_registers(family, config)) return {lanes, 1, unbounded};

  // Left alone, the compiler takes all 255 registers to run ahead with loads, which gains less
  // than more warps do. Allow the matrix, the line that is passed round, and a margin.
  const int line = (family == Family::qr ? config.rows : config.cols) * static_cast<int>(words);
  const int registers =
      (lines + lanes - 1) / lanes * line + (family == Family::qr ? line : line / 2) + 24;
  const int resident = std::clamp(2048 / registers / 4 * 4, 8, 32);
  const bool large_complex = config.dtype >= 2 && size > 16;
  return {lanes, size <= 8 ? 1 : large_complex ? 2 * static_cast<int>(words) : 2, resident};
}

}  // namespace solvent::gpu
