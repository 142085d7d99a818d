// Stacks the upper triangles at the tops of a tall matrix's pieces, for the next level of a
// reduction tree. Unless it `clears` what is under each diagonal, it leaves that alone.
// A block takes `lanes` rows of the stack, and each group a column at a time.
#pragma once

#include "kernels/blocked/parts/block.hpp"

namespace solvent::kernels {

SV_BLOCKED_KERNEL(solvent_triangles, TrianglesArguments) {
  unsigned matrix = block_index();
  const unsigned row = split_off(matrix, args.tiles) * lanes + lane();
  if (row >= args.rows || is_settled(args.settled, matrix)) return;
  const Strided<T> from = columns_of(args.from, matrix).from(mapped(args.map, row), 0);
  const Strided<T> to = columns_of(args.to, matrix).from(row, 0);
  const int diagonal = row % args.cols;
  SV_UNROLL_BY(4)
  for (int j = group_in_block(); j < args.cols; j += groups) {
    if (j >= diagonal || args.clears) to(0, j) = j >= diagonal ? from(0, j) : T(0);
  }
}

}  // namespace solvent::kernels
