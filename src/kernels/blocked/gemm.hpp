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
  const Square square(shared);
  SquareTile tile(square);
  tile.each([](T& entry, T&) { entry = T(0); });
  tile.add_product({matrix_of(args.a, matrix).from(row, 0), rows, args.conjugate_a},
                   {matrix_of(args.b, matrix).from(col, 0), cols, args.conjugate_b}, args.depth,
                   false, [](int) {});
  tile.each([](T entry, T& place) { place = entry; });
  sync_block();
  square.copy_out(columns_of(args.c, matrix).from(row, col), rows, cols);
}

}  // namespace solvent::kernels
