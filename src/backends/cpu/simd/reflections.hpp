// Householder reflections of a tile's columns, stored as LAPACK does: a reflector's leading 1 is
// implied, and its place holds beta. A transposed view reflects rows.
#pragma once

#include "backends/cpu/simd/tile.hpp"

namespace solvent::kernels {

/// Adds v^H x, without the first row, to the sums of `count` columns of x. Long sums are taken in
/// pieces, which are added with compensation: equal terms would otherwise err all one way.
template <int count>
SV_INLINE void add_dots(const Tile& v, const Tile& x, T (&sums)[count]) {
  constexpr Index piece = 16;
  const auto add_piece = [&](Index first, T(&to)[count]) __attribute__((always_inline)) {
    for (Index i = first; i < min(first + piece, v.rows); ++i) {
      const T direction = conj(v(i));
      SV_UNROLL
      for (int j = 0; j < count; ++j) to[j] = fma(direction, x(i, j), to[j]);
    }
  };
  add_piece(1, sums);
  T carried[count] = {};
  for (Index first = 1 + piece; first < v.rows; first += piece) {
    add_piece(first, carried);
    SV_UNROLL
    for (int j = 0; j < count; ++j) {
      const T total = sums[j] + carried[j];
      carried[j] = carried[j] - (total - sums[j]);
      sums[j] = total;
    }
  }
}

/// The squared norm of a column without its first entry.
inline R tail_square(Tile column) {
  T sum[1] = {T(0)};
  add_dots(column, column, sum);
  return real(sum[0]);
}

/// Replaces a column by its reflector, and returns tau.
inline T make_reflector(Tile column) {
  if (!is_complex && column.rows == 1) return T(0);
  const Reflector reflector(column(0), tail_square(column));
  column(0) = T(reflector.beta);
  for (Index i = 1; i < column.rows; ++i) column(i) = column(i) * reflector.scale;
  return reflector.tau;
}

template <int count>
SV_INLINE void reflect_columns(const Tile& v, T tau, const Tile& x) {
  T weights[count];
  SV_UNROLL
  for (int j = 0; j < count; ++j) weights[j] = x(0, j);
  add_dots(v, x, weights);
  SV_UNROLL
  for (int j = 0; j < count; ++j) {
    weights[j] = -tau * weights[j];
    x(0, j) = x(0, j) + weights[j];
  }
  for (Index i = 1; i < v.rows; ++i) {
    const T direction = v(i);
    SV_UNROLL
    for (int j = 0; j < count; ++j) x(i, j) = fma(weights[j], direction, x(i, j));
  }
}

/// X := (I - tau v v^H) X, where v is the first column of its view.
[[gnu::noinline]] inline void reflect(Tile v, T tau, Tile x) {
  constexpr int together = is_complex ? 2 : 4;
  Index j = 0;
  for (; j + together <= x.cols; j += together) reflect_columns<together>(v, tau, x.from(0, j));
  for (; j < x.cols; ++j) reflect_columns<1>(v, tau, x.from(0, j));
}

/// Step k of a QR factorization.
SV_INLINE T eliminate_column(const Tile& a, Index k) {
  const Tile v = a.from(k, k);
  const T tau = make_reflector(v);
  if (k + 1 < a.cols) reflect(v, conj(tau), a.from(k, k + 1));
  return tau;
}

/// X := Q X or Q^H X, where Q is the product of tau.rows reflectors.
inline void apply_reflectors(Tile reflectors, Tile tau, bool adjoint, Tile x) {
  for (Index step = 0; step < tau.rows; ++step) {
    const Index k = adjoint ? step : tau.rows - 1 - step;
    reflect(reflectors.from(k, k), conj_if(adjoint, tau(k)), x.from(k, 0));
  }
}

/// Replaces tau.rows reflectors, and the columns after them, by the columns of their product.
[[gnu::noinline]] inline void accumulate_reflectors(Tile q, Tile tau) {
  for (Index k = q.cols - 1; k >= 0; --k) {
    const bool reflects = k < tau.rows;
    const T factor = reflects ? tau(k) : T(0);
    if (reflects && k + 1 < q.cols) reflect(q.from(k, k), factor, q.from(k, k + 1));
    for (Index i = 0; i < k; ++i) q(i, k) = T(0);
    q(k, k) = T(1) - factor;
    for (Index i = k + 1; i < q.rows; ++i) q(i, k) = reflects ? -factor * q(i, k) : T(0);
  }
}

/// The same for reflectors that start one row below the diagonal. `q` is square, and may be them.
[[gnu::noinline]] inline void accumulate_shifted_reflectors(Tile reflectors, Tile tau, Tile q) {
  for (Index j = q.cols - 1; j > 0; --j) {
    q(0, j) = T(0);
    for (Index i = j + 1; i < q.rows; ++i) q(i, j) = reflectors(i, j - 1);
  }
  set_identity(q.left(1));
  accumulate_reflectors(q.from(1, 1), tau);
}

}  // namespace solvent::kernels
