// Eigenvalues and singular values: a reduction by reflectors, divide and conquer on the band that
// is left, and then the reflectors applied to the band's vectors.
#include <algorithm>
#include <bit>

#include "backends/gpu/blocked/methods.hpp"
#include "core/sizes.hpp"

namespace solvent::gpu::blocked {
namespace {

namespace part = kernels::part;

/// A real tridiagonal or bidiagonal matrix, and the merges that decompose it.
class Band {
 public:
  Band(const Job& job, DType dtype, std::int64_t n, bool vectors)
      : job_(job),
        n_(static_cast<int>(n)),
        levels_(std::max<int>(std::bit_width(static_cast<unsigned>(n - 1)), 1)),
        entries_(job.scratch(real_of(dtype), n, 2)) {
    if (!vectors) return;
    constexpr std::int64_t node_words = sizeof(kernels::Node) / sizeof(double);
    tree_ = {job.scratch(DType::float64, node_words, n * levels_).data, n * levels_, 1, 0};
  }

  kernels::BandMatrix matrix() const { return {operand(entries_), operand(entries_.from(0, 1))}; }

  void find_values(int mode, const Matrices& values, const Matrices& info) const {
    job_.launch(job_.spectrum(n_, mode), 1,
                kernels::SpectrumArguments{job_.settled(), matrix(), operand(values), operand(info),
                                           tree_, n_, levels_});
  }

  /// Into the top left corner of `vectors`.
  void form_vectors(int mode, const Matrices& vectors) const {
    const Plan plan = job_.vectors(n_, mode);
    const auto strips = static_cast<int>(core::divided_up(n_, plan.geometry.depth));
    job_.launch(plan, strips,
                kernels::VectorsArguments{job_.settled(), operand(entries_), tree_,
                                          operand(vectors), n_, levels_, strips});
  }

 private:
  const Job& job_;
  int n_, levels_;
  Matrices entries_;
  kernels::Operand tree_{};
};

void reduce(const Job& job, Blocked kernel, kernels::ReductionArguments arguments) {
  arguments.sharing = job.blocks_sharing(arguments.rows, arguments.cols, job.batch());
  const Plan plan = job.reduction(kernel, arguments.rows, arguments.cols, arguments.sharing > 1);
  if (arguments.sharing == 1) return job.launch(plan, 1, arguments);
  const int vectors = 2 * (arguments.sharing + kernels::relayed_vectors);
  arguments.relay = operand(job.scratch(plan.geometry.height(), vectors));
  for (arguments.step = kernel == Blocked::bidiagonalize ? -1 : 0; arguments.step < arguments.cols;
       ++arguments.step) {
    job.launch(plan, arguments.sharing, arguments);
  }
}

/// C := Q C, for reflectors that stand below the first subdiagonal of a square matrix.
void reflect_below_top(const Job& job, const Matrices& square, const Matrices& tau,
                       const Matrices& c) {
  const std::int64_t order = square.rows - 1;
  if (order > 0) ormqr(job, false, square.from(1, 0).corner(order, order), tau, c.from(1, 0));
}

}  // namespace

void syevd(const Job& job, bool vectors, const Matrices& a, const Matrices& w,
           const Matrices& info) {
  const std::int64_t n = a.rows;
  const Band band(job, a.dtype, n, vectors);
  const Matrices tau = job.scratch(n, 1), reflectors = vectors ? job.scratch(n, n) : Matrices{};
  reduce(job, Blocked::tridiagonalize,
         {{},
          operand(a),
          operand(reflectors),
          band.matrix(),
          operand(tau),
          {},
          static_cast<int>(n),
          static_cast<int>(n),
          {},
          0,
          0});
  band.find_values(part::eigen, w, info);
  if (!vectors) return;
  band.form_vectors(part::eigen, a);
  reflect_below_top(job, reflectors, tau, a);
}

bool takes_qr_first(std::int64_t m, std::int64_t n) { return m > largest_height || 2 * m >= 3 * n; }

void gesvd(const Job& job, const Matrices& a, const Matrices& s, const Matrices& u,
           const Matrices& v, const Matrices& info) {
  const std::int64_t m = a.rows, n = a.cols;
  const Band band(job, a.dtype, n, u.present);
  const Matrices tau = job.scratch(n, 2), right_tau = tau.from(0, 1);
  reduce(job, Blocked::bidiagonalize,
         {job.settled(),
          operand(a),
          {},
          band.matrix(),
          operand(tau),
          operand(right_tau),
          static_cast<int>(m),
          static_cast<int>(n),
          {},
          0,
          0});
  band.find_values(part::singular, s, info);
  if (!u.present) return;
  band.form_vectors(part::left_singular, u);
  form_q(job, a, tau, u, n);
  band.form_vectors(part::singular, v);
  reflect_below_top(job, a.corner(n, n).transposed(), right_tau, v);
}

}  // namespace solvent::gpu::blocked
