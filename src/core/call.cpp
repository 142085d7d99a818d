#include "core/call.hpp"

#include <algorithm>
#include <cstdint>

#include "core/fail.hpp"
#include "core/sizes.hpp"

namespace solvent::core {
namespace {

constexpr std::size_t alignment = 256;

std::byte* aligned(void* memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  return static_cast<std::byte*>(memory) + (alignment - address % alignment) % alignment;
}

}  // namespace

Call::Call(Stream& stream, const Options& options, std::string_view variant)
    : stream_(stream),
      variant_(variant),
      workspace_(options.workspace),
      allocator_(options.allocator),
      query_(options.workspace_size != nullptr) {
  if ((allocator_.allocate == nullptr) != (allocator_.release == nullptr)) {
    fail(ErrorCode::invalid_argument, "an allocator needs both allocate and release");
  }
}

Call::~Call() { rewind(0, 0); }

void* Call::scratch(std::size_t bytes) {
  const std::size_t size =
      (std::max<std::size_t>(bytes, 1) - 1) / alignment * alignment + alignment;
  const std::size_t offset = used_;
  if (size < bytes || __builtin_add_overflow(offset, size, &used_) || used_ > SIZE_MAX / 2) {
    fail(ErrorCode::out_of_memory, "a workspace of {} more bytes cannot be addressed", bytes);
  }
  peak_ = std::max(peak_, used_);
  if (query_) return nullptr;

  if (workspace_.data != nullptr) {
    if (peak_bytes() > workspace_.bytes) {
      fail(ErrorCode::invalid_argument,
           "the workspace has {} bytes but at least {} are needed; ask with "
           "Options::workspace_size",
           workspace_.bytes, peak_bytes());
    }
    return aligned(workspace_.data) + offset;
  }

  blocks_.reserve(blocks_.size() + 1);
  if (allocator_.allocate == nullptr) return blocks_.emplace_back(stream_.allocate(size));
  void* block = allocator_.allocate(allocator_.context, size + alignment, stream_.native());
  if (block == nullptr) {
    fail(ErrorCode::out_of_memory, "the caller's allocator could not give {} bytes on {}",
         size + alignment, stream_.device_name());
  }
  return aligned(blocks_.emplace_back(block));
}

Matrices Call::scratch(DType dtype, std::int64_t batch, std::int64_t rows, std::int64_t cols) {
  // OpenBLAS's complex gemv reads one step past a row of a matrix, so into a further column.
  const bool overread = stream_.is_host() && is_complex(dtype) && cols > 1;
  const std::size_t spare = overread ? byte_count(dtype, {rows}) : 0;
  return Matrices::packed(scratch(byte_count(dtype, {batch, rows, cols}) + spare), dtype, batch,
                          rows, cols);
}

std::size_t Call::peak_bytes() const { return peak_ == 0 ? 0 : peak_ + alignment; }

void Call::rewind(std::size_t blocks, std::size_t used) noexcept {
  for (; blocks_.size() > blocks; blocks_.pop_back()) {
    if (allocator_.release != nullptr) {
      allocator_.release(allocator_.context, blocks_.back(), stream_.native());
    } else {
      stream_.release(blocks_.back());
    }
  }
  used_ = used;
}

}  // namespace solvent::core
