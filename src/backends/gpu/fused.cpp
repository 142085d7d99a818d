// Binds an operation to a fused kernel. Transposed views let a few kernels serve every triangle,
// side and orientation; each kernel's file says what it expects of its arguments.
#include "backends/gpu/fused.hpp"

#include <algorithm>

#include "backends/gpu/fused_plan.hpp"
#include "backends/gpu/operand.hpp"
#include "core/orientation.hpp"
#include "kernels/fused/arguments.hpp"

namespace solvent::gpu {
namespace {

using core::Matrices;
using core::Problem;
using kernels::Family;
using kernels::FusedArguments;
namespace flag = kernels::flag;
namespace mode = kernels::mode;

/// Up to this many right-hand sides are solved one after the other, by all of a matrix's lanes.
constexpr std::int64_t few_columns = 2;
constexpr std::int64_t few_matrices = 32;

/// `columns` counts the right-hand sides, or the columns of Q or of the longer singular vectors.
KernelChoice choose_kernel(Operation operation, std::int64_t m, std::int64_t n,
                           std::int64_t columns) {
  const std::int64_t longer = std::max(m, n);
  const std::int64_t shorter = std::min(m, n);
  const int many = columns > few_columns ? mode::many_columns : 0;
  const int vectors = mode::vectors | (columns > shorter ? mode::complete : 0);
  switch (operation) {
    case Operation::cholesky:
      return {Family::cholesky, 0, m, n};
    case Operation::lu_factor:
      return {Family::lu, mode::vectors, m, n};
    case Operation::det:
    case Operation::slogdet:
      return {Family::lu, 0, m, n};
    case Operation::solve:
    case Operation::inv:
      return {Family::solve, many, m, n};
    case Operation::cholesky_solve:
    case Operation::lu_solve:
    case Operation::solve_triangular:
      return {Family::solve, mode::factored | many, m, n};
    case Operation::qr:
      return {Family::qr, vectors, m, n};
    case Operation::qr_r:
    case Operation::qr_reflectors:
      return {Family::qr, 0, m, n};
    case Operation::form_q:
    case Operation::apply_q:
      return {Family::apply_q, mode::many_columns, m, shorter};
    case Operation::lstsq:
      if (columns == 1 && n <= 4 && n <= m) return {Family::lstsq_narrow, 0, m, n};
      [[fallthrough]];
    case Operation::pinv:
    case Operation::matrix_rank:
      return {Family::lstsq, columns > 1 ? mode::many_columns : 0, longer, shorter};
    case Operation::eigh:
      return {Family::eigh, mode::vectors, m, n};
    case Operation::eigvalsh:
      return {Family::eigh, 0, m, n};
    case Operation::svd:
      return {Family::svd, vectors, longer, shorter};
    default:
      return {Family::svd, 0, longer, shorter};
  }
}

int flag_if(bool condition, int bits) { return condition ? bits : 0; }

void bind_solve(const Problem& problem, FusedArguments& args) {
  args.columns = problem.outputs[0].cols;
  args.b = operand(problem.inputs[1]);
  if (problem.operation == Operation::solve || problem.operation == Operation::inv) return;
  const core::Substitution form = core::substitution_of(problem);
  args.a = operand(form.factors);
  args.b = operand(form.b);
  args.extra = operand(form.pivots);
  args.flags = flag_if(form.lower, flag::lower) | flag_if(form.upper, flag::upper) |
               flag_if(form.unit_lower, flag::unit_lower) |
               flag_if(form.unit_upper, flag::unit_upper) |
               flag_if(form.conjugate, flag::conjugate) | flag_if(form.mirror, flag::mirror) |
               flag_if(form.permute_last, flag::adjoint);
}

void bind_apply_q(const Problem& problem, FusedArguments& args) {
  const core::Reflection form = core::reflection_of(problem);
  args.extra = operand(form.tau);
  args.b = operand(form.c);
  args.out[0] = operand(form.result);
  args.columns = form.result.cols;
  args.flags = flag_if(form.adjoint, flag::adjoint) | flag_if(form.conjugate, flag::conjugate);
}

void bind_svd(const Problem& problem, FusedArguments& args) {
  if (problem.operation == Operation::svdvals) {
    std::swap(args.out[0], args.out[1]);
    return;
  }
  const Matrices& u = problem.outputs[0];
  const Matrices v = problem.outputs[2].transposed();
  const bool wide = (args.flags & flag::wide) != 0;
  args.out[0] = operand(wide ? v : u);
  args.out[2] = operand(wide ? u : v);
  args.columns = wide ? v.cols : u.cols;
}

void bind_lstsq(const Problem& problem, FusedArguments& args) {
  if (problem.operation == Operation::matrix_rank) return std::swap(args.out[0], args.out[2]);
  args.b = operand(problem.inputs[1]);
  args.columns = problem.outputs[0].cols;
  args.flags |= flag_if(problem.operation == Operation::pinv, flag::spectral) |
                flag_if(problem.is_upper_triangular, flag::upper);
}

FusedArguments bind(const Problem& problem) {
  FusedArguments args{};
  args.a = operand(problem.inputs[0]);
  for (std::size_t i = 0; i < problem.outputs.size(); ++i)
    args.out[i] = operand(problem.outputs[i]);
  args.status = operand(problem.status);
  args.batch = problem.batch();
  args.rcond = problem.rcond;
  args.atol = problem.atol;

  const Family family = choose_kernel(problem.operation, problem.m(), problem.n(), 0).family;
  if ((family == Family::lstsq || family == Family::svd) && problem.m() < problem.n()) {
    args.a = operand(problem.inputs[0], true);
    args.flags = flag::wide;
  }
  // The transpose of a Hermitian matrix is its conjugate, whose Cholesky factor is U^T.
  const bool upper = problem.triangle == Triangle::upper;
  switch (family) {
    case Family::cholesky:
      args.a = operand(problem.inputs[0], upper);
      args.out[0] = operand(problem.outputs[0], upper);
      break;
    case Family::eigh:
      args.a = operand(problem.inputs[0], upper);
      args.flags = flag_if(upper, flag::conjugate);
      break;
    case Family::solve:
      bind_solve(problem, args);
      break;
    case Family::qr: {
      const bool with_q = problem.operation == Operation::qr;
      args.columns = with_q ? problem.outputs[0].cols : 0;
      args.out_rows = static_cast<int>(problem.outputs[with_q ? 1 : 0].rows);
      if (!with_q) std::rotate(args.out, args.out + 2, args.out + 3);
      break;
    }
    case Family::apply_q:
      bind_apply_q(problem, args);
      break;
    case Family::lstsq:
    case Family::lstsq_narrow:
      bind_lstsq(problem, args);
      break;
    case Family::svd:
      bind_svd(problem, args);
      break;
    case Family::lu:
    case Family::matmul:
      break;
  }
  return args;
}

bool has_kernel(const Target& target, Operation operation, DType dtype, std::int64_t m,
                std::int64_t n) {
  if (operation == Operation::qr_pivoted) return false;
  // Beyond 32, the blocked kernels win where these run out of registers or of shared memory.
  const Family family = choose_kernel(operation, m, n, 0).family;
  const bool iterates = family == Family::lstsq || family == Family::eigh || family == Family::svd;
  const bool reaches_further = dtype == DType::float32 || (dtype == DType::float64 && !iterates);
  const int largest = reaches_further ? furthest_fused_size : largest_fused_size;
  if (std::min(m, n) < 1 || std::max(m, n) > largest) return false;
  // A warp of 64 holds two matrices at least. The kernel for the most columns is the largest.
  return (target.warp_size <= 32 && std::max(m, n) <= largest_fused_size) ||
         FusedPlan(target, dtype, choose_kernel(operation, m, n, std::max({m, n, few_columns + 1})))
             .fits();
}

}  // namespace

bool FusedKernels::serves(Operation operation, DType dtype, std::int64_t m, std::int64_t n) const {
  return has_kernel(library_.target(), operation, dtype, m, n);
}

void FusedKernels::run(const Problem& problem) {
  if (problem.function != nullptr) return run_polar(problem);
  FusedArguments args = bind(problem);
  KernelChoice choice = choose_kernel(problem.operation, problem.m(), problem.n(), args.columns);
  choice.few = args.batch <= few_matrices;
  args.m = static_cast<int>(choice.m);
  args.n = static_cast<int>(choice.n);
  const FusedPlan plan(library_.target(), problem.dtype(), choice);
  const Kernel& kernel = library_.get(plan.key(), [&plan] { return plan.spec(); });
  launcher_.launch(kernel, plan.blocks_for(args.batch), &args);
}

std::vector<KernelSpec> fused_kernel_specs(const Target& target, Operation operation, DType dtype,
                                           std::int64_t m, std::int64_t n) {
  if (!has_kernel(target, operation, dtype, m, n)) return {};
  const Family family = choose_kernel(operation, m, n, 0).family;
  const bool square_only = family == Family::cholesky || family == Family::solve ||
                           family == Family::eigh ||
                           (family == Family::lu && operation != Operation::lu_factor);
  if (square_only && m != n) return {};

  std::vector<std::int64_t> column_counts{1, few_columns + 1};
  if (operation == Operation::inv) column_counts = {n};
  if (operation == Operation::pinv) column_counts = {m};
  if (operation == Operation::matrix_rank) column_counts = {0};
  if (family == Family::qr) column_counts = {std::min(m, n), m};
  if (family == Family::svd) column_counts = {m, n};
  std::vector<KernelSpec> specs;
  std::uint64_t previous = ~std::uint64_t{0};
  for (const std::int64_t columns : column_counts) {
    KernelChoice choice = choose_kernel(operation, m, n, columns);
    for (const bool few : {false, true}) {
      choice.few = few;
      const FusedPlan plan(target, dtype, choice);
      if (std::exchange(previous, plan.key()) != plan.key()) specs.push_back(plan.spec());
    }
  }
  return specs;
}

}  // namespace solvent::gpu
