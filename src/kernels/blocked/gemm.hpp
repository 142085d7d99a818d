// A product of any size, for the operations that are composed on our own route. A block sums one
// square tile of C in registers (parts/product.hpp).
#pragma once

#include "kernels/blocked/parts/product.hpp"

namespace solvent::kernels {

SV_BLOCKED_KERNEL(solvent_gemm, GemmArguments) {
  unsigned matrix = block_index();
  const long long row = 1LL * split_off(matrix, args.tiles_down) * height;
  const long long col = 1LL * split_off(matrix, args.tiles_across) * height;
  if (is_settled(args.settled, matrix)) return;
  const int rows = static_cast<int>(min(args.rows - row, 1LL * height));
  const int cols = static_cast<int>(min(args.cols - col, 1LL * height));

  SharedMemory shared;
  const Stage stage_a(shared), stage_b(shared);
  SquareTile tile(true);
  multiply<false>(tile, {matrix_of(args.a, matrix).from(row, 0), rows, args.conjugate_a, stage_a},
                  {matrix_of(args.b, matrix).from(col, 0), cols, args.conjugate_b, stage_b},
                  args.depth);
  const Strided<T> c = columns_of(args.c, matrix).from(row, col);
  tile.each<false>([&](T entry, int i, int j) {
    if (i < rows && j < cols) c(i, j) = entry;
  });
}

}  // namespace solvent::kernels
