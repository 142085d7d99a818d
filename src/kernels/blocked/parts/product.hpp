// A square tile of a product. Its entries are in the registers of a square of threads, and the
// factors stream through a buffer in shared memory that can also hold the tile.
#pragma once

#include "kernels/blocked/parts/block.hpp"

namespace solvent::kernels {

/// `height` columns of `height` rows. Nothing is padded: what is not copied in has no meaning, and
/// reaches only entries that are not copied out.
class Square {
 public:
  static constexpr int pitch = height + per_pack;

  SV_INLINE explicit Square(SharedMemory& shared) : entries_(shared.take<T>(height * pitch)) {}

  SV_INLINE T* column(int j) const { return entries_ + j * pitch; }

  /// Starts to copy up to `span` columns to those from `first` on. If `lower`, entries above
  /// the diagonal may be left out.
  template <int span = height>
  SV_INLINE void start(Strided<T> from, int rows, int cols, bool lower, int first = 0) const {
    if (rows == height && cols == span && from.moves_in_packs()) {
      return each<height / per_pack, span>(true, height, span, [&](int pack, int j) {
        if (lower && (pack + 1) * per_pack <= j) return;
        start_copy<16>(column(first + j) + pack * per_pack,
                       from.data + pack * per_pack + j * from.col_stride);
      });
    }
    each<height, span>(from.runs_down(), rows, cols, [&](int i, int j) {
      if (!lower || i >= j) start_entry(column(first + j) + i, &from(i, j));
    });
  }

  SV_INLINE void copy_out(Strided<T> to, int rows, int cols) const {
    if (rows == height && to.moves_in_packs()) {
      return each<height / per_pack>(true, height, cols, [&](int pack, int j) {
        T entries[per_pack];
        load_run<per_pack>(column(j) + pack * per_pack, entries);
        store_run<per_pack>(to.data + pack * per_pack + j * to.col_stride, entries);
      });
    }
    each(to.runs_down(), rows, cols, [&](int i, int j) { to(i, j) = load_aligned(column(j) + i); });
  }

  /// Calls `function(row, col)`, with neighbouring threads on neighbouring rows if `down`.
  template <int most_rows = height, int most_cols = height, class Function>
  SV_INLINE static void each(bool down, int rows, int cols, Function function) {
    if (down) return each_along<most_rows, most_cols>(rows, cols, function);
    each_along<most_cols, most_rows>(cols, rows, [&](int j, int i) { function(i, j); });
  }

 private:
  template <int length, int lines, class Function>
  SV_INLINE static void each_along(int used_length, int used_lines, Function function) {
    constexpr int step = threads / length;
    const unsigned thread = thread_index();
    const int along = thread % length;
    if (along >= used_length || thread >= step * length) return;
    SV_UNROLL_BY(4)
    for (int line = thread / length; line < min(used_lines, +lines); line += step)
      function(along, line);
  }

  T* entries_;
};

/// The rows of a matrix that one side of a tile stands for.
struct Factor {
  Strided<T> matrix;
  int rows;
  bool conjugate;
};

class SquareTile {
 public:
  /// How many columns of each factor arrive at a time.
  static constexpr int chunk = height / 4;

  SV_INLINE explicit SquareTile(const Square& square) : square_(square) {}

  /// Calls `function(entry, its place in the square)`.
  template <class Function>
  SV_INLINE void each(Function function) {
    SV_UNROLL
    for (int c = 0; c < row_slots; ++c) {
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) {
        function(at_[c][s], square_.column(index(c, group_in_block()))[index(s, lane())]);
      }
    }
  }

  /// Adds A B^T over `length` columns. If `mirrored`, B is A but for conjugation. Calls
  /// `await(k)` before it reads column k. It starts and ends with a barrier.
  template <class Await>
  SV_INLINE void add_product(const Factor& a, const Factor& b, int length, bool mirrored,
                             Await await) {
    sync_block();
    // One factor that fits the square comes in one piece, which is sooner.
    const bool at_once = mirrored && length == height;
    const int step = at_once ? height : chunk;
    for (int first = -step, half = 2 * chunk; first < length;
         first += step, half = 2 * chunk - half) {
      if (const int next = first + step; next < length) {
        await(next);
        const int cols = min(length - next, step), other = 2 * chunk - half;
        if (at_once) square_.start(a.matrix, a.rows, cols, false);
        if (!at_once) square_.start<chunk>(a.matrix.from(0, next), a.rows, cols, false, other);
        if (!mirrored)
          square_.start<chunk>(b.matrix.from(0, next), b.rows, cols, false, other + chunk);
      }
      const T* of_a = square_.column(half);
      const T* of_b = square_.column(mirrored ? half : half + chunk);
      const int count = first < 0 ? 0 : min(length - first, step);
      SV_UNROLL_BY(2)
      for (int k = 0; k < count; ++k) {
        add_outer(of_a + k * Square::pitch, a.conjugate, of_b + k * Square::pitch, b.conjugate);
      }
      finish_stages();
    }
  }

 private:
  /// A thread's rows, and its columns, come in runs that one access can fetch.
  static constexpr int run = row_slots % per_pack == 0 ? per_pack
                             : row_slots % 2 == 0      ? min(2, +per_pack)
                                                       : 1;

  SV_INLINE static int index(int slot, int thread) {
    return (slot / run * lanes + thread) * run + slot % run;
  }

  SV_INLINE void add_outer(const T* of_a, bool conjugate_a, const T* of_b, bool conjugate_b) {
    T left[row_slots], right[row_slots];
    SV_UNROLL
    for (int s = 0; s < row_slots; s += run) {
      load_run<run>(of_a + index(s, lane()), left + s);
      load_run<run>(of_b + index(s, group_in_block()), right + s);
    }
    SV_UNROLL
    for (int c = 0; c < row_slots; ++c) {
      SV_UNROLL
      for (int s = 0; s < row_slots; ++s) {
        at_[c][s] = fma(conj_if(conjugate_a, left[s]), conj_if(conjugate_b, right[c]), at_[c][s]);
      }
    }
  }

  const Square& square_;
  T at_[row_slots][row_slots];
};

}  // namespace solvent::kernels
