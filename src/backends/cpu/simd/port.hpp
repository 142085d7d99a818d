// Moves a group's matrices between the caller's layout and a tile.
//
// A matrix is cut, once, into segments of up to `register_width` real numbers that are neighbours
// in memory. A segment of each matrix fills a register, and a transposition turns those into lanes.
// Numbers without neighbours move one by one.
#pragma once

#include "backends/cpu/simd/group.hpp"
#include "backends/cpu/simd/transpose.hpp"

namespace solvent::kernels {

class Port {
 public:
  /// The operand fills the tile's top left corner. If it is absent, the port does nothing.
  template <class E>
  SV_INLINE Port(Worker& worker, const Strided& operand, const Grid<E>& tile)
      : Port(worker, operand, reinterpret_cast<R*>(tile.data), tile.row_step, tile.col_step,
             Traits<E>::is_complex ? 2 : 1) {}

  void load(const Group& group) const;
  void store(const Group& group) const;
  /// Overwrites the matrices that are not `good` with NaN first, in the tile too.
  SV_INLINE void store(const Group& group, Condition good) const {
    if (any(!good)) poison(good);
    store(group);
  }

 private:
  /// One dimension of the matrix. Distances count real numbers.
  struct Axis {
    Index size, stride, step;
  };

  [[gnu::noinline]] Port(Worker& worker, const Strided& operand, R* tile, Index row_step,
                         Index col_step, int parts)
      : data_(static_cast<Number*>(operand.data)),
        tile_(tile),
        batch_stride_(operand.batch_stride * parts),
        inner_{operand.rows, operand.row_stride * parts, row_step * parts},
        outer_{operand.cols, operand.col_stride * parts, col_step * parts},
        parts_(parts) {
    if (inner_.size == 1 || (outer_.size > 1 && operand.col_stride == 1)) {
      const Axis rows = inner_;
      inner_ = outer_;
      outer_ = rows;
    }
    if (data_ == nullptr) outer_.size = 0;
    cut_into_segments(worker);
  }

  /// Calls `function(offset in memory, place in the tile)` for each real number.
  template <class Function>
  SV_INLINE void for_numbers(Function function) const {
    const Axis inner = inner_, outer = outer_;
    const int parts = is_complex ? parts_ : 1;
    for (Index j = 0; j < outer.size; ++j) {
      for (Index i = 0; i < inner.size; ++i) {
        for (int part = 0; part < parts; ++part) {
          function(i * inner.stride + j * outer.stride + part,
                   i * inner.step + j * outer.step + part);
        }
      }
    }
  }

  [[gnu::noinline]] void poison(Condition good) const {
    for_numbers([&](Index /*offset*/, Index place) {
      tile_[place] = select(good, tile_[place], R(not_a_number<Number>()));
    });
  }

  void cut_into_segments(Worker& worker);

  Number* data_;
  R* tile_;
  Index batch_stride_;
  Axis inner_, outer_;
  int parts_;

#if !defined(SV_SINGLE_LANE)
  struct Segment {
    Index offset;
    int size;
    /// In bytes from the tile's start. Those from `size` on repeat the first.
    int places[register_width];
  };

  /// The register that starts at `lane`.
  SV_INLINE Register& at(const Segment& segment, int i, int lane) const {
    char* start = reinterpret_cast<char*>(tile_) + lane * sizeof(Number);
    return *reinterpret_cast<Register*>(start + segment.places[i]);
  }

  /// These move one register's matrices: `size` of them from `first`, in the lanes from `start` on.
  SV_INLINE void load_register(Index first, int size, int start) const;
  SV_INLINE void store_register(Index first, int size, int start) const;

  Segment *segments_ = nullptr, *end_ = nullptr;
  /// From a matrix to the one that is prefetched.
  Index ahead_ = 0;
#endif
};

#if defined(SV_SINGLE_LANE)

inline void Port::cut_into_segments(Worker& /*worker*/) {}

[[gnu::noinline]] inline void Port::load(const Group& group) const {
  const Number* matrix = data_ + group.first() * batch_stride_;
  for_numbers([&](Index offset, Index place) { tile_[place] = matrix[offset]; });
}

[[gnu::noinline]] inline void Port::store(const Group& group) const {
  Number* matrix = data_ + group.first() * batch_stride_;
  for_numbers([&](Index offset, Index place) { matrix[offset] = tile_[place].value; });
}

#else

inline void Port::cut_into_segments(Worker& worker) {
  const Index per_line =
      inner_.stride == parts_ ? inner_.size * parts_ / register_width + 1 : inner_.size;
  segments_ = end_ =
      static_cast<Segment*>(worker.allocate(per_line * outer_.size, sizeof(Segment)));
  const Index group_bytes = max(batch_stride_, -batch_stride_) * static_cast<Index>(sizeof(R));
  ahead_ = (1 + 4096 / (group_bytes + 1)) * width * batch_stride_;
  Segment* last = nullptr;
  for_numbers([&](Index offset, Index place) {
    const auto bytes = static_cast<int>(place * sizeof(R));
    if (last == nullptr || last->size == register_width || last->offset + last->size != offset) {
      last = end_++;
      last->offset = offset;
      last->size = 0;
      for (int& each : last->places) each = bytes;
    }
    last->places[last->size++] = bytes;
  });
}

inline void Port::load_register(Index first, int size, int start) const {
  const Index stride = batch_stride_;
  const Index last = (size - 1) * stride;
  for (const Segment* segment = segments_; segment != end_; ++segment) {
    const Number* from = data_ + first * stride + segment->offset;
    if (segment->size < Prefix::shortest) {
      for (int i = 0; i < segment->size; ++i) {
        Register lanes;
        SV_UNROLL
        for (int lane = 0; lane < register_width; ++lane) {
          lanes[lane] = from[i + (lane < size ? lane * stride : last)];
        }
        at(*segment, i, start) = lanes;
      }
      continue;
    }
    const Prefix prefix(segment->size);
    Register rows[register_width];
    SV_UNROLL
    for (int lane = 0; lane < register_width; ++lane) {
      const Number* numbers = from + (lane < size ? lane * stride : last);
      rows[lane] = prefix.load(numbers);
      __builtin_prefetch(numbers + ahead_, 0, 2);
    }
    transpose(rows);
    // Backwards, so that the first place ends up with its own number.
    SV_UNROLL
    for (int i = register_width - 1; i >= 0; --i) at(*segment, i, start) = rows[i];
  }
}

inline void Port::store_register(Index first, int size, int start) const {
  const Index stride = batch_stride_;
  for (const Segment* segment = segments_; segment != end_; ++segment) {
    Number* to = data_ + first * stride + segment->offset;
    if (segment->size < Prefix::shortest) {
      for (int i = 0; i < segment->size; ++i) {
        for (int lane = 0; lane < size; ++lane)
          to[i + lane * stride] = at(*segment, i, start)[lane];
      }
      continue;
    }
    const Prefix prefix(segment->size);
    Register rows[register_width];
    SV_UNROLL
    for (int i = 0; i < register_width; ++i) rows[i] = at(*segment, i, start);
    transpose(rows);
    SV_UNROLL
    for (int lane = 0; lane < register_width; ++lane) {
      if (lane >= size) break;
      prefix.store(to + lane * stride, rows[lane]);
      __builtin_prefetch(to + lane * stride + ahead_, 1, 2);
    }
  }
}

[[gnu::noinline]] inline void Port::load(const Group& group) const {
  for (int lane = 0; lane < width; lane += register_width) {
    // The usual case gets code of its own, without tests of the size.
    if (lane + register_width <= group.size()) {
      load_register(group.first() + lane, register_width, lane);
    } else {
      const int skipped = min(lane, group.size() - 1);
      load_register(group.first() + skipped, group.size() - skipped, lane);
    }
  }
}

[[gnu::noinline]] inline void Port::store(const Group& group) const {
  for (int lane = 0; lane < width && lane < group.size(); lane += register_width) {
    if (lane + register_width <= group.size()) {
      store_register(group.first() + lane, register_width, lane);
    } else {
      store_register(group.first() + lane, group.size() - lane, lane);
    }
  }
}

#endif

}  // namespace solvent::kernels
