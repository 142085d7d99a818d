#pragma once

#include <cstddef>
#include <cstdint>

#include "solvent/dtype.hpp"

namespace solvent::core {

/// A run of equally spaced matrices in device memory: what is left of a view once its batch
/// dimensions are merged into one. A vector is one column, a scalar is 1 x 1. Strides count
/// elements.
struct Matrices {
  void* data = nullptr;
  DType dtype = DType::float32;
  /// False for an optional operand that was left out; `data` may be null in a size query.
  bool present = false;
  std::int64_t batch = 0, rows = 0, cols = 0;
  std::int64_t batch_stride = 0, row_stride = 0, col_stride = 0;

  /// Column-major with no gaps, as routines take them.
  static Matrices packed(void* data, DType dtype, std::int64_t batch, std::int64_t rows,
                         std::int64_t cols) {
    return {data, dtype, true, batch, rows, cols, rows * cols, 1, rows};
  }

  bool is_packed() const {
    return (rows <= 1 || row_stride == 1) && (cols <= 1 || col_stride == rows) &&
           (batch <= 1 || batch_stride == rows * cols);
  }

  void* at(std::int64_t matrix, std::int64_t row = 0, std::int64_t col = 0) const {
    if (data == nullptr) return nullptr;
    const std::int64_t offset = matrix * batch_stride + row * row_stride + col * col_stride;
    return static_cast<std::byte*>(data) + offset * static_cast<std::int64_t>(size_of(dtype));
  }

  Matrices transposed() const {
    return {data, dtype, present, batch, cols, rows, batch_stride, col_stride, row_stride};
  }

  /// `count` matrices from number `first` on.
  Matrices slice(std::int64_t first, std::int64_t count) const {
    return {at(first), dtype, present, count, rows, cols, batch_stride, row_stride, col_stride};
  }

  /// What is left of each matrix from this entry on.
  Matrices from(std::int64_t row, std::int64_t col) const {
    return {at(0, row, col), dtype,        present,    batch,     rows - row,
            cols - col,      batch_stride, row_stride, col_stride};
  }

  /// The top left corner of each matrix.
  Matrices corner(std::int64_t height, std::int64_t width) const {
    return {data, dtype, present, batch, height, width, batch_stride, row_stride, col_stride};
  }
};

}  // namespace solvent::core
