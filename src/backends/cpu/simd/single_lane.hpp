// A real number of one matrix, under the names of vector_lanes.hpp: for matrices too large or too
// few to work on several at once.
#pragma once

#include "kernels/scalar.hpp"

namespace solvent::kernels {

using Number = RealOf<Element<SV_DTYPE>::Type>;
constexpr int width = 1;

struct Lanes {
  Number value;

  Lanes() = default;
  SV_INLINE Lanes(Number number) : value(number) {}
};

using Condition = bool;

SV_INLINE Condition operator<(Lanes a, Lanes b) { return a.value < b.value; }
SV_INLINE Condition operator<=(Lanes a, Lanes b) { return a.value <= b.value; }
SV_INLINE Condition operator==(Lanes a, Lanes b) { return a.value == b.value; }
SV_INLINE bool any(Condition condition) { return condition; }

SV_INLINE Lanes select(Condition condition, Lanes yes, Lanes no) {
  return condition ? yes.value : no.value;
}
/// Fused only where the processor can.
SV_INLINE Lanes fma(Lanes a, Lanes b, Lanes c) { return a.value * b.value + c.value; }
SV_INLINE Lanes sqrt(Lanes x) { return sqrt(x.value); }
SV_INLINE Lanes log(Lanes x) { return log(x.value); }
SV_INLINE Lanes min(Lanes a, Lanes b) { return min(a.value, b.value); }
SV_INLINE Lanes max(Lanes a, Lanes b) { return max(a.value, b.value); }

SV_INLINE Traits<Number>::Bits bits_of(Lanes x) { return bits_of(x.value); }
SV_INLINE Lanes with_bits(Traits<Number>::Bits bits) { return from_bits(bits); }

/// An index or a status, which a float might round.
struct Count {
  long long value;

  Count() = default;
  SV_INLINE explicit Count(long long count) : value(count) {}
};

SV_INLINE Count operator+(Count a, Count b) { return Count(a.value + b.value); }
SV_INLINE Condition operator<(Count a, Count b) { return a.value < b.value; }
SV_INLINE Condition operator==(Count a, Count b) { return a.value == b.value; }
SV_INLINE Count select(Condition condition, Count yes, Count no) { return condition ? yes : no; }

}  // namespace solvent::kernels
