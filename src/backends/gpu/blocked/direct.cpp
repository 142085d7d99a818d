// Cholesky, LU, the triangular solves and the product.
#include "backends/gpu/blocked/methods.hpp"
#include "core/sizes.hpp"

namespace solvent::gpu::blocked {
namespace {

using core::divided_up;
using kernels::SubstituteArguments;

/// Completes `arguments` with B, and launches them. `whole` is the size of the whole system.
void substitute(const Job& job, SubstituteArguments arguments, const Matrices& b,
                std::int64_t whole) {
  const Plan plan = job.update(Blocked::substitute, height_for(b.rows, whole), b.cols);
  arguments.b = operand(b);
  arguments.rows = static_cast<int>(b.rows);
  arguments.cols = b.cols;
  arguments.tiles = divided_up(b.cols, plan.geometry.width());
  job.launch(plan, arguments.tiles, arguments);
}

/// The exchanges from pivot `first` on, for rows that count from there.
SubstituteArguments exchanges(const Matrices& pivots, int first, int count) {
  SubstituteArguments arguments{};
  arguments.pivots = operand(pivots.from(first, 0));
  arguments.exchanges = count;
  arguments.base = first + 1;
  arguments.unit_diagonal = true;
  return arguments;
}

/// Applies the `steps` steps of LU from `first` on to the `cols` columns after them.
void eliminate(const Job& job, const Matrices& a, const Matrices& pivots, int first, int steps,
               std::int64_t cols) {
  SubstituteArguments arguments = exchanges(pivots, first, steps);
  arguments.lower = operand(a.from(first, first));
  arguments.steps = steps;
  substitute(job, arguments, a.from(first, first + steps).corner(a.rows - first, cols), a.rows);
}

/// Halving the columns (Toledo, 1997) has each read and written only log n times.
void factor_columns(const Job& job, const Matrices& a, const Matrices& pivots, int first,
                    int cols) {
  const int rows = static_cast<int>(a.rows) - first;
  const Plan plan = job.lu(height_for(rows, a.rows), cols);
  if (cols <= plan.geometry.cols) {
    return job.launch(plan, 1,
                      kernels::LuArguments{operand(a.from(first, first)),
                                           operand(pivots.from(first, 0)), rows, cols, first + 1});
  }
  const int left = split_of(cols, plan.geometry.cols), middle = first + left;
  factor_columns(job, a, pivots, first, left);
  eliminate(job, a, pivots, first, left, cols - left);
  factor_columns(job, a, pivots, middle, cols - left);
  substitute(job, exchanges(pivots, middle, cols - left),
             a.from(middle, first).corner(rows - left, left), a.rows);
}

Matrices rows_reversed(Matrices x) {
  x.data = x.at(0, x.rows - 1);
  x.row_stride = -x.row_stride;
  return x;
}

}  // namespace

// The transpose of a Hermitian matrix is its conjugate, whose factor is U^T.
void cholesky(const Job& job, Triangle triangle, const Matrices& a, const Matrices& factor,
              const Matrices& status) {
  const bool upper = triangle == Triangle::upper;
  const int n = static_cast<int>(a.rows);
  const Plan plan = job.cholesky(n, job.batch());
  const auto tiles = static_cast<int>(divided_up(n, plan.geometry.height()));
  unsigned* progress = nullptr;
  if (tiles > 1) {
    progress = static_cast<unsigned*>(job.scratch(DType::int32, tiles + 2, 1).data);
    const Plan clear = job.clear();
    job.launch(clear, divided_up(tiles + 2, clear.geometry.threads()),
               kernels::ClearArguments{progress, a.batch * (tiles + 2)});
  }
  job.launch(plan, tiles * (tiles + 1LL) / 2,
             kernels::CholeskyArguments{operand(a, upper), operand(factor, upper), operand(status),
                                        progress, static_cast<unsigned>(a.batch), n, tiles});
}

bool solve_at_once(const Job& job, const Matrices& a, const Matrices& b, const Matrices& x,
                   const Matrices& status) {
  if (a.rows > largest_height || b.cols > kernels::most_whole_sides) return false;
  const Plan plan = job.solve(a.rows, b.cols);
  if (plan.geometry.cols < a.rows || !job.fits(plan)) return false;
  job.launch(plan, 1,
             kernels::SolveArguments{operand(a), operand(b), operand(x), operand(status),
                                     static_cast<int>(a.rows), static_cast<int>(b.cols)});
  return true;
}

void getrf(const Job& job, const Matrices& a, const Matrices& pivots) {
  const int k = static_cast<int>(pivots.rows);
  factor_columns(job, a, pivots, 0, k);
  if (a.cols > k) eliminate(job, a, pivots, 0, k, a.cols - k);
}

void getrs(const Job& job, Transpose transpose, const Matrices& lu, const Matrices& pivots,
           const Matrices& b) {
  SubstituteArguments arguments = exchanges(pivots, 0, static_cast<int>(lu.rows));
  if (transpose == Transpose::none) {
    arguments.lower = operand(lu);
    arguments.steps = static_cast<int>(lu.rows);
    substitute(job, arguments, b, b.rows);
    return trsm(job, Triangle::upper, transpose, false, lu, b);
  }
  trsm(job, Triangle::upper, transpose, false, lu, b);
  trsm(job, Triangle::lower, transpose, true, lu, b);
  arguments.exchanges_backwards = true;
  substitute(job, arguments, b, b.rows);
}

// An upper triangle is a lower one with its rows and columns reversed.
void trsm(const Job& job, Triangle triangle, Transpose transpose, bool unit_diagonal,
          const Matrices& a, const Matrices& b) {
  const bool transposed = transpose != Transpose::none;
  const bool upper = (triangle == Triangle::upper) != transposed;
  const Matrices seen = transposed ? a.transposed() : a;
  SubstituteArguments arguments{};
  arguments.lower =
      upper ? operand(rows_reversed(rows_reversed(seen).transposed()), true) : operand(seen);
  arguments.steps = static_cast<int>(a.rows);
  arguments.unit_diagonal = unit_diagonal;
  arguments.conjugate = transpose == Transpose::adjoint;
  substitute(job, arguments, upper ? rows_reversed(b) : b, b.rows);
}

void gemm(const Job& job, Transpose transpose_a, Transpose transpose_b, const Matrices& a,
          const Matrices& b, const Matrices& c) {
  const Plan plan = job.gemm();
  const std::int64_t down = divided_up(c.rows, plan.geometry.height());
  const std::int64_t across = divided_up(c.cols, plan.geometry.height());
  const bool turns_a = transpose_a != Transpose::none;
  job.launch(
      plan, down * across,
      kernels::GemmArguments{job.settled(), operand(a, turns_a),
                             operand(b, transpose_b == Transpose::none), operand(c), c.rows, c.cols,
                             down, across, static_cast<int>(turns_a ? a.rows : a.cols),
                             transpose_a == Transpose::adjoint, transpose_b == Transpose::adjoint});
}

}  // namespace solvent::gpu::blocked
