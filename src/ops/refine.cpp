#include "ops/refine.hpp"

#include "kernels/refinement.hpp"
#include "kernels/utilities/record.hpp"

namespace solvent::ops {
namespace {

using kernels::Block;

struct Operands {
  Block a, b, qr, y, gradient, step;
};

template <int dtype>
void refine_matrix(const Operands& all, long long matrix, const kernels::Record& record) {
  using T = typename kernels::Element<dtype>::Type;
  const int shift_of_a = kernels::shift_of_a<T>(record),
            shift_of_b = kernels::shift_of_b<T>(record);
  const kernels::Refinement<T> refinement{all.a.rows, all.a.cols,
                                          static_cast<kernels::ExtendedSum<T>*>(all.gradient.data),
                                          static_cast<T*>(all.step.data)};
  const auto a = [&](long long i, long long k) {
    return kernels::shifted(all.a.at<T>(matrix, i, k), shift_of_a);
  };
  const auto r = [&](long long i, long long k) { return all.qr.at<T>(matrix, i, k); };
  for (long long j = 0; j < all.b.cols; ++j) {
    const auto b = [&](long long i) {
      return kernels::shifted(all.b.at<T>(matrix, i, j), shift_of_b);
    };
    const auto y = [&](long long i) -> T& { return all.y.at<T>(matrix, i, j); };
    if (!kernels::needs_refinement(refinement.n, r, y)) continue;
    const auto [accepted, residual_square] = refinement.apply(true, a, b, r, y);
    for (long long i = refinement.n; accepted && i < refinement.m; ++i) {
      y(i) = T(i == refinement.n ? kernels::sqrt(residual_square) : 0);
    }
  }
}

}  // namespace

void refine_least_squares(Steps& steps, const Matrices& a, const Matrices& b, const Matrices& qr,
                          const Matrices& y) {
  core::Call& call = steps.context();
  if (!call.stream().is_host() || is_empty(a) || is_empty(b) ||
      b.cols > kernels::most_refined_columns)
    return;
  const Matrices gradient = call.scratch(a.dtype, 1, 2 * a.cols, 1);
  const Matrices step = call.scratch(a.dtype, 1, a.cols, 1);
  if (call.is_query()) return;

  static constexpr std::array by_dtype{refine_matrix<0>, refine_matrix<1>, refine_matrix<2>,
                                       refine_matrix<3>};
  const auto refine = by_dtype.at(static_cast<std::size_t>(a.dtype));
  const Operands operands{block_of(a), block_of(b),        block_of(qr),
                          block_of(y), block_of(gradient), block_of(step)};
  for (std::int64_t matrix = 0; matrix < y.batch; ++matrix) {
    const kernels::Record& record = steps.records()[matrix];
    if (record.fault == 0 && record.rank == a.cols) refine(operands, matrix, record);
  }
}

}  // namespace solvent::ops
