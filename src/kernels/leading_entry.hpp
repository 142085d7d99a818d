// The sign convention of eigenvectors and right singular vectors, the same on every route.
#pragma once

#include "kernels/scalar.hpp"

namespace solvent::kernels {

/// The entry of a unit vector that is made real and positive: the first that is the largest to
/// within rounding. Exact ties, as in (1, -1), are common and must not be left to rounding.
template <class T>
struct LeadingEntry {
  /// An entry leads if it is the first whose square reaches this.
  SV_INLINE static RealOf<T> threshold(RealOf<T> largest_square) {
    return largest_square * (1 - 8 * Traits<T>::epsilon);
  }

  /// What the vector is multiplied by.
  T phase;
  /// What then replaces the entry, so that it is the largest exactly.
  RealOf<T> value;

  /// `tied`: another entry reaches the threshold too.
  template <class Flag>
  SV_INLINE LeadingEntry(T entry, RealOf<T> largest_square, Flag tied) {
    if constexpr (Traits<T>::is_complex) {
      phase = conj(entry) * (1 / sqrt(square(entry)));
      // Turning the other entries changes their size by rounding.
      value = sqrt(largest_square) * SV_SELECT(tied, 1 + 3 * Traits<T>::epsilon, 1);
    } else {
      phase = SV_SELECT(entry < 0, -1, 1);
      value = SV_SELECT(tied, sqrt(largest_square), abs(entry));
    }
  }
};

}  // namespace solvent::kernels
