// QR, and products with its Q. A matrix that is too tall for one block is cut into pieces, whose
// triangles are stacked and factored in turn (Demmel, Grigori, Hoemmen and Langou, 2012).
#include <algorithm>

#include "backends/gpu/blocked/methods.hpp"
#include "core/sizes.hpp"

namespace solvent::gpu::blocked {
namespace {

using core::divided_up;
using kernels::Pieces;

constexpr std::int64_t everything = std::int64_t{1} << 60;

/// One matrix of a reduction tree.
struct Level {
  Matrices a, tau;
  Pieces pieces;
  /// Where its rows stand among those of the first level.
  kernels::RowMap map;
};

/// The first level is `a`. The others, and all scalar factors, lie one after the other in `tau`.
/// `tau_rows` receives how many rows that takes.
std::vector<Level> levels_of(const Matrices& a, const Matrices& tau,
                             std::int64_t* tau_rows = nullptr) {
  const std::int64_t n = std::min(a.rows, a.cols);
  std::vector<Level> levels;
  Level level{a, tau, {}, {}};
  std::int64_t used = 0;
  for (;;) {
    const std::int64_t rows = level.a.rows;
    const std::int64_t most = n <= 128 ? 512 : largest_height;
    const bool is_top = rows <= (levels.empty() ? largest_height : most);
    const std::int64_t height = is_top ? rows : most / n * n, count = divided_up(rows, height);
    level.pieces = {rows, count, static_cast<int>(height), static_cast<int>(n)};
    level.tau = tau.from(used, 0);
    used += count * n;
    levels.push_back(level);
    if (is_top) break;

    const std::int64_t stacked = (count - 1) * n + std::min(n, rows - (count - 1) * height);
    level.a = {tau.at(0, used), a.dtype, true, a.batch, stacked, n, tau.batch_stride, 1, stacked};
    level.map = {level.map.run == 0 ? height : level.map.stride * (height / n),
                 static_cast<int>(n)};
    used += stacked * n;
  }
  if (tau_rows != nullptr) *tau_rows = used;
  return levels;
}

/// Which of a level's reflectors a product takes, and what it reads of C.
struct Reflection {
  bool adjoint;
  int first, count;
  std::int64_t given_rows = everything, given_cols = everything;
};

void reflect(const Job& job, const Level& level, const Reflection& reflection, const Matrices& c) {
  const int height = height_for(level.pieces.height - reflection.first, level.pieces.height);
  // In smaller matrices, the loss that this mode prevents is well within the accuracy contract.
  const bool many = height > 128 && level.pieces.tau_stride > 192 && reflection.count >= 32;
  const Plan plan =
      job.update(Blocked::reflect, height, c.cols,
                 many ? kernels::part::many_reflectors : kernels::part::few_reflectors);
  const std::int64_t tiles = divided_up(c.cols, plan.geometry.width());
  job.launch(plan, level.pieces.count * tiles,
             kernels::ReflectArguments{job.settled(), operand(level.a), operand(level.tau),
                                       operand(c), level.pieces, level.map, c.cols, tiles,
                                       reflection.given_rows, reflection.given_cols,
                                       reflection.first, reflection.count, reflection.adjoint});
}

/// Applies `count` reflectors from `first` on to the `cols` columns after them.
void reflect_later_columns(const Job& job, Level level, int first, int count, std::int64_t cols) {
  level.map = {};
  reflect(job, level, {true, first, count},
          level.a.from(0, first + count).corner(level.a.rows, cols));
}

void factor_columns(const Job& job, const Level& level, int first, int cols) {
  const int height = height_for(level.pieces.height - first, level.pieces.height);
  const Plan plan = job.panel(Blocked::qr, height, cols);
  if (cols <= plan.geometry.width()) {
    return job.launch(plan, level.pieces.count,
                      kernels::QrArguments{job.settled(), operand(level.a), operand(level.tau),
                                           level.pieces, first, cols});
  }
  const int left = split_of(cols, plan.geometry.width());
  factor_columns(job, level, first, left);
  reflect_later_columns(job, level, first, left, cols - left);
  factor_columns(job, level, first + left, cols - left);
}

void stack_triangles(const Job& job, const Matrices& from, const kernels::RowMap& map,
                     const Matrices& to, bool clears) {
  const Plan plan = job.triangles();
  const std::int64_t tiles = divided_up(to.rows, plan.geometry.lanes);
  job.launch(plan, tiles,
             kernels::TrianglesArguments{job.settled(), operand(from), operand(to), map, to.rows,
                                         tiles, static_cast<int>(to.cols), clears});
}

}  // namespace

bool has_tree(std::int64_t m, std::int64_t n) {
  return m <= largest_height || (n <= largest_height / 2 && m <= INT32_MAX);
}

std::int64_t tree_rows(std::int64_t m, std::int64_t n) {
  std::int64_t rows = 0;
  levels_of(Matrices::packed(nullptr, DType::float32, 1, m, n), {}, &rows);
  return rows;
}

void geqrf(const Job& job, const Matrices& a, const Matrices& tau) {
  const std::vector<Level> levels = levels_of(a, tau);
  const int k = static_cast<int>(std::min(a.rows, a.cols));
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (i > 0) {
      stack_triangles(job, levels[i - 1].a, {levels[i - 1].pieces.height, k}, levels[i].a, true);
    }
    factor_columns(job, levels[i], 0, k);
  }
  if (levels.size() > 1) stack_triangles(job, levels.back().a, {}, a.corner(k, k), false);
  if (a.cols > k) reflect_later_columns(job, levels[0], 0, k, a.cols - k);
}

bool can_triangularize(const Planner& planner, std::int64_t m, std::int64_t cols) {
  return m <= largest_height &&
         cols <= planner.panel(Blocked::triangularize, height_for(m), cols).geometry.width();
}

void triangularize(const Job& job, const Matrices& a, const Matrices& b, const Matrices& r,
                   const Matrices& y, kernels::Record* records) {
  job.launch(job.panel(Blocked::triangularize, height_for(a.rows), a.cols + b.cols), 1,
             kernels::TriangularizeArguments{operand(a), operand(b), operand(r), operand(y),
                                             records, static_cast<int>(a.rows),
                                             static_cast<int>(a.cols), static_cast<int>(b.cols)});
}

void geqp3(const Job& job, const Matrices& a, const Matrices& tau, const Matrices& permutation) {
  const Matrices norms = job.scratch(real_of(a.dtype), a.cols, 1), lost = job.scratch(a.cols, 1);
  const Matrices largest = job.scratch(DType::int32, a.cols, 1);
  job.launch(job.pivoted_qr(a.rows, a.cols), 1,
             kernels::PivotedQrArguments{operand(a), operand(tau), operand(permutation),
                                         operand(norms), operand(largest), operand(lost),
                                         static_cast<int>(a.rows), static_cast<int>(a.cols)});
}

void ormqr(const Job& job, bool adjoint, const Matrices& reflectors, const Matrices& tau,
           const Matrices& c) {
  std::vector<Level> levels = levels_of(reflectors, tau);
  if (!adjoint) std::ranges::reverse(levels);
  for (const Level& level : levels) {
    reflect(job, level, {adjoint, 0, static_cast<int>(reflectors.cols)}, c);
  }
}

// Each level writes the rows of C that are at the tops of the pieces of the level below.
void form_q(const Job& job, const Matrices& reflectors, const Matrices& tau, const Matrices& c,
            std::int64_t given) {
  const std::vector<Level> levels = levels_of(reflectors, tau);
  Reflection reflection{false, 0, static_cast<int>(reflectors.cols), given, given};
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    reflect(job, *level, reflection, c);
    reflection.given_rows = reflectors.cols;
    reflection.given_cols = everything;
  }
}

void fill_with_identity(const Job& job, const Matrices& c) {
  constexpr int height = 256;
  reflect(job, {c, c, {c.rows, divided_up(c.rows, height), height, 0}, {}}, {false, 0, 0, 0, 0}, c);
}

void copy_triangle(const Job& job, const Matrices& a, const Matrices& r) {
  stack_triangles(job, a, {}, r, true);
}

}  // namespace solvent::gpu::blocked
