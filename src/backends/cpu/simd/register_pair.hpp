// Two SIMD registers that act as one of twice the width. A small matrix's steps wait for each
// other's roots and quotients, and the second register's work fills those gaps.
#pragma once

#include "kernels/intrinsics.hpp"

namespace solvent::kernels {

template <class V>
struct Pair {
  V first, second;
};

/// `function` of registers, or of each half of pairs.
template <class Function, class... V>
SV_INLINE auto by_register(Function function, V... x) {
  return function(x...);
}
template <class Function, class... V>
SV_INLINE auto by_register(Function function, Pair<V>... x) {
  return Pair<decltype(function(x.first...))>{function(x.first...), function(x.second...)};
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SV_PAIR_OPERATOR(sign)                             \
  template <class V>                                       \
  SV_INLINE Pair<V> operator sign(Pair<V> a, Pair<V> b) {  \
    return {a.first sign b.first, a.second sign b.second}; \
  }                                                        \
  template <class V, class Scalar>                         \
  SV_INLINE Pair<V> operator sign(Pair<V> a, Scalar b) {   \
    return {a.first sign b, a.second sign b};              \
  }                                                        \
  template <class V, class Scalar>                         \
  SV_INLINE Pair<V> operator sign(Scalar a, Pair<V> b) {   \
    return {a sign b.first, a sign b.second};              \
  }
// NOLINTEND(bugprone-macro-parentheses)
SV_PAIR_OPERATOR(+)
SV_PAIR_OPERATOR(-)
SV_PAIR_OPERATOR(*)
SV_PAIR_OPERATOR(/)
SV_PAIR_OPERATOR(&)
SV_PAIR_OPERATOR(|)
SV_PAIR_OPERATOR(<<)
SV_PAIR_OPERATOR(>>)
#undef SV_PAIR_OPERATOR

template <class V>
SV_INLINE Pair<V> operator-(Pair<V> a) {
  return {-a.first, -a.second};
}

}  // namespace solvent::kernels
