#include "searcher.hpp"

#include <iomanip>
#include <iostream>

#include "checks.hpp"
#include "report.hpp"

namespace solvent::conformance {
namespace {

/// LAPACK's error is recorded for one matrix in this many, and wherever the judge needs it.
constexpr std::size_t lapack_period = 8;

/// About the microseconds that one matrix takes to draw and judge.
double work_of(Shape shape) {
  const auto entries = double(shape.m * shape.n);
  return 10 + entries * (0.5 + 0.02 * double(std::min(shape.m, shape.n)));
}

Sizes sizes_of(Shape shape) {
  const Index size = std::max(shape.m, shape.n);
  return size <= 9 ? Sizes::small : size <= 40 ? Sizes::middle : Sizes::large;
}

Shape any_shape(Random& random, Sizes sizes, bool square) {
  constexpr std::array<std::pair<double, double>, 4> ranges{
      {{2, 10}, {10, 41}, {41, 101}, {10, 301}}};
  const auto [low, high] = ranges.at(std::size_t(sizes));
  const auto size =
      Index(random.chance(0.01) && sizes == Sizes::small ? 1 : random.log_uniform(low, high));
  if (square || random.chance(0.3)) return {size, size};
  const Index other = random.between(1, size);
  return random.chance(0.6) ? Shape{size, other} : Shape{other, size};
}

/// Another shape that is padded to the same size, where a GPU's kernels pad.
Shape similar_shape(Random& random, Shape shape) {
  const auto similar = [&](Index size) {
    const Index top = size <= 4 ? 4 : (size + 7) / 8 * 8;
    return random.between(top <= 8 ? top - 3 : top - 7, top);
  };
  const bool square = shape.m == shape.n;
  if (std::max(shape.m, shape.n) <= (square ? 40 : 4)) return shape;
  const Index m = similar(shape.m), n = square ? m : similar(shape.n);
  return (m < n) == (shape.m < shape.n) && (m == n) == square ? Shape{m, n} : shape;
}

/// Those that the other cases compile, and a few that the seed picks.
std::vector<Shape> shape_pool(const Subject& subject, bool square) {
  const std::optional<Operation> operation = routed_operation(subject.operation);
  std::vector<Shape> pool;
  if (operation) pool = planned_shapes(*operation, subject.dtype, "own");
  std::erase_if(pool, [&](Shape shape) { return sizes_of(shape) != subject.sizes; });
  if (instrumented()) return pool;
  // Operations that share kernels get the same shapes.
  Random random(test_seed(), 4 * std::uint64_t(subject.dtype) + std::uint64_t(subject.sizes));
  if (subject.sizes == Sizes::small) {
    const Index lane = random.between(2, 4), warp = random.between(5, 6);
    pool.insert(pool.end(), {{lane, lane}, {warp, square ? warp : random.between(3, 8)}});
  }
  while (pool.size() < (subject.sizes == Sizes::any ? 2 : 1)) {
    pool.push_back(any_shape(random, subject.sizes, square));
  }
  return pool;
}

std::optional<Shape> draw_shape(Random& random, const Subject& subject) {
  const std::optional<Operation> operation = routed_operation(subject.operation);
  const bool square = operation && Call{*operation, subject.dtype, 0, 0}.needs_square();
  const bool compiles =
      !on_cpu() && subject.route_kind == "own" && (operation || subject.operation == "matmul");
  if (!compiles) return any_shape(random, subject.sizes, square);
  const std::vector<Shape> pool = shape_pool(subject, square);
  if (pool.empty()) return std::nullopt;
  const Shape shape = random.among(pool);
  // A number is no matrix to spend a share of the search on.
  if (shape.m * shape.n == 1 && random.chance(0.95)) return pool.back();
  return similar_shape(random, shape);
}

/// Half of the vendor's calls take its default, and the others a routine by name.
std::optional<std::string> draw_route(Random& random, const Subject& subject, Shape shape,
                                      Index batch) {
  const std::optional<Operation> operation = routed_operation(subject.operation);
  if (!operation) return subject.route_kind;
  std::vector<std::string> names =
      allowed_routes(*operation, subject.dtype, shape.m, shape.n, batch);
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(subject.route_kind) ||
           exempt({{*operation, subject.dtype, shape.m, shape.n}, name, {}});
  });
  if (names.empty()) return std::nullopt;
  return random.chance(0.5) ? names[0] : random.among(names);
}

/// A draw that is no dense operation is run and judged at once.
void run_apart(const Draw& draw) {
  const std::optional<MatrixFunction> function = function_named(draw.operation);
  function ? run_function(draw, *function) : run_product(draw);
}

void show(std::string_view title, const std::vector<Matrix>& matrices, DType dtype) {
  for (std::size_t which = 0; which < matrices.size(); ++which) {
    const Matrix& a = matrices[which];
    std::cout << title << ' ' << which << ":\n" << std::setprecision(17);
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < a.cols(); ++j) {
        std::cout << ' ' << a(i, j).real();
        if (is_complex(dtype)) std::cout << std::showpos << a(i, j).imag() << std::noshowpos << 'j';
      }
      std::cout << '\n';
    }
  }
}

}  // namespace

Index Searcher::search(const Subject& subject, Random& random, double work) {
  std::vector<Trial> trials;
  Index matrices = 0;
  // Each call has a part of the work, which small matrices turn into a larger batch.
  for (double left = work; left > 0;) {
    const std::optional<Shape> shape = draw_shape(random, subject);
    if (!shape) break;
    const double each = work_of(*shape), most = 1 + work / 3 / each;
    const auto batch =
        Index(random.chance(0.5) ? random.log_uniform(1, most) : random.uniform(1, most));
    left -= 100 + each * double(batch);
    const std::optional<std::string> route = draw_route(random, subject, *shape, batch);
    if (!route) continue;
    const Draw draw{subject.operation, subject.dtype, *shape, *route, batch, random.bits() >> 24};
    matrices += batch;
    if (dense_operation(draw.operation)) {
      trials.push_back(trial_of(draw));
    } else {
      run_apart(draw);
    }
  }
  run(trials);
  for (const Trial& trial : trials) {
    for (std::size_t i = 0; i < trial.statuses.size(); ++i) {
      judge_member(trial, i, i % lapack_period == 0);
    }
  }
  return matrices;
}

void Searcher::repeat(const Draw& draw, std::optional<Index> member) {
  if (!dense_operation(draw.operation)) return run_apart(draw);
  Trial trial = trial_of(draw);
  run({&trial, 1});
  if (!member) return check({&trial, 1});
  const auto index = std::size_t(*member);
  if (!expect(index < trial.outputs.size(), "member ", *member, " has no result")) return;
  show("Input", trial.members[index].inputs, draw.dtype);
  show("Output", trial.outputs[index], draw.dtype);
  judge_member(trial, index, false);
}

void Searcher::judge_member(const Trial& trial, std::size_t index, bool with_lapack) {
  const Member& member = trial.members[index];
  const auto [fault, verdict] = assess(trial, index);
  const bool measured = !verdict.measures.empty();
  if (measured && (with_lapack || !verdict.lapack.empty())) {
    const Problem problem{trial.call.operation, trial.call.dtype, member.inputs,
                          trial.call.options};
    record_lapack(problem, verdict.lapack.empty()
                               ? measure(problem, lapack_answer(problem, trial.outputs[index]))
                               : verdict.lapack);
  }
  if (fault.empty()) return;

  const std::string family = member.label.substr(0, member.label.find(','));
  Failures& failures =
      failures_[text(name_of(trial.call.operation), ", ", trial.route, ", ", family)];
  const double ratio =
      measured && !verdict.ok() ? verdict.worst().error / verdict.worst().bound : HUGE_VAL;
  const std::string line = text(trial.note, '/', index, " (", describe(trial.call), ", ",
                                name_of(trial.layout), "; ", member.label, "): ", fault);
  if (failures.count++ == 0) failures.first = line;
  if (ratio > failures.worst_ratio)
    std::tie(failures.worst_ratio, failures.worst) = std::pair(ratio, line);
}

void Searcher::report_failures() const {
  for (const auto& [group, failures] : failures_) {
    fail(text(failures.count, " failed of ", group, "; the worst: ", failures.worst), group);
    if (failures.first != failures.worst) fail("and the first: " + failures.first, group);
  }
}

}  // namespace solvent::conformance
