// Streams a matrix's columns through shared memory, `depth` at a time. The next ones are on their
// way while the block works on the present ones.
#pragma once

#include "kernels/blocked/parts/block.hpp"

namespace solvent::kernels {

class Stage {
 public:
  /// The padding spreads a row too over the banks.
  static constexpr int pitch = height + per_pack;

  SV_INLINE explicit Stage(SharedMemory& shared) : buffers_(shared.take<T>(2 * depth * pitch)) {}

  /// Column k, from the barrier after its finish_copies until the next but one `start_below`.
  SV_INLINE const T* column(int k) const {
    return buffers_ + static_cast<unsigned>(k) % (2 * depth) * pitch;
  }

  /// Starts on the columns of chunk `chunk` that are below `cols`, with `diagonal` on the diagonal.
  /// Above it, and from row `rows` on, they are zero.
  SV_INLINE void start_below(Strided<T> from, int chunk, int rows, int cols, T diagonal) const {
    constexpr int span = threads / max(depth, 1);
    const unsigned thread = thread_index();
    const bool down = from.runs_down();
    const int k = chunk * depth + (down ? thread / span : thread % depth);
    const int first = down ? thread % span : thread / depth;
    if (k < 0 || k >= cols) return;
    T* target = const_cast<T*>(column(k));
    const auto copy = [&](int i, const T* source) {
      if (i < rows && i > k) return start_entry(target + i, source);
      target[i] = i == k ? diagonal : T(0);
    };
    // In a short column, too many packs meet the diagonal.
    if (height < 512 || per_pack == 1 || !from.moves_in_packs()) {
      const T* source = &from(first, k);
      SV_UNROLL_BY(16)
      for (int offset = 0; offset < height; offset += span, source += span * from.row_stride) {
        if (height % span == 0 || first + offset < height) copy(first + offset, source);
      }
      return;
    }
    const T* source = &from(0, k);
    SV_UNROLL_BY(4)
    for (int i = first * per_pack; i < height; i += span * per_pack) {
      if (i > k && i + per_pack <= rows) {
        start_copy<16>(target + i, source + i);
      } else if (i + per_pack <= k || i >= rows) {
        *reinterpret_cast<Run<per_pack>*>(target + i) = Run<per_pack>{};
      } else {
        SV_NO_UNROLL
        for (int j = i; j < i + per_pack; ++j) copy(j, source + j);
      }
    }
  }

 private:
  T* buffers_;
};

}  // namespace solvent::kernels
