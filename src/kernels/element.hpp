// The element type for which a kernel is compiled (SV_DTYPE).
#pragma once

#include "kernels/scalar.hpp"

namespace solvent::kernels {

using T = Element<SV_DTYPE>::Type;
using R = RealOf<T>;

constexpr R epsilon = Traits<R>::epsilon;

}  // namespace solvent::kernels
