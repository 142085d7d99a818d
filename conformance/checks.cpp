#include "checks.hpp"

#include <cmath>
#include <cstring>
#include <set>

#include "contract/cutoff.hpp"
#include "contract/reference.hpp"
#include "report.hpp"
#include "structure.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

/// A vendor's routine that misses the bound on a card, and so serves only when asked for by name.
struct Exemption {
  std::string_view route;
  Operation operation;
};
const std::vector<Exemption> exemptions{{"vendor:syevj", Op::eigh},
                                        {"vendor:syevj", Op::eigvalsh},
                                        {"vendor:syevjBatched", Op::eigh},
                                        {"vendor:syevjBatched", Op::eigvalsh}};
/// What an exempt route's errors must still stay under.
constexpr double sane_error = 0.01;

std::string_view bytes_of(const Matrix& a) {
  return {reinterpret_cast<const char*>(a.values().data()), a.values().size_bytes()};
}

/// Tells answers apart, so that one given in many layouts is judged once.
std::size_t fingerprint(const Trial& trial, std::size_t index) {
  const std::hash<std::string_view> hash;
  std::size_t sum = hash(text(describe(trial.call), trial.route, trial.statuses[index]));
  for (const auto* matrices : {&trial.members[index].inputs, &trial.outputs[index]}) {
    for (const Matrix& matrix : *matrices) sum = sum * 31 + hash(bytes_of(matrix));
  }
  return sum;
}

/// With the largest entry of each row near 1.
Matrix with_level_rows(Matrix a) {
  for (Index i = 0; i < a.rows(); ++i) {
    double largest = 0;
    for (Index j = 0; j < a.cols(); ++j) largest = std::max(largest, std::abs(a(i, j)));
    for (Index j = 0; j < a.cols() && largest > 0; ++j) a(i, j) /= largest;
  }
  return a;
}

/// What a solve reads of its first input, without the L of an LU factorization.
Matrix pivoted_part(const Call& call, const Matrix& given) {
  if (call.is(Op::lu_solve)) return triangle_of(given, Triangle::upper);
  return call.reads_one_triangle()
             ? triangle_of(given, call.options.triangle, call.options.unit_diagonal)
             : given;
}

/// Whether rounding alone decides the size of a solution. Mere grading does not make it so.
bool singular_to_rounding(const Call& call, const Matrix& given) {
  if (call.is(Op::lstsq, Op::pinv)) return false;
  const Options& options = call.options;
  const Matrix read = pivoted_part(call, given);
  // Only a Cholesky factor's rows scale its product.
  const Matrix a =
      !call.is(Op::cholesky_solve)
          ? with_level_rows(transposed(with_level_rows(read)))
          : with_level_rows(options.triangle == Triangle::lower ? read : transposed(read));
  const WideReal ratio = singular_values(call.dtype, a).back() / norm(a);
  return !(std::pow(ratio, call.is(Op::cholesky_solve) ? 2 : 1) > 20 * epsilon_of(call.dtype));
}

/// Whether rounding decides if a solution fits the type's range, or its products with A's entries.
bool may_overflow(const Call& call, const Problem& problem, const Outputs& outputs) {
  WideReal size = norm(lapack_answer(problem, outputs)[0]);
  if (call.is(Op::lstsq, Op::pinv)) {
    // Rounding may keep a singular value that is just below the cutoff.
    const double rcond = rcond_of(call.operation, call.dtype, call.m, call.n, problem.options);
    Problem keeping = problem;
    keeping.options.rcond = std::max(rcond - 2 * epsilon_of(call.dtype), rcond / 2);
    size += norm(lapack_answer(keeping, outputs)[0]);
  }
  if (call.is(Op::solve, Op::lu_solve, Op::solve_triangular)) {
    size *= std::max<WideReal>(norm(pivoted_part(call, problem.inputs[0])), 1);
  }
  return !(size < (real_of(call.dtype) == DType::float32 ? 1e35L : 1e305L)) ||
         singular_to_rounding(call, problem.inputs[0]);
}

/// Whether a change of A within the contract's least bound makes this pivot fail.
bool pivot_may_fail(const Call& call, const Matrix& given, Index pivot) {
  const Matrix a = call.is(Op::cholesky) ? hermitian_from(given, call.options.triangle) : given;
  const WideReal least = call.is(Op::cholesky)
                             ? eigenvalues(call.dtype, corner(a, pivot, pivot)).front()
                             : singular_values(call.dtype, corner(a, call.m, pivot)).back();
  return least <= 20 * epsilon_of(call.dtype) * norm(a);
}

std::string status_fault(const Call& call, const Member& member, std::int32_t status) {
  // Whether A is looked at when there is nothing to solve for is left open.
  if (call.has_right_side() && call.right_sides == 0 && status == status::ok) return {};
  if (!member.status && status > 0 && status <= call.k() &&
      !pivot_may_fail(call, member.inputs[0], status)) {
    return text("status ", status, ", but that pivot is far from failing");
  }
  if (member.status ? status == *member.status : status >= 0 && status <= call.k()) return {};
  return text("status ", status, " (", describe_status(call.operation, status), "), not ",
              member.status ? text(*member.status) : "ok or a pivot");
}

std::string failed_output_fault(const Call& call, const Outputs& outputs) {
  const std::vector<Operand> operands = outputs_of(call);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const bool integer = operands[i].dtype == DType::int32;
    if (integer && call.is(Op::lu_factor)) continue;
    Index place = 0;
    for (const Scalar& value : outputs[i].values()) {
      const auto expected = double(call.is(Op::qr_pivoted) ? place++ : -1);
      if (integer ? value != expected : !std::isnan(value.real())) {
        return text("it failed, but output ", i, " holds ", value);
      }
    }
  }
  return {};
}

std::string accuracy_fault(const Trial& trial, const Verdict& verdict) {
  const double eps = epsilon_of(trial.call.dtype);
  std::string fault;
  for (const Measure& measure : verdict.measures) {
    if (measure.ok() || (exempt(trial) && measure.error < sane_error)) continue;
    fault +=
        text(measure.name, ' ', measure.error / eps, " eps, bound ", measure.bound / eps, " eps; ");
  }
  return fault.empty() ? fault : fault + verdict.note;
}

std::string describe(const Trial& trial, std::size_t index) {
  return text(describe(trial), ", member ", index, " (", trial.members[index].label, ")");
}

}  // namespace

bool exempt(const Trial& trial) {
  return !on_cpu() && std::ranges::any_of(exemptions, [&](const Exemption& exemption) {
    return trial.route == exemption.route && trial.call.is(exemption.operation);
  });
}

Assessment assess(const Trial& trial, std::size_t index) {
  const Call& call = trial.call;
  const Member& member = trial.members[index];
  const Outputs& outputs = trial.outputs[index];
  const std::int32_t status = trial.statuses[index];
  const Problem problem{call.operation, call.dtype, member.inputs, call.options};

  const bool solves = call.is(Op::solve, Op::inv, Op::cholesky_solve, Op::lu_solve,
                              Op::solve_triangular, Op::lstsq, Op::pinv);
  if (solves && (status == status::ok || status == status::not_finite) &&
      member.status.value_or(0) == 0 && !is_finite(outputs[0]) &&
      may_overflow(call, problem, outputs)) {
    return {status == status::ok ? "" : failed_output_fault(call, outputs)};
  }
  if (std::string fault = status_fault(call, member, status); !fault.empty()) return {fault};
  if (status < 0 || (status > 0 && !call.is(Op::lu_factor)))
    return {failed_output_fault(call, outputs)};
  // It was spoilt, but had nothing to solve for.
  if (member.status.value_or(0) < 0) return {};
  const Verdict verdict = judge(problem, outputs);
  record(problem, trial.route.empty() ? "default" : trial.route, verdict);
  return {accuracy_fault(trial, verdict) + structural_fault(call, member, outputs, status),
          verdict};
}

void check(std::span<const Trial> trials) {
  std::set<std::size_t> seen;
  for (const Trial& trial : trials) {
    for (std::size_t i = 0; i < trial.statuses.size(); ++i) {
      if (!seen.insert(fingerprint(trial, i)).second) continue;
      const std::string fault = assess(trial, i).fault;
      if (!fault.empty()) fail(text(describe(trial, i), ": ", fault));
    }
  }
}

std::vector<Trial> run_and_check(std::vector<Trial> trials) {
  run(trials);
  check(trials);
  std::erase_if(trials, [](const Trial& trial) { return trial.outputs.empty(); });
  return trials;
}

bool same_bits(const Matrix& x, const Matrix& y) { return bytes_of(x) == bytes_of(y); }

void expect_near(const Trial& trial, std::size_t member, std::size_t output, const Matrix& expected,
                 double tolerance_in_eps) {
  const Matrix& given = trial.outputs[member][output];
  for (Index i = 0; i < expected.rows(); ++i) {
    for (Index j = 0; j < expected.cols(); ++j) {
      expect(
          std::abs(given(i, j) - expected(i, j)) <= tolerance_in_eps * epsilon_of(trial.call.dtype),
          describe(trial), ", member ", member, ": output ", output, " has ", given(i, j), " at (",
          i, ", ", j, "), not ", expected(i, j));
    }
  }
}

void expect_same_bits(const Trial& first, const Trial& second, std::string_view when) {
  for (std::size_t i = 0; i < std::min(first.outputs.size(), second.outputs.size()); ++i) {
    if (!std::ranges::equal(first.members[i].inputs, second.members[i].inputs, same_bits)) continue;
    const bool same_status = !second.with_status || first.statuses[i] == second.statuses[i];
    if (!same_status || !std::ranges::equal(first.outputs[i], second.outputs[i], same_bits)) {
      fail(text(describe(second, i), ": other bits ", when));
    }
  }
}

}  // namespace solvent::conformance
