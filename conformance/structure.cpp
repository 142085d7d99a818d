#include "structure.hpp"

#include <cmath>

#include "contract/cutoff.hpp"
#include "contract/reference.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

struct Fault {
  std::string what;
};

template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) throw Fault{text(message...)};
}

void check_order(const Matrix& values, bool singular) {
  for (Index i = 0; i < values.rows(); ++i) {
    const double value = values(i).real(), previous = values(std::max<Index>(i - 1, 0)).real();
    require(singular ? value <= previous : value >= previous, "value ", i, " is out of order");
    require(!singular || value >= 0, "singular value ", i, " is negative");
  }
}

Index largest_in_row(const Matrix& a, Index i) {
  Index largest = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    if (std::norm(a(i, j)) > std::norm(a(i, largest))) largest = j;
  }
  return largest;
}

void check_signs(const Matrix& rows, double eps) {
  for (Index i = 0; i < rows.rows(); ++i) {
    const Scalar largest = rows(i, largest_in_row(rows, i));
    const double least = std::abs(largest) * (1 - 2 * eps);
    bool found = false;
    for (Index j = 0; j < rows.cols(); ++j) {
      found = found || (rows(i, j).imag() == 0 && rows(i, j).real() >= least);
    }
    require(found, "the largest entry of vector ", i, " is ", largest, ", not real and positive");
  }
}

/// Every route agrees with LAPACK's vectors under the sign convention, and so with the others.
void check_agreement(const Matrix& rows, const Matrix& lapack_rows, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Index leader = largest_in_row(lapack_rows, i);
    const Scalar entry = lapack_rows(i, leader);
    Scalar overlap = 0;
    bool tied = false;
    for (Index j = 0; j < rows.cols(); ++j) {
      overlap += rows(i, j) * std::conj(lapack_rows(i, j)) * entry / std::abs(entry);
      tied = tied || (j != leader && std::abs(lapack_rows(i, j)) > 0.99 * std::abs(entry));
    }
    require(tied || overlap.real() > 0.99, "vector ", i, " has the overlap ", overlap,
            " with the one that other routes give");
  }
}

void check_cholesky(const Matrix& factor, Triangle triangle) {
  require(factor == triangle_of(factor, triangle), "the other triangle is not zero");
  for (Index i = 0; i < factor.rows(); ++i) {
    require(factor(i, i).imag() == 0 && factor(i, i).real() > 0, "diagonal entry ", i, " is ",
            factor(i, i));
  }
}

void check_lu(const Call& call, const Matrix& lu, const Matrix& pivots, std::int32_t status) {
  // LAPACK compares complex entries by |re| + |im|.
  const double largest_multiplier = is_complex(call.dtype) ? 1.4143 : 1.0001;
  Index first_zero = 0;
  for (Index j = call.k() - 1; j >= 0; --j) {
    const double pivot = pivots(j).real();
    require(pivot >= double(j) && pivot < double(call.m), "pivot ", j, " is ", pivot);
    if (lu(j, j) == 0.0) first_zero = j + 1;
    for (Index i = j + 1; i < call.m; ++i) {
      require(std::abs(lu(i, j)) <= largest_multiplier, "L has the entry ", lu(i, j));
    }
  }
  require(status == first_zero, "status ", status, ", but U's first zero is at ", first_zero);
}

void check_determinant(const Call& call, Kind kind, const Outputs& outputs) {
  const Scalar first = outputs[0](0);
  const bool singular = kind == Kind::zero || kind == Kind::zero_first_column ||
                        kind == Kind::zero_last_column || (kind == Kind::ones && call.n > 1);
  require(!singular || first == 0.0, "a singular matrix gives ", first);
  if (call.is(Op::det)) return;
  const double logarithm = outputs[1](0).real();
  const double slack = is_complex(call.dtype) ? 20 * epsilon_of(call.dtype) : 0;
  require(first == 0.0 ? logarithm == -HUGE_VAL
                       : std::abs(std::abs(first) - 1) <= slack && std::isfinite(logarithm),
          "the sign is ", first, " and the logarithm ", logarithm);
}

/// Where no singular value is near the cutoff, the rank is certain. Where the caller's cutoff
/// drops large ones the backward error says little, but X is certain if they are set apart.
void check_cutoff(const Call& call, const Member& member, const Outputs& outputs) {
  const Matrix* rank = call.is(Op::matrix_rank) ? &outputs[0]
                       : outputs.size() > 2     ? &outputs[2]
                                                : nullptr;
  const bool raised = call.options.rcond > 1e-3 || call.options.atol > 0;
  if (call.k() == 0 || call.k() > largest_exact_size || (rank == nullptr && !raised)) return;

  const std::vector<WideReal> s = singular_values(call.dtype, member.inputs[0]);
  const double eps = epsilon_of(call.dtype);
  const WideReal cutoff = std::max<WideReal>(
      call.options.atol,
      s[0] * contract::rcond_of(call.operation, call.dtype, call.m, call.n, call.options));
  const WideReal margin = raised ? s[0] / 100 : std::max(cutoff, s[0] * eps) * 0.75;
  const auto above = [&](WideReal level) {
    return std::ranges::count_if(s, [&](WideReal value) { return value > level; });
  };
  const Index certain = above(cutoff + margin);
  if (certain != above(cutoff - margin)) return;
  if (rank != nullptr) {
    require((*rank)(0).real() == double(certain), "the rank is ", (*rank)(0).real(), ", not ",
            certain);
  }
  if (!raised || call.is(Op::matrix_rank)) return;
  const Matrix x =
      lapack_answer({call.operation, call.dtype, member.inputs, call.options}, outputs)[0];
  const WideReal distance = norm(Wide(call.dtype, outputs[0]) - Wide(call.dtype, x));
  const WideReal size_of_b = call.is(Op::lstsq) ? norm(member.inputs[1]) : 1;
  // Each part of a subnormal X may be rounded the other way.
  const WideReal last_bit = real_of(call.dtype) == DType::float32 ? 0x1p-149 : 0x1p-1074;
  const WideReal rounding = last_bit * std::sqrt(WideReal(2 * x.values().size()));
  require((distance - rounding) * cutoff <= std::sqrt(eps) * size_of_b,
          "X differs from LAPACK's by ", distance / norm(x), " of its size");
}

void check_lstsq(const Call& call, const Outputs& outputs) {
  if (outputs.size() > 3) check_order(outputs[3], true);
  if (outputs.size() < 3) return;
  const bool defined = outputs[2](0).real() == double(call.n) && call.n < call.m;
  for (const Scalar& residual : outputs[1].values()) {
    require(defined ? residual.real() >= 0 : std::isnan(residual.real()), "with rank ",
            outputs[2](0).real(), " a residual is ", residual.real());
  }
}

void check_vectors(const Call& call, const Member& member, const Outputs& outputs) {
  const auto rows_of = [&](const Outputs& answer) {
    return call.is(Op::svd) ? answer[2] : transposed(answer[1]);
  };
  check_signs(rows_of(outputs), epsilon_of(call.dtype));
  if (member.kind != Kind::separated) return;
  const Outputs lapack =
      lapack_answer({call.operation, call.dtype, member.inputs, call.options}, outputs);
  check_agreement(rows_of(outputs), rows_of(lapack), call.k());
}

}  // namespace

std::string structural_fault(const Call& call, const Member& member, const Outputs& outputs,
                             std::int32_t status) {
  try {
    if (call.is(Op::cholesky)) check_cholesky(outputs[0], call.options.triangle);
    if (call.is(Op::lu_factor)) check_lu(call, outputs[0], outputs[1], status);
    if (call.is(Op::det, Op::slogdet)) check_determinant(call, member.kind, outputs);
    if (call.is(Op::qr, Op::qr_r)) {
      require(outputs.back() == triangle_of(outputs.back(), Triangle::upper),
              "R is not triangular");
    }
    if (call.is(Op::lstsq)) check_lstsq(call, outputs);
    if (call.is(Op::lstsq, Op::pinv, Op::matrix_rank)) check_cutoff(call, member, outputs);
    if (call.is(Op::eigh, Op::eigvalsh)) check_order(outputs[0], false);
    if (call.is(Op::svd, Op::svdvals)) check_order(outputs[call.is(Op::svd) ? 1 : 0], true);
    if (call.is(Op::eigh, Op::svd)) check_vectors(call, member, outputs);
  } catch (const Fault& fault) {
    return fault.what;
  }
  return {};
}

}  // namespace solvent::conformance
