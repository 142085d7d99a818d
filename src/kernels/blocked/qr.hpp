// Householder QR of a panel. A block has that of one piece (parts/qr_panel.hpp).
#pragma once

#include "kernels/blocked/parts/qr_panel.hpp"

namespace solvent::kernels {

SV_BLOCKED_KERNEL(solvent_qr, QrArguments) {
  unsigned matrix = block_index();
  const RowRange range(args.pieces, split_off(matrix, args.pieces.count), args.first);
  if (range.rows <= 0 || is_settled(args.settled, matrix)) return;
  const Strided<T> a = columns_of(args.a, matrix).from(range.start + args.first, args.first);
  const auto inside = [&](int i, int c) { return i < range.rows && panel_column(c) < args.cols; };

  SharedMemory shared;
  QrPanel panel(shared);
  panel.slab.each(
      [&](T& entry, int i, int c) { entry = inside(i, c) ? a(i, panel_column(c)) : T(0); });
  panel.measure_columns([&](int j) {
    R sum = 0;
    SV_UNROLL_BY(4)
    for (int i = j < args.cols ? lane() - args.first : 0; i < 0; i += lanes)
      sum = add_square(a(i, j), sum);
    return sum;
  });
  panel.factor(min(range.rows, args.cols),
               &columns_of(args.tau, matrix)(range.piece * args.pieces.tau_stride + args.first));
  panel.slab.each([&](T entry, int i, int c) {
    if (inside(i, c)) a(i, panel_column(c)) = entry;
  });
}

}  // namespace solvent::kernels
