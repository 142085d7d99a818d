// After a diagonalisation: sorts the values with their vectors, and gives those their sign.
#pragma once

#include "backends/cpu/simd/tile.hpp"
#include "kernels/leading_entry.hpp"

namespace solvent::kernels {

/// By selection, so that each column is moved once. A tile without rows is left alone.
[[gnu::noinline]] inline void sort_spectrum(Reals values, bool ascending, Tile left, Tile right) {
  const R direction = ascending ? -1 : 1;
  for (Index k = 0; k + 1 < values.rows; ++k) {
    const Count chosen =
        index_of_largest(k, values.rows, [&](Index i) { return values(i) * direction; });
    for (Index j = k + 1; j < values.rows; ++j) {
      const Condition here = chosen == Count(j);
      if (!any(here)) continue;
      exchange_if(here, values(k), values(j));
      for (Index i = 0; i < left.rows; ++i) exchange_if(here, left(i, k), left(i, j));
      for (Index i = 0; i < right.rows; ++i) exchange_if(here, right(i, k), right(i, j));
    }
  }
}

/// Adding zero makes a negative zero positive.
SV_INLINE T turned(T x, T phase) { return fma(x, phase, T(0)); }

inline void turn(Tile vector, T phase) {
  for (Index i = 0; i < vector.rows; ++i) vector(i) = turned(vector(i), phase);
}

/// Makes a unit vector's leading entry real and positive, and returns the factor that did.
[[gnu::noinline]] inline T turn_to_leading_entry(Tile vector) {
  R largest = 0;
  for (Index i = 0; i < vector.rows; ++i) largest = max(largest, square(vector(i)));
  const R threshold = LeadingEntry<T>::threshold(largest);
  T entry = T(1);
  Count place(0);
  R candidates = 0;
  for (Index i = vector.rows - 1; i >= 0; --i) {
    const Condition leads = threshold <= square(vector(i));
    entry = select(leads, vector(i), entry);
    place = select(leads, Count(i), place);
    candidates += select(leads, R(1), R(0));
  }
  const LeadingEntry<T> leading(entry, largest, candidates > 1);
  for (Index i = 0; i < vector.rows; ++i) {
    vector(i) = select(place == Count(i), T(leading.value), turned(vector(i), leading.phase));
  }
  return leading.phase;
}

}  // namespace solvent::kernels
