// A row in the registers of one thread, in strips of `depth` entries. An elimination takes one
// strip out, finishes it column by column, and then updates the later ones all at once. Only the
// taking depends on which strip it is, so the code stays short.
#pragma once

#include "kernels/blocked/parts/block.hpp"

namespace solvent::kernels {

using Strip = T[depth];

template <int strips>
struct Row {
  Strip at[strips];

  /// The index is the same in a whole warp.
  SV_INLINE void take(int index, Strip& strip) const {
    with_constant<0, strips>(index, [&](auto chosen) {
      SV_UNROLL
      for (int j = 0; j < depth; ++j) {
        strip[j] = at[chosen.value][j];
        keep_in_registers(strip[j]);
      }
    });
  }
  SV_INLINE void put(int index, const Strip& strip) {
    with_constant<0, strips>(index, [&](auto chosen) {
      SV_UNROLL
      for (int j = 0; j < depth; ++j) {
        at[chosen.value][j] = strip[j];
        keep_in_registers(at[chosen.value][j]);
      }
    });
  }

  /// Calls `function(entry, column)`.
  template <class Function>
  SV_INLINE void each(Function function) {
    SV_UNROLL
    for (int j = 0; j < strips * depth; ++j) function(at[j / depth][j % depth], j);
  }
};

}  // namespace solvent::kernels
