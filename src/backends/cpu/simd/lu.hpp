// LU with partial pivoting, by panels, in one column-major tile; and the operations
// that are no more than that. Each matrix has its own pivots, so rows are exchanged under masks.
#pragma once

#include "backends/cpu/simd/port.hpp"
#include "backends/cpu/simd/product.hpp"

namespace solvent::kernels {

/// Right-looking elimination cancels equal rows exactly, but can cost a large entry half an eps at
/// each real product. Beyond this many steps that could miss the accuracy contract, so a panel's
/// columns and rows take all their updates at once, as in Crout's method.
constexpr Index most_eager_steps = is_complex ? 20 : 40;

/// Eliminates the first pivots.rows columns; further ones may be right-hand sides. Unless
/// `keeps_lower`, the rows of L are left in no useful order. Whatever was not finite stays so.
[[gnu::noinline]] inline void factor_lu(Tile a, Counts pivots, bool keeps_lower, Verdict& verdict) {
  const bool defers = pivots.rows > most_eager_steps;
  for (Index first = 0; first < pivots.rows; first += panel) {
    const Index end = min(first + panel, pivots.rows);
    // The last panel takes a few columns that remain with it.
    const Index reach = end == pivots.rows && a.cols <= end + panel ? a.cols : end;
    if (defers) {
      subtract_product(a.from(first, 0).left(first), a.from(0, first),
                       a.left(reach).from(first, first));
    }
    for (Index k = first; k < end; ++k) {
      pivots(k) = index_of_largest(k, a.rows, [&](Index i) { return sum_of_parts(a(i, k)); });
      exchange_rows(a.from(0, keeps_lower || defers ? 0 : first), k, pivots(k), k + 1);
      const Condition singular = is_zero(a(k, k));
      verdict.fail_if(singular, k + 1);
      const Divisor divisor(select(singular, T(1), a(k, k)));
      for (Index i = k + 1; i < a.rows; ++i) {
        const T multiplier = a(i, k) = divisor.divide(a(i, k));
        for (Index j = k + 1; j < reach; ++j) a(i, j) = fma(-multiplier, a(k, j), a(i, j));
      }
    }
    if (reach == a.cols) return;
    const Tile rows = a.block(first, end, end - first, a.cols - end);
    if (defers) subtract_product(a.from(first, 0).left(first), a.from(0, end), rows);
    solve_lower(a.from(first, first), rows, true);
    if (defers) continue;
    subtract_product<Update::by_term>(a.block(end, first, a.rows - end, end - first), rows,
                                      a.from(end, end));
  }
}

/// For a second try where an elimination `overflowed`: multiplies those matrices by the power of
/// two that brings the largest entry of their square part down to 1, and returns that power.
[[gnu::noinline]] inline R shrink(Tile a, Condition overflowed) {
  const R scale = select(overflowed, min(unit_scale(T(magnitude(a.left(a.rows)))), R(1)), R(1));
  for_entries(a, [&](Index i, Index j) { a(i, j) = a(i, j) * scale; });
  return scale;
}

/// out[0]: the factors. out[1]: the pivots.
inline void run_lu_factor(const Job& job, Worker& worker) {
  const Tile a = make_tile(worker, job.a.rows, job.a.cols);
  const Counts pivots = make_tile<Count>(worker, min(a.rows, a.cols));
  const Port input(worker, job.a, a), output(worker, job.out[0], a);
  for (Group group(worker); group.next();) {
    input.load(group);
    Verdict verdict;
    factor_lu(a, pivots, true, verdict);
    const Condition finite = is_finite(magnitude(a));
    verdict.require_finite(finite);
    output.store(group, finite);
    for (Index k = 0; k < pivots.rows; ++k) {
      group.store(job.out[1], select(finite, pivots(k), Count(k)), k);
    }
    group.store(job.status, verdict.status());
  }
}

/// A product as mantissa x 2^exponent, which cannot overflow on the way.
class WideProduct {
 public:
  SV_INLINE void multiply(T factor) { mantissa_ = normalized(mantissa_ * normalized(factor)); }

  /// By `count` factors of a power of two.
  SV_INLINE void divide_by_power(R scale, Index count) {
    exponent_ = exponent_ - Number(count) * exponent_of(scale);
  }

  SV_INLINE T value() const {
    const R first = clamp_exponent(exponent_);
    return mantissa_ * power(clamp_exponent(exponent_ - first)) * power(first);
  }
  SV_INLINE R mantissa_size() const {
    return is_complex ? sqrt(square(mantissa_)) : abs(real(mantissa_));
  }
  SV_INLINE T sign() const {
    return is_complex ? mantissa_ * (1 / mantissa_size()) : T(real(mantissa_) / mantissa_size());
  }
  SV_INLINE R logarithm() const {
    return fma(exponent_, Number(0.693147180559945309417), log(mantissa_size()));
  }

 private:
  /// Adding this leaves a small whole number, plus the bias, in the low bits.
  static constexpr Number whole = constant_power(fraction_bits) + exponent_bias;

  SV_INLINE static R clamp_exponent(R x) { return max(min(x, R(top_exponent)), R(-top_exponent)); }
  SV_INLINE static R power(R exponent) {
    return with_bits(bits_of(exponent + whole) << fraction_bits);
  }

  SV_INLINE static R exponent_of(R scale) {
    const auto low_bits = bits_of(scale) >> fraction_bits;
    return with_bits(low_bits | bits_of(R(constant_power(fraction_bits)))) - whole;
  }

  SV_INLINE T normalized(T x) {
    const R scale = unit_scale(x);
    divide_by_power(scale, 1);
    return x * scale;
  }

  T mantissa_ = T(1);
  R exponent_ = 0;
};

/// out[0]: the determinant, or its sign if out[1] takes the logarithm.
inline void run_determinant(const Job& job, Worker& worker) {
  const Tile a = make_tile(worker, job.a.rows, job.a.rows), result = make_tile(worker, 1);
  const Reals logarithm = make_tile<R>(worker, 1);
  const Counts pivots = make_tile<Count>(worker, a.rows);
  const Port input(worker, job.a, a), output(worker, job.out[0], result);
  const Port log_output(worker, job.out[1], logarithm);
  for (Group group(worker); group.next();) {
    Verdict verdict;
    WideProduct product;
    Condition finite(true);
    for (int tries = 0; tries == 0 || (tries == 1 && any(!finite)); ++tries) {
      input.load(group);
      if (tries > 0) product.divide_by_power(shrink(a, !finite), a.rows);
      verdict = {};
      factor_lu(a, pivots, false, verdict);
      finite = is_finite(magnitude(a));
    }
    for (Index k = 0; k < a.rows; ++k) {
      product.multiply(select(pivots(k) == Count(k), a(k, k), -a(k, k)));
    }
    const bool splits = job.out[1].data != nullptr;
    result(0) = select(verdict.is_ok(), splits ? product.sign() : product.value(), T(0));
    output.store(group, finite);
    if (splits) {
      logarithm(0) = select(verdict.is_ok(), product.logarithm(), R(-infinity));
      log_output.store(group, finite);
    }
    group.store(job.status, select(finite, Count(ok), Count(not_finite)));
  }
}

}  // namespace solvent::kernels
