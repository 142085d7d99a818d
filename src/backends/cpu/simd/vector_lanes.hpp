// A real number of each of `width` matrices, in the widest SIMD register that the compiler's flags
// allow, or with SV_PAIRED in two of them.
#pragma once

#include <xsimd/xsimd.hpp>

#include "backends/cpu/simd/register_pair.hpp"
#include "kernels/scalar.hpp"

namespace solvent::kernels {

using Number = RealOf<Element<SV_DTYPE>::Type>;
using Batch = xsimd::batch<Number>;
using Mask = Batch::batch_bool_type;
constexpr int register_width = Batch::size;

/// The compiler's own vectors, whose operators it can fuse and fold as it cannot intrinsics.
using Register [[gnu::vector_size(sizeof(Batch))]] = Number;
using BitRegister [[gnu::vector_size(sizeof(Batch))]] = Traits<Number>::Bits;

SV_INLINE Batch batch_of(Register x) { return Batch::register_type(x); }

#if defined(SV_PAIRED)
template <class V>
using Registers = Pair<V>;
template <class V>
SV_INLINE Pair<V> in_each_register(V x) {
  return {x, x};
}
SV_INLINE Mask in_either_register(Pair<Mask> x) { return x.first | x.second; }
#else
template <class V>
using Registers = V;
template <class V>
SV_INLINE V in_each_register(V x) {
  return x;
}
SV_INLINE Mask in_either_register(Mask x) { return x; }
#endif

constexpr int width = sizeof(Registers<Register>) / sizeof(Number);

struct Lanes {
  Registers<Register> value;

  Lanes() = default;
  SV_INLINE Lanes(Number all) : value(in_each_register(all - Register{})) {}
  SV_INLINE explicit Lanes(Registers<Register> each) : value(each) {}
};

struct Condition {
  Registers<Mask> value;

  SV_INLINE explicit Condition(Registers<Mask> each) : value(each) {}
  SV_INLINE explicit Condition(bool all)
      : value(in_each_register(Batch(Number(all)) > Batch(Number(0)))) {}
};

/// `function` takes each register of the operands as a Batch.
template <class Function>
SV_INLINE Condition compare(Function function, Lanes a, Lanes b) {
  const auto one = [&](Register x, Register y) { return function(batch_of(x), batch_of(y)); };
  return Condition(by_register(one, a.value, b.value));
}
template <class Function, class... Operands>
SV_INLINE Lanes compute(Function function, Operands... operands) {
  const auto one = [&](auto... x) { return Register(function(batch_of(x)...).data); };
  return Lanes(by_register(one, operands.value...));
}

SV_INLINE Condition operator<(Lanes a, Lanes b) {
  return compare([](Batch x, Batch y) { return x < y; }, a, b);
}
SV_INLINE Condition operator<=(Lanes a, Lanes b) {
  return compare([](Batch x, Batch y) { return x <= y; }, a, b);
}
SV_INLINE Condition operator==(Lanes a, Lanes b) {
  return compare([](Batch x, Batch y) { return x == y; }, a, b);
}
SV_INLINE Condition operator&&(Condition a, Condition b) { return Condition(a.value & b.value); }
SV_INLINE Condition operator||(Condition a, Condition b) { return Condition(a.value | b.value); }
SV_INLINE Condition operator!(Condition a) {
  return Condition(by_register([](Mask x) { return ~x; }, a.value));
}
SV_INLINE bool any(Condition condition) { return xsimd::any(in_either_register(condition.value)); }

SV_INLINE Register blend(Mask mask, Register yes, Register no) {
#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(__clang__)
  // Given the intrinsic, GCC 12 compares the mask with zero first.
  if constexpr (sizeof(Number) == 4) {
    asm("vblendvps %3, %1, %2, %0" : "=x"(no) : "xm"(yes), "x"(no), "x"(mask.data));
  } else {
    asm("vblendvpd %3, %1, %2, %0" : "=x"(no) : "xm"(yes), "x"(no), "x"(mask.data));
  }
  return no;
#else
  return Register(xsimd::select(mask, batch_of(yes), batch_of(no)).data);
#endif
}

SV_INLINE Lanes select(Condition condition, Lanes yes, Lanes no) {
  const auto one = [](Mask mask, Register x, Register y) { return blend(mask, x, y); };
  return Lanes(by_register(one, condition.value, yes.value, no.value));
}
SV_INLINE Lanes fma(Lanes a, Lanes b, Lanes c) {
  return compute([](auto... x) { return xsimd::fma(x...); }, a, b, c);
}
SV_INLINE Lanes sqrt(Lanes a) {
  return compute([](Batch x) { return xsimd::sqrt(x); }, a);
}
SV_INLINE Lanes log(Lanes a) {
  return compute([](Batch x) { return xsimd::log(x); }, a);
}
/// For numbers that are not NaN.
SV_INLINE Lanes min(Lanes a, Lanes b) {
  return compute([](Batch x, Batch y) { return xsimd::min(x, y); }, a, b);
}
SV_INLINE Lanes max(Lanes a, Lanes b) {
  return compute([](Batch x, Batch y) { return xsimd::max(x, y); }, a, b);
}

SV_INLINE Registers<BitRegister> bits_of(Lanes a) {
  return by_register([](Register x) { return BitRegister(x); }, a.value);
}
SV_INLINE Lanes with_bits(Registers<BitRegister> bits) {
  return Lanes(by_register([](BitRegister x) { return Register(x); }, bits));
}

/// An index or a status of each matrix. Matrices in vectors are small enough for it to be exact.
using Count = Lanes;

}  // namespace solvent::kernels
