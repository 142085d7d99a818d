// The first half of a tall least-squares problem that fits one block's registers. It reads A and B
// in any strides, side by side into one panel (parts/qr_panel.hpp), checks and scales them as a
// Transfer would, and writes only R and Q^H B. So A is read once, and never copied.
#pragma once

#include "kernels/blocked/parts/qr_panel.hpp"
#include "kernels/blocked/parts/survey.hpp"

namespace solvent::kernels {

SV_BLOCKED_KERNEL(solvent_triangularize, TriangularizeArguments) {
  const long long matrix = block_index();
  const int n = args.cols, all_cols = n + args.sides;
  SharedMemory shared;
  QrPanel panel(shared);

  Surveyed seen;
  SV_UNROLL
  for (int c = 0; c < col_slots; ++c) {
    const int j = panel_column(c), rows = j < all_cols ? args.rows : 0;
    const Strided<T> source = matrix_of(j < n ? args.a : args.b, matrix);
    const T* column = source.data + (j < n ? j : j - n) * source.col_stride;
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s)
      panel.slab.at[c][s] = owned(s) < rows ? column[owned(s) * source.row_stride] : T(0);
  }
  SV_UNROLL
  for (int c = 0; c < col_slots; ++c) {
    unsigned peak = 0;
    SV_UNROLL
    for (const T entry : panel.slab.at[c]) peak = max(peak, magnitude_bits(entry));
    seen.peak_of_a = max(seen.peak_of_a, panel_column(c) < n ? peak : 0);
    seen.peak_of_b = max(seen.peak_of_b, panel_column(c) < n ? 0 : peak);
  }
  const Record record = seen.entered(args.records[matrix], shared);
  const int shift_a = shift_of_a<T>(record), shift_b = shift_of_b<T>(record);
  if (shift_a != 0 || shift_b != 0 || record.fault != 0) {
    panel.slab.each([&](T& entry, int, int c) {
      entry = record.fault == 0 ? Scale(panel_column(c) < n ? shift_a : shift_b)(entry) : T(0);
    });
  }

  panel.measure_columns([](int) { return R(0); });
  panel.factor(n, nullptr);
  if (thread_index() == 0) args.records[matrix] = record;
  SV_UNROLL
  for (int c = 0; c < col_slots; ++c) {
    const int j = panel_column(c), rows = j < n ? n : j < all_cols ? args.rows : 0;
    const Strided<T> target = columns_of(j < n ? args.r : args.y, matrix);
    T* column = target.data + (j < n ? j : j - n) * target.col_stride;
    SV_UNROLL
    for (int s = 0; s < row_slots; ++s) {
      if (owned(s) < rows) column[owned(s)] = panel.slab.at[c][s];
    }
  }
}

}  // namespace solvent::kernels
