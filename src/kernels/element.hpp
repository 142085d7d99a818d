// The element type for which a kernel is compiled (SV_DTYPE).
//
// On a GPU a T is one number. The CPU defines SV_VECTOR_LANES and these names itself, with a SIMD
// vector in the number's place. Code that both use chooses by SV_SELECT, and branches on `any`.
#pragma once

#include "kernels/scalar.hpp"

namespace solvent::kernels {

#if !defined(SV_VECTOR_LANES)
using T = Element<SV_DTYPE>::Type;
/// The result of a comparison.
using Condition = bool;
SV_INLINE bool any(Condition condition) { return condition; }
#endif

using R = RealOf<T>;
/// The type of real constants.
using Number = RealOf<Element<SV_DTYPE>::Type>;

constexpr Number epsilon = Traits<R>::epsilon;

}  // namespace solvent::kernels
