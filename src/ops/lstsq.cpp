// Least squares for any shape and rank. A QR factorization leaves a k x k triangle R:
//
//   tall, A = Q R:    solve R y = the top of Q^H b, and x = y
//   wide, A^H = Q R:  solve R^H y = b, and x = Q (y, 0)
//
// Every matrix gets the triangular solve, which keeps more digits when columns differ in scale.
// Those that R's singular values show to be deficient then take y from R's SVD instead.
#include "ops/qr.hpp"
#include "ops/refine.hpp"
#include "ops/request.hpp"
#include "ops/svd.hpp"

namespace solvent {
namespace ops {
namespace {

class SmallSystem {
 public:
  /// `y` holds the right-hand sides, and receives the solutions.
  SmallSystem(Steps& steps, const Problem& problem, const Matrices& qr, const Matrices& y)
      : steps_(steps),
        problem_(problem),
        qr_(qr),
        y_(y),
        wide_(problem.m() < problem.n()),
        r_(steps.scratch(qr.cols, qr.cols)),
        square_(steps.scratch(qr.cols, qr.cols)),
        c_(steps.scratch(y.rows, y.cols)),
        solution_(steps.scratch(y.rows, y.cols)) {}

  /// Notes the ranks too. Returns the singular values, if they are wanted.
  Matrices solve() {
    if (const auto values = solve_fused()) return *values;
    steps_.copy(y_, c_);
    copy_triangle();
    solve_by_substitution();

    // Which steps run depends on the whole chunk, but no matrix's results do.
    const bool wants_values = problem_.outputs[3].present;
    Matrices values;
    const bool may_read = steps_.may_read_before(Routine::gesvd);
    if (may_read || steps_.own_routines() != nullptr) {
      if (wants_values) {
        values = decompose(steps_, r_).s;
        count_rank(values);
        copy_triangle();
      } else {
        prove_rank();
      }
      if (may_read && steps_.all_have_rank(r_.rows)) return values;
    }
    steps_.settle_rank(r_.rows);
    const Decomposition parts = decompose(steps_, r_, square_);
    if (!values.present) count_rank(parts.s);
    solve_deficient(parts);
    steps_.settle_rank(0);
    return values.present ? values : parts.s;
  }

 private:
  /// A small triangle is a whole problem for a fused kernel, which has the same guard. It cannot
  /// take an absolute cut-off, which is scaled with each matrix.
  std::optional<Matrices> solve_fused() {
    if (steps_.own_routines() == nullptr || problem_.atol != 0) return std::nullopt;
    const Matrices values = steps_.scratch(real_of(qr_.dtype), r_.rows, 1);
    const Matrices info = steps_.scratch(DType::int32, 1, 1);
    Problem small{Operation::lstsq,
                  {wide_ ? r_.transposed() : qr_.corner(r_.rows, r_.rows), y_},
                  {y_, {}, steps_.ranks()},
                  info};
    if (problem_.outputs[3].present) small.outputs[3] = values;
    small.is_upper_triangular = !wide_;
    small.rcond = problem_.rcond;
    if (!steps_.has_fused(small)) return std::nullopt;
    if (wide_) steps_.copy(qr_, r_, {.band = upper_part, .conjugate = true});
    steps_.run_fused(small);
    steps_.judge(Expect::status, qr_.corner(1, 1), info);
    return values;
  }

  void copy_triangle() { steps_.copy(qr_, r_, {.band = upper_part}); }

  void solve_by_substitution() {
    // Only our own routines take a part of a larger matrix.
    const bool in_place = steps_.own_routines() != nullptr;
    if (!in_place) steps_.copy(c_, solution_);
    const Transpose transpose = wide_ ? Transpose::adjoint : Transpose::none;
    // Under any usual cut-off a triangle with an extreme pivot is deficient, and its SVD solves it.
    if (in_place || problem_.rcond >= epsilon_of(r_.dtype)) {
      steps_.call(Routine::trsm, &Routines::trsm, Triangle::upper, transpose, false, r_,
                  in_place ? y_ : solution_);
    } else {
      steps_.trsm(Triangle::upper, transpose, false, r_, solution_);
      copy_triangle();
    }
    if (!in_place) steps_.copy(solution_, y_);
  }

  void prove_rank() {
    steps_.fill(square_, Outside::identity);
    steps_.call(Routine::trsm, &Routines::trsm, Triangle::upper, Transpose::none, false, r_,
                square_);
    steps_.run(kernels::ProveRank{block_of(r_), block_of(square_), problem_.rcond, problem_.atol});
  }

  void count_rank(const Matrices& s) {
    steps_.run(
        kernels::CountRank{block_of(s), block_of(diagonal_of(qr_)), problem_.rcond, problem_.atol});
  }

  /// y = V S^+ U^H c, or U S^+ V^H c for R^H.
  void solve_deficient(const Decomposition& parts) {
    steps_.call(Routine::gemm, &Routines::gemm, wide_ ? parts.for_v(true) : Transpose::adjoint,
                Transpose::none, wide_ ? parts.v : parts.u, c_, solution_);
    steps_.scale_columns(solution_.transposed(), reciprocals(steps_, parts.s));
    steps_.call(Routine::gemm, &Routines::gemm, wide_ ? Transpose::none : parts.for_v(false),
                Transpose::none, wide_ ? parts.u : parts.v, solution_, c_);
    steps_.copy(c_, y_, {.unless_rank = static_cast<int>(r_.rows)});
  }

  Steps& steps_;
  const Problem& problem_;
  Matrices qr_, y_;
  bool wide_;
  Matrices r_, square_, c_, solution_;
};

void compose_lstsq(Steps& steps, const Problem& problem) {
  const auto& [x, residuals, rank, singular_values] = problem.outputs;
  const Matrices &a = problem.inputs[0], &b = problem.inputs[1];
  const bool wide = a.rows < a.cols;
  const Matrices tall = wide ? a.transposed() : a;
  const std::int64_t k = tall.cols;
  const bool at_once = !wide && k > 0 && steps.own_routines() != nullptr &&
                       steps.own_routines()->can_triangularize(a, b);
  const Matrices qr = steps.scratch(at_once ? k : tall.rows, k);
  const Matrices tau = at_once ? Matrices{} : tau_for(steps, tall);
  const Matrices y = steps.scratch(tall.rows, b.cols);

  if (at_once) {
    steps.triangularize(a, b, qr, y);
  } else {
    steps.load(Survey::scale_of_a, tall, qr, {.conjugate = wide});
    steps.load(Survey::scale_of_b, b, y.corner(b.rows, b.cols));
    steps.fill(y.from(b.rows, 0), Outside::zero);
    steps.condition();
    steps.call(Routine::geqrf, &Routines::geqrf, qr, tau);
    if (!wide) steps.call(Routine::ormqr, &Routines::ormqr, true, qr, tau, y);
  }
  const Matrices values =
      k > 0 ? SmallSystem(steps, problem, qr, y.corner(k, b.cols)).solve() : Matrices{};
  if (wide) {
    steps.call(Routine::ormqr, &Routines::ormqr, false, qr, tau, y);
  } else {
    refine_least_squares(steps, a, b, qr, y);
  }

  steps.store_solution(y, x, {.rescale = like_solution});
  if (k > 0) steps.store(values, singular_values, {.rescale = like_a});
  if (residuals.present) {
    steps.run(
        kernels::Residuals{block_of(y.from(a.cols, 0)), block_of(residuals), static_cast<int>(k)});
  }
  steps.store_ranks(rank);
}

Request lstsq_request(const Queue& queue, const ConstView& a, const ConstView& b,
                      bool singular_values, const Options& options) {
  Request request(queue, Operation::lstsq, options);
  const auto [m, n, k] = request.matrices("a", a);
  const std::int64_t nrhs = request.right_hand_sides("b", b, m);
  request.read_tolerances();
  request.output("x", a.dtype(), {n, nrhs});
  request.optional_output("residuals", real_of(a.dtype()), {nrhs});
  request.optional_output("rank", DType::int32, {});
  if (singular_values) request.output("singular_values", real_of(a.dtype()), {k});
  return request;
}

}  // namespace

const Method lstsq_method{.compose = compose_lstsq,
                          .routines = set_of(Routine::geqrf, Routine::ormqr, Routine::trsm,
                                             Routine::gesvd, Routine::gemm),
                          .copies = 5,
                          .normwise = true};

}  // namespace ops

void lstsq(const Queue& queue, const ConstView& a, const ConstView& b, const LstsqOutputs& outputs,
           const Options& options) {
  ops::lstsq_request(queue, a, b, outputs.singular_values.present(), options)
      .run({&outputs.x, &outputs.residuals, &outputs.rank, &outputs.singular_values});
}

LstsqResult lstsq(const Queue& queue, const ConstView& a, const ConstView& b,
                  const Options& options) {
  const auto results =
      ops::lstsq_request(queue, a, b, options.singular_values, options).run_allocating();
  return {results[0], results[1], results[2],
          options.singular_values ? std::optional(results[3]) : std::nullopt};
}

}  // namespace solvent
