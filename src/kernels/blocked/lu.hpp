// LU of a panel with rows >= cols, which one block has in registers (parts/elimination.hpp). The
// rows reach their places when they are stored.
#pragma once

#include "kernels/blocked/parts/elimination.hpp"

namespace solvent::kernels {

SV_BLOCKED_KERNEL(solvent_lu, LuArguments) {
  const Strided<T> a = columns_of(args.a, block_index());
  int* pivots = columns_of<int>(args.pivots, block_index()).data;
  SharedMemory shared;
  Elimination<0> lu(shared);
  SV_UNROLL
  for (int r = 0; r < row_slots; ++r) {
    const int i = lu.own_row(r), cols = i < args.rows ? args.cols : 0;
    lu.rows[r].each([&](T& entry, int j) { entry = j < cols ? a(i, j) : T(0); });
  }
  lu.run(args.rows, args.cols, [&](int k, int place) { pivots[k] = place + args.base; });
  SV_UNROLL
  for (int r = 0; r < row_slots; ++r) {
    const int cols = lu.own_row(r) < args.rows ? args.cols : 0;
    lu.rows[r].each([&](T entry, int j) {
      if (j < cols) a(lu.places[r], j) = entry;
    });
  }
}

}  // namespace solvent::kernels
