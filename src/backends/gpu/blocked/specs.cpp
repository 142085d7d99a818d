// Goes through an operation's routines with a Job that only lists their kernels.
#include "backends/gpu/blocked/specs.hpp"

#include <algorithm>

#include "backends/gpu/blocked/methods.hpp"
#include "backends/gpu/blocked/routines.hpp"
#include "backends/gpu/fused.hpp"

namespace solvent::gpu {
namespace {

using core::Matrices;

class Lister {
 public:
  Lister(const Target& target, DType dtype, std::int64_t batch)
      : target_(target), dtype_(dtype), job_(target, dtype, batch, specs_) {}

  std::vector<KernelSpec> list(Operation operation, std::int64_t m, std::int64_t n) {
    const auto [shorter, longer] = std::minmax(m, n);
    const Matrices a = job_.scratch(m, n), vector = job_.scratch(shorter, 1);
    switch (operation) {
      case Operation::cholesky:
        blocked::cholesky(job_, Triangle::lower, a, a, {});
        break;
      case Operation::qr_pivoted:
        blocked::geqp3(job_, a, vector, vector);
        [[fallthrough]];
      case Operation::form_q:
      case Operation::apply_q:
        reflections(m, shorter, {1, shorter, m}, false);
        break;
      case Operation::qr:
        reflections(m, shorter, {shorter, m});
        [[fallthrough]];
      case Operation::qr_r:
      case Operation::qr_reflectors:
        blocked::geqrf(job_, a, vector);
        break;
      case Operation::eigh:
      case Operation::eigvalsh:
        blocked::syevd(job_, operation == Operation::eigh, a, vector, {});
        break;
      case Operation::lstsq:
        least_squares(longer, shorter);
        break;
      case Operation::pinv:
        blocked::gemm(job_, Transpose::none, Transpose::none, a, a, a);
        [[fallthrough]];
      case Operation::svd:
        svd(longer, shorter, true);
        break;
      case Operation::matrix_rank:
      case Operation::svdvals:
        svd(longer, shorter, false);
        break;
      case Operation::lu_factor:
      case Operation::det:
      case Operation::slogdet:
        blocked::getrf(job_, a, vector);
        break;
      case Operation::solve:
        for (const std::int64_t sides : {1, 2})
          blocked::solve_at_once(job_, a, job_.scratch(n, sides), {}, {});
        [[fallthrough]];
      case Operation::inv:
        blocked::getrf(job_, a, vector);
        [[fallthrough]];
      default:
        substitutions(n);
    }
    return std::move(specs_);
  }

 private:
  /// Adds a fused operation on a triangle, if there is one.
  bool add_fused(Operation operation, std::int64_t n) {
    const std::vector<KernelSpec> fused = fused_kernel_specs(target_, operation, dtype_, n, n);
    specs_.insert(specs_.end(), fused.begin(), fused.end());
    return !fused.empty();
  }

  void substitutions(std::int64_t n) {
    for (const std::int64_t cols : {std::int64_t{1}, n}) {
      blocked::trsm(job_, Triangle::lower, Transpose::none, false, job_.scratch(n, n),
                    job_.scratch(n, cols));
    }
  }

  void reflections(std::int64_t m, std::int64_t k, std::initializer_list<std::int64_t> widths,
                   bool by_tree = true) {
    for (const std::int64_t cols : widths) {
      if (by_tree || m <= blocked::largest_height) {
        blocked::form_q(job_, job_.scratch(m, k), {}, job_.scratch(m, cols));
      } else {
        blocked::fill_with_identity(job_, job_.scratch(m, cols));
      }
    }
  }

  void svd(std::int64_t m, std::int64_t n, bool vectors) {
    const Matrices a = job_.scratch(m, n), square = job_.scratch(n, n);
    const bool qr_first = blocked::takes_qr_first(m, n);
    if (vectors) reflections(m, n, {n, m});
    if (qr_first) {
      blocked::geqrf(job_, a, {});
      blocked::copy_triangle(job_, a, square);
      if (add_fused(vectors ? Operation::svd : Operation::svdvals, n)) return;
    }
    const Matrices& work = qr_first ? square : a;
    blocked::gesvd(job_, work, {}, vectors ? work : Matrices{}, square, {});
  }

  void least_squares(std::int64_t m, std::int64_t n) {
    const Matrices a = job_.scratch(m, n);
    blocked::geqrf(job_, a, {});
    reflections(m, n, {1, n});
    if (blocked::can_triangularize(job_, m, n + 1))
      blocked::triangularize(job_, a, job_.scratch(m, 1), {}, {}, nullptr);
    add_fused(Operation::lstsq, n);
    substitutions(n);
    svd(n, n, true);
    blocked::gemm(job_, Transpose::none, Transpose::none, a, a, a);
  }

  const Target& target_;
  DType dtype_;
  std::vector<KernelSpec> specs_;
  blocked::Job job_;
};

}  // namespace

std::vector<KernelSpec> blocked_kernel_specs(const Target& target, Operation operation, DType dtype,
                                             std::int64_t m, std::int64_t n) {
  if (!has_blocked_kernels(target, operation, dtype, m, n)) return {};
  // Some plans differ for a batch that is too small to fill the card.
  std::vector<KernelSpec> specs = Lister(target, dtype, 1).list(operation, m, n);
  std::ranges::move(Lister(target, dtype, 1 << 16).list(operation, m, n),
                    std::back_inserter(specs));
  return specs;
}

}  // namespace solvent::gpu
