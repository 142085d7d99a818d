// A real number of one matrix, under the names of vector_lanes.hpp: for matrices too large or too
// few to work on several at once.
#pragma once

#include "kernels/scalar.hpp"

namespace solvent::kernels {

using Number = RealOf<Element<SV_DTYPE>::Type>;
constexpr int width = 1;

using Register = Number;
using BitRegister = Traits<Number>::Bits;

struct Lanes {
  Register value;

  Lanes() = default;
  SV_INLINE Lanes(Number number) : value(number) {}
};

using Mask = bool;

SV_INLINE Mask operator<(Lanes a, Lanes b) { return a.value < b.value; }
SV_INLINE Mask operator<=(Lanes a, Lanes b) { return a.value <= b.value; }
SV_INLINE Mask operator==(Lanes a, Lanes b) { return a.value == b.value; }
SV_INLINE bool any(Mask mask) { return mask; }

SV_INLINE Lanes select(Mask mask, Lanes yes, Lanes no) { return mask ? yes.value : no.value; }
/// Fused only where the processor can.
SV_INLINE Lanes fma(Lanes a, Lanes b, Lanes c) { return a.value * b.value + c.value; }
SV_INLINE Lanes sqrt(Lanes x) { return sqrt(x.value); }
SV_INLINE Lanes log(Lanes x) { return log(x.value); }
SV_INLINE Lanes min(Lanes a, Lanes b) { return min(a.value, b.value); }
SV_INLINE Lanes max(Lanes a, Lanes b) { return max(a.value, b.value); }

/// An index or a status, which a float might round.
struct Count {
  long long value;

  Count() = default;
  SV_INLINE explicit Count(long long count) : value(count) {}
};

SV_INLINE Mask operator<(Count a, Count b) { return a.value < b.value; }
SV_INLINE Mask operator==(Count a, Count b) { return a.value == b.value; }
SV_INLINE Count select(Mask mask, Count yes, Count no) { return mask ? yes : no; }

}  // namespace solvent::kernels
