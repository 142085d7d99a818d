#include "call.hpp"

namespace solvent::conformance {

using Op = Operation;

bool Call::has_right_side() const {
  return is(Op::cholesky_solve, Op::lu_solve, Op::solve, Op::solve_triangular, Op::apply_q,
            Op::lstsq);
}

bool Call::needs_square() const {
  return reads_one_triangle() || is(Op::lu_solve, Op::solve, Op::inv, Op::det, Op::slogdet);
}

bool Call::reads_one_triangle() const {
  return is(Op::cholesky, Op::cholesky_solve, Op::solve_triangular, Op::eigh, Op::eigvalsh);
}

Extents Operand::shape(Extents batch) const {
  if (dimensions > 0) batch.push_back(rows);
  if (dimensions > 1) batch.push_back(cols);
  return batch;
}

std::vector<Operand> inputs_of(const Call& call) {
  std::vector<Operand> inputs{{call.dtype, 2, call.m, call.n}};
  if (call.is(Op::lu_solve)) inputs.push_back({DType::int32, 1, call.k()});
  if (call.is(Op::form_q, Op::apply_q)) inputs.push_back({call.dtype, 1, call.k()});
  if (call.is(Op::apply_q) && call.options.side == Side::right) {
    inputs.push_back({call.dtype, 2, call.right_sides, call.m});
  } else if (call.has_right_side()) {
    inputs.push_back({call.dtype, 2, call.m, call.right_sides});
  }
  return inputs;
}

std::vector<Operand> outputs_of(const Call& call) {
  const Index m = call.m, n = call.n, k = call.k();
  const bool full = call.options.full_matrices;
  const auto matrix = [&](Index rows, Index cols) { return Operand{call.dtype, 2, rows, cols}; };
  const DType real = real_of(call.dtype);
  const Operand spectrum{real, 1, k}, rank{DType::int32, 0};
  switch (call.operation) {
    case Op::cholesky:
    case Op::inv:
    case Op::pinv:
      return {matrix(n, m)};
    case Op::lu_factor:
      return {matrix(m, n), {DType::int32, 1, k}};
    case Op::cholesky_solve:
    case Op::lu_solve:
    case Op::solve:
    case Op::solve_triangular:
    case Op::apply_q:
      return {inputs_of(call).back()};
    case Op::det:
      return {{call.dtype, 0}};
    case Op::slogdet:
      return {{call.dtype, 0}, {real, 0}};
    case Op::qr:
      return {matrix(m, full ? m : k), matrix(full ? m : k, n)};
    case Op::qr_pivoted:
      return {matrix(m, full ? m : k), matrix(full ? m : k, n), {DType::int32, 1, n}};
    case Op::qr_r:
      return {matrix(k, n)};
    case Op::qr_reflectors:
      return {matrix(m, n), {call.dtype, 1, k}};
    case Op::form_q:
      return {matrix(m, call.unusual_outputs ? (k + m) / 2 : full ? m : k)};
    case Op::lstsq: {
      std::vector<Operand> outputs{matrix(n, call.right_sides), {real, 1, call.right_sides}, rank};
      if (call.options.singular_values) outputs.push_back(spectrum);
      return call.unusual_outputs ? std::vector{outputs[0]} : outputs;
    }
    case Op::matrix_rank:
      return {rank};
    case Op::eigh:
      return {spectrum, matrix(n, n)};
    case Op::svd:
      return {matrix(m, full ? m : k), spectrum, matrix(full ? n : k, n)};
    case Op::eigvalsh:
    case Op::svdvals:
      return {spectrum};
  }
  throw std::logic_error("no such operation");
}

std::vector<Call> modes_of(const Call& call, std::span<const Index> right_sides) {
  std::vector<Call> modes{call};
  // Adds a changed copy of each of the first `count` modes.
  const auto vary = [&](bool applies, auto change, std::size_t count = 0) {
    const std::size_t end = !applies ? 0 : count > 0 ? count : modes.size();
    for (std::size_t i = 0; i < end; ++i) change(modes.emplace_back(Call(modes[i])));
  };
  vary(call.reads_one_triangle(), [](Call& c) { c.options.triangle = Triangle::upper; });
  vary(call.is(Op::apply_q), [](Call& c) { c.options.side = Side::right; });
  const std::size_t plain = modes.size();
  for (const Transpose how : {Transpose::adjoint, Transpose::transpose}) {
    vary(
        call.is(Op::lu_solve, Op::solve_triangular, Op::apply_q),
        [&](Call& c) { c.options.transpose = how; }, plain);
  }
  vary(call.is(Op::solve_triangular), [](Call& c) { c.options.unit_diagonal = true; });
  vary(call.is(Op::qr, Op::qr_pivoted, Op::form_q, Op::svd) && call.m != call.n,
       [](Call& c) { c.options.full_matrices = true; });
  vary(call.is(Op::lstsq), [](Call& c) { c.options.singular_values = true; });
  vary(
      call.is(Op::lstsq) || (call.is(Op::form_q) && call.m > call.n + 1),
      [](Call& c) { c.unusual_outputs = true; }, 1);
  const bool cuts = call.is(Op::lstsq, Op::pinv, Op::matrix_rank);
  vary(
      cuts, [](Call& c) { c.options.rcond = 0.3; }, 1);
  vary(
      cuts, [](Call& c) { c.options.atol = 0.7; }, 1);
  if (!call.has_right_side()) return modes;

  const std::size_t each = std::min<std::size_t>(right_sides.size(), 2);
  std::vector<Call> paired;
  for (std::size_t i = 0; i < std::max(each * modes.size(), right_sides.size()); ++i) {
    paired.push_back(modes[i / each % modes.size()]);
    paired.back().right_sides = right_sides[i % right_sides.size()];
  }
  return paired;
}

std::string describe(const Call& call) {
  const Options& options = call.options;
  std::string words =
      text(name_of(call.operation), ' ', name_of(call.dtype), ' ', call.m, 'x', call.n);
  if (call.has_right_side()) words += text(" nrhs=", call.right_sides);
  if (options.triangle == Triangle::upper) words += " upper";
  if (options.transpose == Transpose::transpose) words += " transpose";
  if (options.transpose == Transpose::adjoint) words += " adjoint";
  if (options.side == Side::right) words += " right";
  if (options.unit_diagonal) words += " unit_diagonal";
  if (options.full_matrices) words += " full_matrices";
  if (options.singular_values) words += " singular_values";
  if (options.rcond) words += text(" rcond=", *options.rcond);
  if (options.atol > 0) words += text(" atol=", options.atol);
  if (call.unusual_outputs) words += call.is(Op::lstsq) ? " x alone" : " k<c<m";
  return words;
}

void enqueue(const Queue& queue, Operation operation, std::span<const View> in,
             std::span<const View> out, const Options& options) {
  const auto optional = [&](std::size_t i) { return i < out.size() ? out[i] : View(); };
  const View &a = in[0], &first = out[0];
  switch (operation) {
    case Op::cholesky:
      return cholesky(queue, a, first, options);
    case Op::cholesky_solve:
      return cholesky_solve(queue, a, in[1], first, options);
    case Op::lu_factor:
      return lu_factor(queue, a, first, out[1], options);
    case Op::lu_solve:
      return lu_solve(queue, a, in[1], in[2], first, options);
    case Op::solve:
      return solve(queue, a, in[1], first, options);
    case Op::solve_triangular:
      return solve_triangular(queue, a, in[1], first, options);
    case Op::inv:
      return inv(queue, a, first, options);
    case Op::det:
      return det(queue, a, first, options);
    case Op::slogdet:
      return slogdet(queue, a, first, out[1], options);
    case Op::qr:
      return qr(queue, a, first, out[1], options);
    case Op::qr_pivoted:
      return qr_pivoted(queue, a, first, out[1], out[2], options);
    case Op::qr_r:
      return qr_r(queue, a, first, options);
    case Op::qr_reflectors:
      return qr_reflectors(queue, a, first, out[1], options);
    case Op::form_q:
      return form_q(queue, a, in[1], first, options);
    case Op::apply_q:
      return apply_q(queue, a, in[1], in[2], first, options);
    case Op::lstsq:
      return lstsq(queue, a, in[1], {first, optional(1), optional(2), optional(3)}, options);
    case Op::pinv:
      return pinv(queue, a, first, options);
    case Op::matrix_rank:
      return matrix_rank(queue, a, first, options);
    case Op::eigh:
      return eigh(queue, a, first, out[1], options);
    case Op::eigvalsh:
      return eigvalsh(queue, a, first, options);
    case Op::svd:
      return svd(queue, a, first, out[1], out[2], options);
    case Op::svdvals:
      return svdvals(queue, a, first, options);
  }
}

std::vector<Array> call_allocating(const Queue& queue, Operation operation,
                                   std::span<const View> in, const Options& options) {
  const auto pair = [](const auto& result) {
    const auto& [first, second] = result;
    return std::vector{first, second};
  };
  const View& a = in[0];
  switch (operation) {
    case Op::cholesky:
      return {cholesky(queue, a, options)};
    case Op::cholesky_solve:
      return {cholesky_solve(queue, a, in[1], options)};
    case Op::lu_factor:
      return pair(lu_factor(queue, a, options));
    case Op::lu_solve:
      return {lu_solve(queue, a, in[1], in[2], options)};
    case Op::solve:
      return {solve(queue, a, in[1], options)};
    case Op::solve_triangular:
      return {solve_triangular(queue, a, in[1], options)};
    case Op::inv:
      return {inv(queue, a, options)};
    case Op::det:
      return {det(queue, a, options)};
    case Op::slogdet:
      return pair(slogdet(queue, a, options));
    case Op::qr:
      return pair(qr(queue, a, options));
    case Op::qr_pivoted: {
      const PivotedQrResult result = qr_pivoted(queue, a, options);
      return {result.q, result.r, result.permutation};
    }
    case Op::qr_r:
      return {qr_r(queue, a, options)};
    case Op::qr_reflectors:
      return pair(qr_reflectors(queue, a, options));
    case Op::form_q:
      return {form_q(queue, a, in[1], options)};
    case Op::apply_q:
      return {apply_q(queue, a, in[1], in[2], options)};
    case Op::lstsq: {
      const LstsqResult result = lstsq(queue, a, in[1], options);
      std::vector outputs{result.x, result.residuals, result.rank};
      if (result.singular_values) outputs.push_back(*result.singular_values);
      return outputs;
    }
    case Op::pinv:
      return {pinv(queue, a, options)};
    case Op::matrix_rank:
      return {matrix_rank(queue, a, options)};
    case Op::eigh:
      return pair(eigh(queue, a, options));
    case Op::eigvalsh:
      return {eigvalsh(queue, a, options)};
    case Op::svd: {
      const SvdResult result = svd(queue, a, options);
      return {result.u, result.s, result.vh};
    }
    case Op::svdvals:
      return {svdvals(queue, a, options)};
  }
  throw std::logic_error("no such operation");
}

}  // namespace solvent::conformance
