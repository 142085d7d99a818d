// The matrices that share the lanes, one group of them after the other.
#pragma once

#include "backends/cpu/simd/tile.hpp"

namespace solvent::kernels {

using Strided = cpu::simd::Operand;

/// In a group that is not full, the spare lanes repeat the last matrix.
class Group {
 public:
  explicit Group(Worker& worker) : worker_(worker) {}

  /// Moves to the next matrices, or returns false.
  SV_INLINE bool next() {
    share_.first += width;
    if (share_.first >= share_.end) share_ = worker_.next_share();
    return share_.first < share_.end;
  }

  SV_INLINE Index first() const { return share_.first; }
  SV_INLINE int size() const { return static_cast<int>(min<Index>(share_.end - first(), width)); }

  /// From an int32 vector of each matrix.
  void load(const Strided& operand, Counts counts) const {
    for (Index i = 0; i < counts.rows; ++i) {
      const int* from = integers(operand, i);
#if defined(SV_SINGLE_LANE)
      counts(i) = Count(*from);
#else
      Number numbers[width];
      for (int lane = 0; lane < width; ++lane) {
        numbers[lane] = Number(from[min(lane, size() - 1) * operand.batch_stride]);
      }
      counts(i) = __builtin_bit_cast(Count, numbers);
#endif
    }
  }

  /// To entry i of an int32 vector of each matrix, if that is wanted.
  void store(const Strided& operand, Count count, Index i = 0) const {
    if (operand.data == nullptr) return;
    int* to = integers(operand, i);
#if defined(SV_SINGLE_LANE)
    *to = static_cast<int>(count.value);
#else
    using Integers [[gnu::vector_size(register_width * sizeof(int))]] = int;
    const auto values =
        by_register([](Register x) { return __builtin_convertvector(x, Integers); }, count.value);
    const Index stride = operand.batch_stride;
    if (stride == 1 && size() == width) {
      __builtin_memcpy(to, &values, sizeof(values));
    } else {
      int each[width];
      __builtin_memcpy(each, &values, sizeof(values));
      for (int lane = 0; lane < size(); ++lane) to[lane * stride] = each[lane];
    }
#endif
  }

 private:
  SV_INLINE int* integers(const Strided& operand, Index i) const {
    return static_cast<int*>(operand.data) + first() * operand.batch_stride +
           i * operand.row_stride;
  }

  Worker& worker_;
  Worker::Share share_{0, 0};
};

}  // namespace solvent::kernels
