// Moves a warp's matrices between global memory, in any strides, and their tiles. The whole warp
// walks each matrix in memory order, so accesses coalesce however the groups then use the tiles.
#pragma once

#include "kernels/parts/tile.hpp"

namespace solvent::kernels {

/// The warp's matrices in global memory, seen as lines. Strides count bytes.
template <class E>
struct Global {
  unsigned char* start;
  long long matrix_stride, line_stride, step;
  int matrices, lines, length;

  /// The lines from `first` on.
  SV_INLINE Global from(long long first, int count) const {
    return {start + first * line_stride, matrix_stride, line_stride, step, matrices, count, length};
  }
  SV_INLINE Global transposed() const {
    return {start, matrix_stride, step, line_stride, matrices, length, lines};
  }
  SV_INLINE bool is_aligned(int bytes) const {
    return ((reinterpret_cast<long long>(start) | matrix_stride | line_stride) & (bytes - 1)) == 0;
  }
};

template <class E>
SV_INLINE Global<E> by_columns(const Operand& operand, const Batch& batch, int rows, int cols) {
  constexpr long long size = sizeof(E);
  return {static_cast<unsigned char*>(operand.data) + batch.first * operand.batch_stride * size,
          operand.batch_stride * size,
          operand.col_stride * size,
          operand.row_stride * size,
          batch.count,
          cols,
          rows};
}
template <class E>
SV_INLINE Global<E> by_rows(const Operand& operand, const Batch& batch, int rows, int cols) {
  return by_columns<E>(operand, batch, rows, cols).transposed();
}

SV_INLINE constexpr int power_of_two_above(int count) {
  int power = 1;
  while (power < count) power *= 2;
  return power;
}

/// Where moving is a small part of the work, unrolling it would only slow the compiler.
constexpr bool compute_bound = max(+M, +N) > 16 &&
                               (Traits<T>::is_complex || family == Family::lstsq ||
                                family == Family::eigh || family == Family::svd);

/// Calls `move(global, shared, inner, outer)` for each of `outers` x `inners` items of each matrix,
/// neighbouring lanes taking neighbouring inner indices. `global` has outer indices as its lines.
template <int max_outers, int max_inners, class E, class Move>
SV_INLINE void walk_across_warp(const Global<E>& global, unsigned char* shared,
                                int shared_outer_stride, int shared_inner_stride, Move move) {
  constexpr int across = power_of_two_above(max_inners);
  constexpr int down = min(SV_WARP_SIZE / across, power_of_two_above(max_outers));
  constexpr int abreast = SV_WARP_SIZE / (across * down);
  constexpr int rounds = divide_up(max_outers, down);
  static_assert(across <= SV_WARP_SIZE);

  const auto place = static_cast<unsigned>(warp_lane());
  const int inner = place % across;
  const int first_outer = place / across % down;
  const int first_matrix = place / (across * down);

  unsigned char* from = global.start + first_matrix * global.matrix_stride +
                        first_outer * global.line_stride + inner * global.step;
  shared += (first_matrix - group_in_warp()) * group_bytes + first_outer * shared_outer_stride +
            inner * shared_inner_stride;
  SV_UNROLL_BY(rounds >= 8 || compute_bound ? 1 : 8 / rounds)
  for (int pass = 0; pass < divide_up(groups_per_warp, abreast); ++pass) {
    if (inner < global.length && first_matrix + pass * abreast < global.matrices) {
      unsigned char* item = from;
      SV_UNROLL_BY(compute_bound ? 2 : 16)
      for (int round = 0; round < rounds; ++round) {
        const int outer = first_outer + round * down;
        if (outer < global.lines) {
          move(item, shared + round * down * shared_outer_stride, inner, outer);
        }
        item += down * global.line_stride;
      }
    }
    from += abreast * global.matrix_stride;
    shared += abreast * group_bytes;
  }
}

/// The same for lines of any length.
template <int max_outers, int max_inners, class E, class Move>
SV_INLINE void walk(const Global<E>& global, unsigned char* shared, int shared_outer_stride,
                    int shared_inner_stride, Move move) {
  constexpr int front = min(max_inners, SV_WARP_SIZE);
  walk_across_warp<max_outers, front>(global, shared, shared_outer_stride, shared_inner_stride,
                                      move);
  if constexpr (max_inners > front) {
    Global<E> rest = global;
    rest.start += front * global.step;
    rest.length -= front;
    walk_across_warp<max_outers, max_inners - front>(
        rest, shared + front * shared_inner_stride, shared_outer_stride, shared_inner_stride,
        [&](unsigned char* from, unsigned char* to, int inner, int outer) {
          move(from, to, front + inner, outer);
        });
  }
}

template <int bytes>
struct alignas(bytes) Item {
  static constexpr int size = bytes;
  unsigned words[bytes / 4];
};

/// Calls `move(Item, global, shared, line, position)` so as to cover the matrices: with whole
/// packs where memory allows, else with elements, or with halves of badly aligned complex ones.
template <int max_lines, int max_length, class E, class Move>
SV_INLINE void transfer(const Global<E>& global, const Tile<E>& tile, Move move) {
  constexpr int size = sizeof(E);
  constexpr int per_pack = Pack<E>::size;
  const auto along = [&](auto item, int offset) {
    walk<max_lines, max_length>(global, tile.start, tile.pitch_bytes, size,
                                [&](unsigned char* from, unsigned char* to, int i, int line) {
                                  move(item, from + offset, to + offset, line, i);
                                });
  };

  if constexpr (per_pack > 1 && max_length % per_pack == 0) {
    if (global.step == size && global.length % per_pack == 0 && global.is_aligned(pack_bytes)) {
      Global<E> packed = global;
      packed.step = pack_bytes;
      packed.length /= per_pack;
      walk<max_lines, max_length / per_pack>(
          packed, tile.start, tile.pitch_bytes, pack_bytes,
          [&](unsigned char* from, unsigned char* to, int p, int line) {
            move(Item<pack_bytes>{}, from, to, line, p * per_pack);
          });
      return;
    }
  }
  if constexpr (alignof(E) < size) {
    if (!global.is_aligned(size)) {
      SV_NO_UNROLL
      for (int offset = 0; offset < size; offset += size / 2) along(Item<size / 2>{}, offset);
      return;
    }
  }
  if constexpr (max_lines > 1) {
    if (max(global.line_stride, -global.line_stride) < max(global.step, -global.step)) {
      walk<max_length, max_lines>(global.transposed(), tile.start, size, tile.pitch_bytes,
                                  [&](unsigned char* from, unsigned char* to, int line, int i) {
                                    move(Item<size>{}, from, to, line, i);
                                  });
      return;
    }
  }
  along(Item<size>{}, 0);
}

template <int lines, int length, class E>
SV_INLINE void clear(const Tile<E>& tile) {
  for_slots<lines>(
      [&](int, int line) { tile[line].template fill<length>([](int) { return E{}; }); });
}

/// Starts loading tiles that no lane is still reading; finish_loads completes it. What the matrix
/// does not cover is zero. With `triangle`, a line's elements past the diagonal hold anything.
template <int max_lines, int max_length, bool triangle = false, class E>
SV_INLINE void start_load(const Global<E>& global, const Tile<E>& tile) {
  if (max_length % Pack<E>::size != 0 || global.matrices < groups_per_warp ||
      global.lines < max_lines || global.length < max_length) {
    clear<max_lines, max_length>(tile);
    sync_warp();
  }
  transfer<max_lines, max_length>(global, tile,
                                  [&](auto item, const void* from, void* to, int line, int i) {
                                    if (!triangle || i <= line)
                                      start_copy<decltype(item)::size>(to, from);
                                  });
}

SV_INLINE void finish_loads() {
  finish_copies();
  sync_warp();
}

/// Stores tiles that the lanes have just written. They may be written again afterwards.
template <int max_lines, int max_length, class E>
SV_INLINE void store(const Global<E>& global, const Tile<E>& tile) {
  sync_warp();
  transfer<max_lines, max_length>(
      global, tile, [](auto item, void* to, const void* from, int, int) {
        *static_cast<decltype(item)*>(to) = *static_cast<const decltype(item)*>(from);
      });
  sync_warp();
}

/// Stores the first `length` elements of a tile's first line as a vector.
template <int max_length, class E>
SV_INLINE void store_vector(const Operand& operand, const Batch& batch, int length,
                            const Tile<E>& tile) {
  store<1, max_length>(by_columns<E>(operand, batch, length, 1), tile);
}

}  // namespace solvent::kernels
