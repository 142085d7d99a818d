// A real number of each of `width` matrices, in one SIMD register: the widest that the compiler's
// flags allow.
#pragma once

#include <xsimd/xsimd.hpp>

#include "kernels/scalar.hpp"

namespace solvent::kernels {

using Number = RealOf<Element<SV_DTYPE>::Type>;
using Batch = xsimd::batch<Number>;
constexpr int width = Batch::size;

/// The compiler's own vectors, whose operators it can fuse and fold as it cannot intrinsics.
using Register [[gnu::vector_size(sizeof(Batch))]] = Number;
using BitRegister [[gnu::vector_size(sizeof(Batch))]] = Traits<Number>::Bits;

struct Lanes {
  Register value;

  Lanes() = default;
  SV_INLINE Lanes(Number all) : value(all - Register{}) {}
  SV_INLINE explicit Lanes(Register each) : value(each) {}
  SV_INLINE explicit Lanes(Batch each) : value(each.data) {}
  SV_INLINE Batch batch() const { return Batch::register_type(value); }
};

struct Condition {
  Batch::batch_bool_type value;

  SV_INLINE explicit Condition(Batch::batch_bool_type each) : value(each) {}
  SV_INLINE explicit Condition(bool all) : value(Batch(Number(all)) > Batch(Number(0))) {}
};

SV_INLINE Condition operator<(Lanes a, Lanes b) { return Condition(a.batch() < b.batch()); }
SV_INLINE Condition operator<=(Lanes a, Lanes b) { return Condition(a.batch() <= b.batch()); }
SV_INLINE Condition operator==(Lanes a, Lanes b) { return Condition(a.batch() == b.batch()); }
SV_INLINE Condition operator&&(Condition a, Condition b) { return Condition(a.value & b.value); }
SV_INLINE Condition operator||(Condition a, Condition b) { return Condition(a.value | b.value); }
SV_INLINE Condition operator!(Condition a) { return Condition(~a.value); }
SV_INLINE bool any(Condition condition) { return xsimd::any(condition.value); }

SV_INLINE Lanes select(Condition condition, Lanes yes, Lanes no) {
  return Lanes(xsimd::select(condition.value, yes.batch(), no.batch()));
}
SV_INLINE Lanes fma(Lanes a, Lanes b, Lanes c) {
  return Lanes(xsimd::fma(a.batch(), b.batch(), c.batch()));
}
SV_INLINE Lanes sqrt(Lanes x) { return Lanes(xsimd::sqrt(x.batch())); }
SV_INLINE Lanes log(Lanes x) { return Lanes(xsimd::log(x.batch())); }
/// For numbers that are not NaN.
SV_INLINE Lanes min(Lanes a, Lanes b) { return Lanes(xsimd::min(a.batch(), b.batch())); }
SV_INLINE Lanes max(Lanes a, Lanes b) { return Lanes(xsimd::max(a.batch(), b.batch())); }

/// An index or a status of each matrix. Matrices in vectors are small enough for it to be exact.
using Count = Lanes;

}  // namespace solvent::kernels
