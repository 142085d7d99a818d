#include "call.hpp"

#include "solvent/linalg.hpp"

namespace solvent::bench {
namespace {

using enum Operation;

struct OutputShape {
  std::int64_t rows, columns;
  enum Kind { matrix, spectrum, permutation } kind = matrix;
};

std::vector<OutputShape> output_shapes(const Case& problem) {
  const std::int64_t m = problem.m, n = problem.n, k = problem.k();
  const OutputShape values{k, 1, OutputShape::spectrum};
  switch (problem.operation) {
    case solve:
    case lstsq:
      return {{n, problem.nrhs}};
    case qr:
      return {{m, k}, {k, n}};
    case qr_pivoted:
      return {{m, k}, {k, n}, {n, 1, OutputShape::permutation}};
    case eigh:
      return {values, {n, n}};
    case svd:
      return {{m, k}, values, {k, n}};
    case eigvalsh:
    case svdvals:
      return {values};
    default:
      return {{n, n}};
  }
}

DType dtype_for(const OutputShape& output, const Case& problem) {
  if (output.kind == OutputShape::permutation) return DType::int32;
  return output.kind == OutputShape::spectrum ? real_of(problem.dtype) : problem.dtype;
}

double real_flops(Operation operation, double longer, double k, double nrhs) {
  const double cube = k * k * k;
  const double householder = 2 * longer * k * k - 2 * cube / 3;
  switch (operation) {
    case cholesky:
      return cube / 3;
    case solve:
      return 2 * cube / 3 + 2 * k * k * nrhs;
    case inv:
      return 2 * cube;
    case qr:
    case qr_pivoted:
      return 2 * householder;
    case lstsq:
      return householder + (4 * longer - k) * k * nrhs;
    case eigh:  // the reduction and one product for the vectors
      return householder + 2 * cube;
    case eigvalsh:
      return householder;
    case svd:
      return householder + 4 * cube / 3 + 2 * (longer + k) * k * k;
    default:
      return householder + 4 * cube / 3;
  }
}

}  // namespace

Call::Call(const Queue& queue, const Case& problem, const Inputs& inputs, Layout layout,
           std::string route)
    : queue_(queue),
      operation_(problem.operation),
      inputs_(inputs),
      route_(std::move(route)),
      status_(queue, DType::int32, {problem.batch}) {
  fill_bytes(status_, 0xff);
  options_.status = status_;
  options_.route = route_;
  for (const OutputShape& output : output_shapes(problem)) {
    const Extents shape{problem.batch, output.rows, output.columns};
    const Array& array = memory_.emplace_back(queue, dtype_for(output, problem), shape);
    fill_bytes(array, 0xff);
    const View matrices = packed_view(array.data(), array.dtype(), shape, layout);
    outputs_.emplace_back(matrices);
    arguments_.push_back(output.kind != OutputShape::matrix
                             ? View(array.data(), array.dtype(), {shape[0], shape[1]})
                             : matrices);
  }
}

std::string Call::warm_up() const {
  std::string taken;
  Options options = options_;
  options.route_taken = &taken;
  enqueue(0, options);
  queue_.wait();
  return taken;
}

void Call::enqueue(std::size_t turn, const Options& options) const {
  const ConstView& a = inputs_.a.at(turn);
  const std::vector<View>& out = arguments_;
  switch (operation_) {
    case cholesky:
      return solvent::cholesky(queue_, a, out[0], options);
    case solve:
      return solvent::solve(queue_, a, inputs_.b.at(turn), out[0], options);
    case inv:
      return solvent::inv(queue_, a, out[0], options);
    case qr:
      return solvent::qr(queue_, a, out[0], out[1], options);
    case qr_pivoted:
      return solvent::qr_pivoted(queue_, a, out[0], out[1], out[2], options);
    case lstsq:
      return solvent::lstsq(queue_, a, inputs_.b.at(turn), LstsqOutputs{.x = out[0]}, options);
    case eigh:
      return solvent::eigh(queue_, a, out[0], out[1], options);
    case eigvalsh:
      return solvent::eigvalsh(queue_, a, out[0], options);
    case svd:
      return solvent::svd(queue_, a, out[0], out[1], out[2], options);
    case svdvals:
      return solvent::svdvals(queue_, a, out[0], options);
    default:
      throw Error(ErrorCode::unsupported, "cannot time " + std::string(name_of(operation_)));
  }
}

std::size_t bytes_moved(const Case& problem) {
  const auto bytes = [&](std::int64_t elements, DType dtype) {
    return static_cast<std::size_t>(problem.batch * elements) * size_of(dtype);
  };
  std::size_t total = bytes(problem.m * (problem.n + problem.nrhs), problem.dtype);
  for (const OutputShape& output : output_shapes(problem)) {
    total += bytes(output.rows * output.columns, dtype_for(output, problem));
  }
  return total;
}

double flop_count(const Case& problem) {
  const double each = real_flops(problem.operation, double(std::max(problem.m, problem.n)),
                                 double(problem.k()), double(problem.nrhs));
  return each * double(problem.batch) * (is_complex(problem.dtype) ? 4 : 1);
}

}  // namespace solvent::bench
