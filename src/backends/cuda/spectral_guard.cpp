#include "backends/cuda/spectral_guard.hpp"

#include <cmath>
#include <cstdio>

#include "backends/cuda/session.hpp"
#include "core/combine.hpp"
#include "core/fail.hpp"
#include "core/route.hpp"
#include "core/staging.hpp"

namespace solvent::cuda {
namespace {

/// `leniency` is for the shapes beyond our kernels, where a redo is slow.
double tolerance(const Matrices& a, double leniency) {
  const bool beyond = a.rows > 1024 && a.cols > 512;
  return std::max(18.0, std::sqrt(static_cast<double>(a.cols)) * (beyond ? leniency : 1));
}

/// Returns whether `v` received V^H.
bool decompose_with(core::Routines& routines, Call& call, const Decompositions& p) {
  if (!p.hermitian) return routines.gesvd(call, p.a, p.s, p.u, p.v, p.info);
  routines.syevd(call, p.u.present, p.a, p.s, p.info);
  return false;
}

/// Gives `solve` room for V. It returns whether it left V^H there.
template <class Solve>
void deliver_v(Call& call, const Decompositions& p, const Solve& solve) {
  const Call::Scope scope(call);
  Decompositions apart = p;
  const bool moves = p.v.present && !p.hermitian;
  if (moves) apart.v = call.scratch(p.v.dtype, p.v.batch, p.v.rows, p.v.cols);
  const bool turns = solve(apart) != p.v_is_adjoint;
  if (!moves) return;
  core::combine(call,
                {.from = turns ? apart.v.transposed() : apart.v, .to = p.v, .conjugate = turns});
}

Operation operation_of(const Decompositions& p) {
  if (p.hermitian) return p.u.present ? Operation::eigh : Operation::eigvalsh;
  return p.u.present ? Operation::svd : Operation::svdvals;
}

bool own_kernels_serve(Call& call, const Decompositions& p) {
  const core::OwnRoutines* own = call.stream().own_routines();
  return own != nullptr && own->serves(operation_of(p), p.a.dtype, p.a.rows, p.a.cols);
}

bool by_own_kernels(Call& call, const Decompositions& p) {
  // As on the route own:blocked, whose kernels serve many sizes for one compilation.
  core::FusedOperations& fused = *call.stream().fused();
  core::Problem problem{operation_of(p), {p.a}, {p.s}, p.info};
  if (!core::suits_blocked_route(problem.operation, p.a.rows, p.a.cols) &&
      fused.serves(problem.operation, p.a.dtype, p.a.rows, p.a.cols)) {
    if (p.u.present && p.hermitian) {
      problem.inputs = {copy_of(call, p.a)};
      problem.outputs = {p.s, p.u};
    } else if (p.u.present) {
      problem.outputs = {p.u, p.s, p.v};
    }
    if (!call.is_query()) fused.run(problem);
    return true;
  }
  // What the call has settled is counted from the start of its batch, not from this matrix.
  const Call::Settled settled = call.settled();
  call.settle({});
  const bool adjoint = decompose_with(*call.stream().own_routines(), call, p);
  call.settle(settled);
  return adjoint;
}

bool by_host(Call& call, const Decompositions& p) {
  try {
    return decompose_with(core::staged_routines(), call, p);
  } catch (const Error& error) {
    // There is no LAPACK, or its integers are too narrow.
    if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::unsupported) throw;
    const int failed = 1;
    call.stream().copy(p.info.data, &failed, sizeof failed, core::Direction::host_to_device);
    return false;
  }
}

/// An error status of the vendor's may come of one matrix's numbers, or of a size that only this
/// routine cannot take.
bool is_plausible(Call& call, const Attempt& attempt, const Decompositions& run) {
  try {
    return attempt(call, run);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::device_failure) throw;
    if (logging()) fmt::print(stderr, "solvent:   {}\n", error.what());
    // This throws again if the device itself has failed.
    if (!call.is_query()) call.stream().wait();
    return false;
  }
}

/// `original` is the input, which the attempt destroys in `run`. Empty in a size query.
std::vector<double> errors_of(Call& call, const Attempt& attempt, bool always_vectors,
                              Decompositions run, const Matrices& original) {
  const Call::Scope scope(call);
  const Matrices a = run.a;
  const bool for_values = !run.u.present;
  if (for_values && always_vectors) {
    run.u = run.hermitian ? a : call.scratch(a.dtype, a.batch, a.rows, a.cols);
    run.v = run.hermitian ? a : call.scratch(a.dtype, a.batch, a.cols, a.cols);
  }
  if (!is_plausible(call, attempt, run))
    return std::vector(static_cast<std::size_t>(a.batch), HUGE_VAL);
  run.a = original;
  return measure_errors(call, run, for_values);
}

bool second_succeeds(Call& call, const Attempt& second, const Decompositions& one,
                     const Matrices& original) {
  try {
    const std::vector<double> errors = errors_of(call, second, false, one, original);
    const double accepted = one.hermitian ? usual_tolerance(one.a) : gesvd_tolerance(one.a);
    return !call.is_query() && errors[0] <= accepted;
  } catch (const Error& error) {
    // The host needs no room on the device, and has other limits.
    if (error.code() != ErrorCode::out_of_memory && error.code() != ErrorCode::unsupported) throw;
    return false;
  }
}

/// Returns what did it. A size query goes the longest way.
const char* redo(Call& call, const Guarded& plan, const Decompositions& one,
                 const Matrices& original) {
  const auto restore = [&] { core::combine(call, {.from = original, .to = one.a}); };
  restore();
  if (own_kernels_serve(call, one)) {
    deliver_v(call, one, [&](const Decompositions& p) { return by_own_kernels(call, p); });
    return "our kernels";
  }
  if (plan.second) {
    if (second_succeeds(call, plan.second, one, original)) return "a second routine";
    restore();
  }
  deliver_v(call, one, [&](const Decompositions& p) { return by_host(call, p); });
  return "the host";
}

}  // namespace

void guard(Call& call, const Guarded& plan, const Decompositions& all) {
  // A library that cannot start is an error of the call, and no reason to redo each matrix.
  Solver(call, "Create").handle();
  in_scoped_runs(call, all.a.batch, plan.run_limit, [&](std::int64_t first, int count) {
    const Decompositions run = all.slice(first, count);
    const Matrices original = copy_of(call, run.a);
    const auto errors = errors_of(call, plan.first, plan.always_vectors, run, original);
    const auto redo_one = [&](int i) {
      return redo(call, plan, run.slice(i, 1), original.slice(i, 1));
    };
    if (call.is_query()) return void(redo_one(0));
    for (int i = 0; i < count; ++i) {
      const double error = errors[static_cast<std::size_t>(i)];
      if (error <= plan.tolerance) continue;
      const char* means = redo_one(i);
      if (!logging()) continue;
      fmt::print(stderr, "solvent:   an error of {:.0f} eps is over {:.0f}: redone by {}\n", error,
                 plan.tolerance, means);
    }
  });
}

double usual_tolerance(const Matrices& a) { return tolerance(a, 1.5); }
double gesvd_tolerance(const Matrices& a) { return tolerance(a, 3); }

bool attempt_in_double(Call& call, const Attempt& attempt, const Decompositions& run) {
  const Call::Scope scope(call);
  Decompositions wide = run;
  wide.a = in_double(call, run.a);
  wide.s = double_scratch(call, run.s);
  if (run.u.present) {
    wide.u = run.hermitian ? wide.a : double_scratch(call, run.u);
    wide.v = run.hermitian ? wide.a : double_scratch(call, run.v);
  }
  if (!attempt(call, wide)) return false;
  convert(call, wide.s, run.s);
  if (run.u.present) convert(call, wide.u, run.u);
  if (run.u.present && !run.hermitian) convert(call, wide.v, run.v);
  return true;
}

Attempt retry_in_double(Call& call, const Decompositions& all, const Attempt& attempt) {
  const DType wide = is_complex(all.a.dtype) ? DType::complex128 : DType::float64;
  const core::Routine routine = all.hermitian ? core::Routine::syevd : core::Routine::gesvd;
  if (all.a.dtype == wide || !has_routine(platform_of(call), routine, wide)) return {};
  return [attempt](Call& c, const Decompositions& p) { return attempt_in_double(c, attempt, p); };
}

bool attempt_leaving(bool adjoint, Call& call, const Attempt& attempt, const Decompositions& run) {
  bool plausible = false;
  deliver_v(call, run, [&](const Decompositions& p) {
    plausible = attempt(call, p);
    return adjoint;
  });
  return plausible;
}

}  // namespace solvent::cuda
