// Binds an operation to a SIMD kernel. Transposed views let a few kernels serve every triangle,
// side and orientation; each kernel's file says what it expects of its job.
#include "backends/cpu/fused.hpp"

#include "backends/cpu/launch.hpp"
#include "core/orientation.hpp"

namespace solvent::cpu {
namespace {

using core::Matrices;
using core::Problem;
using simd::Job;
using simd::Method;

void bind_substitution(const Problem& problem, Job& job) {
  const core::Substitution form = core::substitution_of(problem);
  job.method = Method::substitute;
  job.a = operand(form.factors);
  job.b = operand(form.b);
  job.extra = operand(form.pivots);
  job.lower = form.lower;
  job.upper = form.upper;
  job.unit_lower = form.unit_lower;
  job.unit_upper = form.unit_upper;
  job.conjugate = form.conjugate;
  job.mirror = form.mirror;
  job.adjoint = form.permute_last;
}

void bind_qr(const Problem& problem, Job& job) {
  job.method = Method::qr;
  if (problem.operation == Operation::qr || problem.operation == Operation::qr_pivoted) return;
  job.out[3] = job.out[1];
  job.out[1] = std::exchange(job.out[0], {});
}

void bind_reflectors(const Problem& problem, Job& job) {
  const core::Reflection form = core::reflection_of(problem);
  job.method = Method::apply_q;
  job.a.cols = std::min(problem.m(), problem.n());
  job.extra = operand(form.tau);
  job.b = operand(form.c);
  job.out[0] = operand(form.result);
  job.adjoint = form.adjoint;
  job.conjugate = form.conjugate;
}

/// These work on the tall one of A and A^T.
void bind_tall(const Problem& problem, Job& job) {
  const auto& outputs = problem.outputs;
  job.wide = problem.m() < problem.n();
  job.a = operand(problem.inputs[0], job.wide);
  if (problem.operation == Operation::lstsq) {
    job.method = Method::lstsq;
  } else if (problem.operation == Operation::pinv) {
    job.method = Method::pinv;
    job.out[0] = operand(outputs[0], job.wide);
  } else if (problem.operation == Operation::matrix_rank) {
    job.method = Method::pinv;
    std::swap(job.out[0], job.out[2]);
  } else if (problem.operation == Operation::svdvals) {
    job.method = Method::svd;
    std::swap(job.out[0], job.out[1]);
  } else {
    job.method = Method::svd;
    job.out[2] = operand(outputs[2], true);
    if (job.wide) std::swap(job.out[0], job.out[2]);
  }
}

Job bind(const Problem& problem) {
  Job job{};
  job.a = operand(problem.inputs[0]);
  job.b = operand(problem.inputs[1]);
  std::ranges::transform(problem.outputs, job.out, [](const Matrices& x) { return operand(x); });
  job.status = operand(problem.status);
  job.rcond = problem.rcond;
  job.atol = problem.atol;

  // The transpose of a Hermitian matrix is its conjugate, whose Cholesky factor is U^T.
  const bool upper = problem.triangle == Triangle::upper;
  switch (problem.operation) {
    case Operation::cholesky:
      job.method = Method::cholesky;
      job.a = operand(problem.inputs[0], upper);
      job.out[0] = operand(problem.outputs[0], upper);
      break;
    case Operation::eigh:
    case Operation::eigvalsh:
      job.method = Method::eigh;
      job.a = operand(problem.inputs[0], upper);
      job.conjugate = upper;
      break;
    case Operation::lu_factor:
      job.method = Method::lu_factor;
      break;
    case Operation::det:
    case Operation::slogdet:
      job.method = Method::determinant;
      break;
    case Operation::solve:
    case Operation::inv:
      job.method = Method::solve;
      break;
    case Operation::cholesky_solve:
    case Operation::lu_solve:
    case Operation::solve_triangular:
      bind_substitution(problem, job);
      break;
    case Operation::qr:
    case Operation::qr_pivoted:
    case Operation::qr_r:
    case Operation::qr_reflectors:
      bind_qr(problem, job);
      break;
    case Operation::form_q:
    case Operation::apply_q:
      bind_reflectors(problem, job);
      break;
    case Operation::lstsq:
    case Operation::pinv:
    case Operation::matrix_rank:
    case Operation::svd:
    case Operation::svdvals:
      bind_tall(problem, job);
      break;
  }
  return job;
}

class SimdOperations final : public core::FusedOperations {
 public:
  bool serves(Operation /*operation*/, DType /*dtype*/, std::int64_t m,
              std::int64_t n) const override {
    return m > 0 && n > 0;
  }

  void run(const Problem& problem) override {
    launch(bind(problem), problem.dtype(), problem.batch());
  }
};

}  // namespace

core::FusedOperations& fused_operations() {
  static auto* instance = new SimdOperations;
  return *instance;
}

}  // namespace solvent::cpu
