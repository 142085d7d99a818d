#include "core/host_mirror.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace solvent::core {
namespace {

/// A block as contiguous stretches of bytes.
class Stretches {
 public:
  explicit Stretches(const kernels::Block& block)
      : axes_{{{block.batch, block.batch_stride},
               {block.rows, block.row_stride},
               {block.cols, block.col_stride}}},
        begin_(static_cast<std::byte*>(block.data)),
        length_(block.element_bytes) {
    for (Axis& axis : axes_) {
      axis.stride *= block.element_bytes;
      if (axis.stride == 0) axis.size = 1;
      if (axis.stride < 0) {
        begin_ += (axis.size - 1) * axis.stride;
        axis.stride = -axis.stride;
      }
    }
    std::ranges::sort(axes_, {}, &Axis::stride);
    for (Axis& axis : axes_) {
      if (axis.stride == length_) length_ *= std::exchange(axis.size, 1);
    }
  }

  std::byte* begin() const { return begin_; }
  std::byte* end() const {
    return at(axes_[0].size - 1, axes_[1].size - 1, axes_[2].size - 1) + length_;
  }
  long long count() const { return axes_[0].size * axes_[1].size * axes_[2].size; }

  template <class Function>
  void each(Function function) const {
    for (long long k = 0; k < axes_[2].size; ++k) {
      for (long long j = 0; j < axes_[1].size; ++j) {
        for (long long i = 0; i < axes_[0].size; ++i) {
          function(at(i, j, k), static_cast<std::size_t>(length_));
        }
      }
    }
  }

 private:
  struct Axis {
    long long size, stride;
  };

  std::byte* at(long long i, long long j, long long k) const {
    return begin_ + i * axes_[0].stride + j * axes_[1].stride + k * axes_[2].stride;
  }

  std::array<Axis, 3> axes_;
  std::byte* begin_;
  long long length_;
};

bool has_entries(const kernels::Block& block) {
  return block.data != nullptr && block.batch > 0 && block.rows > 0 && block.cols > 0;
}

/// What a copy could have moved in the time that it takes to start one.
constexpr long long bytes_per_start = 64 << 10;

}  // namespace

HostMirror::HostMirror(Stream& stream, std::span<kernels::Block* const> blocks) : stream_(stream) {
  // LAPACK may read a column past a matrix: see Call::scratch.
  long long spare = 0;
  for (const kernels::Block* block : blocks) {
    if (!has_entries(*block)) continue;
    on_device_.push_back(*block);
    if (block->cols > 1) spare = std::max(spare, block->rows * block->element_bytes);
  }
  std::ranges::sort(on_device_, {}, [](const auto& block) { return Stretches(block).begin(); });
  for (const kernels::Block& block : on_device_) {
    const Stretches stretches(block);
    if (regions_.empty() || regions_.back().end <= stretches.begin()) {
      regions_.push_back({stretches.begin(), stretches.end(), nullptr, nullptr});
    }
    regions_.back().end = std::max(regions_.back().end, stretches.end());
  }
  for (Region& region : regions_) {
    // Left uninitialised, the pages of wide gaps are never committed.
    const auto bytes = static_cast<std::size_t>(region.end - region.begin + spare);
    region.current = std::make_unique_for_overwrite<std::byte[]>(bytes);
    region.original = std::make_unique_for_overwrite<std::byte[]>(bytes);
  }

  for (kernels::Block* block : blocks) {
    if (!has_entries(*block)) continue;
    Region& region = region_of(*block);
    const auto download = [&](const std::byte* first, std::size_t bytes) {
      const std::ptrdiff_t offset = first - region.begin;
      stream_.copy(region.original.get() + offset, first, bytes, Direction::device_to_host);
      std::memcpy(region.current.get() + offset, region.original.get() + offset, bytes);
    };
    const Stretches stretches(*block);
    const std::ptrdiff_t span = stretches.end() - stretches.begin();
    if (span / stretches.count() <= bytes_per_start) {
      download(stretches.begin(), static_cast<std::size_t>(span));
    } else {
      stretches.each(download);
    }
    block->data = region.current.get() + (static_cast<std::byte*>(block->data) - region.begin);
  }
}

void HostMirror::write_back() {
  for (const kernels::Block& block : on_device_) {
    Region& region = region_of(block);
    Stretches(block).each([&](std::byte* first, std::size_t bytes) {
      const std::byte* current = region.current.get() + (first - region.begin);
      std::byte* original = region.original.get() + (first - region.begin);
      if (std::memcmp(current, original, bytes) == 0) return;
      stream_.copy(first, current, bytes, Direction::host_to_device);
      std::memcpy(original, current, bytes);
    });
  }
}

HostMirror::Region& HostMirror::region_of(const kernels::Block& block) {
  return *std::ranges::find_if(regions_, [&](const Region& region) {
    return static_cast<std::byte*>(block.data) < region.end;
  });
}

}  // namespace solvent::core
