// Streams a matrix's columns through shared memory, `depth` at a time. The next ones are on their
// way while the block works on the present ones.
#pragma once

#include "kernels/blocked/parts/block.hpp"

namespace solvent::kernels {

class Stage {
 public:
  static constexpr int pitch = geometry.stage_pitch();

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
    const T* source = &from(first, k);
    T* target = const_cast<T*>(column(k)) + first;
    SV_UNROLL
    for (int offset = 0; offset < height; offset += span, source += span * from.row_stride) {
      const int i = first + offset;
      if (i < rows && i > k) {
        start_entry(target + offset, source);
      } else if (offset + span <= height || i < height) {
        target[offset] = i == k ? diagonal : T(0);
      }
    }
  }

 private:
  T* buffers_;
};

}  // namespace solvent::kernels
