// With A = X diag(s) Y^H: U = X Y^H, and P = Y diag(s) Y^H on the right or X diag(s) X^H on the
// left.
#include <fmt/format.h>

#include "core/combine.hpp"
#include "ops/function_steps.hpp"
#include "ops/functions.hpp"
#include "ops/request.hpp"
#include "ops/svd.hpp"

namespace solvent {
namespace ops {
namespace {

/// Real values, in the matrices' type.
Matrices as_factors(Steps& steps, const Matrices& values, DType dtype) {
  if (dtype == values.dtype) return values;
  const Matrices factors = steps.scratch(values.rows, 1);
  steps.fill(factors, Outside::zero);
  Matrices real_parts = Matrices::packed(factors.data, values.dtype, values.batch, values.rows, 1);
  real_parts.row_stride *= 2;
  real_parts.batch_stride *= 2;
  steps.copy(values, real_parts);
  return factors;
}

/// Where `u` reflects, negates the last singular value and its left vector.
void remove_reflections(Steps& steps, const Matrices& u, const Decomposition& parts) {
  const Matrices signs = steps.scratch(1, 1);
  steps.mask(u);
  perform(steps, {Operation::slogdet, {u}, {signs, steps.scratch(1, 1)}});
  steps.scale_columns(parts.u.from(0, u.cols - 1), signs);
  steps.scale_columns(parts.s.from(u.cols - 1, 0), signs);
}

/// A step of Newton and Schulz towards orthonormal columns of op(basis), whose defect would count
/// twice in U P. The sums of long vectors can err by more than that defect.
void polish(Steps& steps, const Matrices& basis, bool is_adjoint) {
  constexpr std::int64_t longest = 32;
  if (std::max(basis.rows, basis.cols) > longest) return;
  const core::Call::Scope scope(steps.context());
  const std::int64_t k = is_adjoint ? basis.rows : basis.cols;
  const Matrices gram = steps.scratch(k, k), defect = steps.scratch(k, k);
  const Matrices change = steps.scratch(basis.rows, basis.cols);
  multiply(steps, is_adjoint ? Transpose::none : Transpose::adjoint, basis,
           is_adjoint ? Transpose::adjoint : Transpose::none, basis, gram);
  steps.fill(defect, Outside::identity);
  core::combine(steps.context(), {.from = gram, .to = defect, .alpha = -0.5, .beta = 0.5});
  multiply(steps, Transpose::none, is_adjoint ? defect : basis, Transpose::none,
           is_adjoint ? basis : defect, change);
  core::combine(steps.context(), {.from = change, .to = basis, .beta = 1});
}

/// op(basis) diag(s) op(basis)^H.
Matrices spectral_product(Steps& steps, const Matrices& basis, bool is_adjoint, const Matrices& s) {
  const Matrices weighted = steps.scratch(basis.rows, basis.cols);
  const std::int64_t order = is_adjoint ? basis.cols : basis.rows;
  const Matrices product = steps.scratch(order, order);
  steps.copy(basis, weighted);
  steps.scale_columns(is_adjoint ? weighted.transposed() : weighted,
                      as_factors(steps, s, basis.dtype));
  multiply(steps, is_adjoint ? Transpose::adjoint : Transpose::none, weighted,
           is_adjoint ? Transpose::none : Transpose::adjoint, basis, product);
  return product;
}

// A wide A is the transpose of A^T, whose factors stand the other way round.
void compose_polar(Steps& steps, const Problem& problem) {
  const Matrices& a = problem.inputs[0];
  const bool turned = needs_turning(steps, a);
  const Matrices u = turned ? problem.outputs[0].transposed() : problem.outputs[0];
  const Matrices p = turned ? problem.outputs[1].transposed() : problem.outputs[1];
  if (is_empty(u)) {
    if (p.present) steps.fill(p, Outside::zero);
    return;
  }

  const Matrices work = load_copy(steps, turned ? a.transposed() : a);
  const std::int64_t k = std::min(a.rows, a.cols);
  const Matrices left = steps.scratch(work.rows, k), right = steps.scratch(k, work.cols);
  const Decomposition parts = decompose(steps, work, left, right);
  multiply(steps, Transpose::none, parts.u, parts.for_v(true), parts.v, work);
  if (problem.function->rotation) {
    remove_reflections(steps, work, parts);
    multiply(steps, Transpose::none, parts.u, parts.for_v(true), parts.v, work);
  }
  if (p.present) {
    const bool of_v = (problem.side == Side::right) != turned;
    const Matrices& basis = of_v ? parts.v : parts.u;
    const bool is_adjoint = of_v && parts.v_is_adjoint;
    polish(steps, basis, is_adjoint);
    store_hermitian(steps, spectral_product(steps, basis, is_adjoint, parts.s), p, like_a);
  }
  steps.store(work, u);
}

/// One call's settings, which its request points to.
class Polar {
 public:
  Polar(const PolarForm& form, const Options& options)
      : function_{MatrixFunction::polar, form.rotation}, options_(options) {
    options_.side = form.side;
  }

  Request request(const Queue& queue, const ConstView& a) const {
    Request request(queue, function_, options_);
    const auto [m, n, k] = request.matrices("a", a);
    if (function_.rotation && (m != n || is_complex(a.dtype()))) {
      request.refuse(fmt::format("a rotation needs real square matrices, but a is {} x {} of {}", m,
                                 n, name_of(a.dtype())));
    }
    const std::int64_t order = options_.side == Side::right ? n : m;
    request.output("u", a.dtype(), {m, n});
    request.optional_output("p", a.dtype(), {order, order});
    return request;
  }

 private:
  core::MatrixFunctionCall function_;
  Options options_;
};

}  // namespace

const Method polar_method{.compose = compose_polar,
                          .routines = set_of(Routine::gesvd, Routine::gemm, Routine::getrf),
                          .copies = 6,
                          .normwise = true};

}  // namespace ops

void polar(const Queue& queue, const ConstView& a, const View& u, const View& p,
           const PolarForm& form, const Options& options) {
  ops::Polar(form, options).request(queue, a).run({&u, &p});
}

PolarResult polar(const Queue& queue, const ConstView& a, const PolarForm& form,
                  const Options& options) {
  const auto results = ops::Polar(form, options).request(queue, a).run_allocating();
  return {results[0], results[1]};
}

}  // namespace solvent
