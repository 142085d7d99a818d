#include "ops/steps.hpp"

#include <vector>

#include "core/route.hpp"
#include "kernels/scalar.hpp"

namespace solvent::ops {
namespace {

using core::better_transposed;
using kernels::OnFailure;
using kernels::TriangleSolve;

bool same_entries(const Matrices& a, const Matrices& b) {
  return a.data == b.data && (b.rows <= 1 || a.row_stride == b.row_stride) &&
         (b.cols <= 1 || a.col_stride == b.col_stride);
}

Band transposed(Band band) { return {-band.highest, -band.lowest}; }

TriangleSolve sweep_with(Transpose transpose, bool unit_diagonal = false) {
  return {true, transpose != Transpose::none, transpose == Transpose::adjoint, unit_diagonal};
}

}  // namespace

Steps::Steps(core::Call& call, const Problem& problem, const Method& method, const Route& route)
    : call_(call),
      utilities_(core::utilities_of(call)),
      route_(route),
      dtype_(problem.dtype()),
      batch_(problem.batch()),
      records_(static_cast<kernels::Record*>(
          call.scratch(static_cast<std::size_t>(batch_) * sizeof(kernels::Record)))),
      status_(problem.status) {
  run(kernels::Begin{method.normwise, method.degree});
}

Matrices Steps::scratch(DType dtype, std::int64_t rows, std::int64_t cols) {
  if (rows == 0 || cols == 0) return Matrices::packed(nullptr, dtype, batch_, rows, cols);
  return call_.scratch(dtype, batch_, rows, cols);
}

bool Steps::can_work_in(const Matrices& output) {
  // A size query without addresses must allow for the worst.
  return output.data != nullptr && output.is_packed() &&
         reinterpret_cast<std::uintptr_t>(output.data) % size_of(output.dtype) == 0;
}

Matrices Steps::work_for(const Matrices& output, const Matrices& source) {
  if (can_work_in(output) && (source.data != output.data || same_entries(source, output))) {
    return Matrices::packed(output.data, output.dtype, batch_, output.rows, output.cols);
  }
  return scratch(output.dtype, output.rows, output.cols);
}

void Steps::copy(const Matrices& from, const Matrices& to, Manner manner) {
  const bool turn = better_transposed(to);
  if (turn) {
    manner.band = transposed(manner.band);
    manner.scaled = transposed(manner.scaled);
  }
  const kernels::Transfer transfer{block_of(turn ? from.transposed() : from),
                                   block_of(turn ? to.transposed() : to), manner,
                                   same_entries(from, to)};
  utilities_.run(call_, {to.dtype, batch_, records_, transfer});
}

void Steps::load(Survey survey, const Matrices& input, const Matrices& work, Manner manner) {
  manner.survey = survey;
  copy(input, work, manner);
  loaded_.at(loaded_count_++) = {
      work,
      {.band = manner.band,
       .scaled = manner.scaled,
       .outside = Outside::leave,
       .rescale = {survey == Survey::scale_of_a ? 2 : 0, survey == Survey::scale_of_b ? 2 : 0},
       .on_failure = OnFailure::identity}};
}

void Steps::load_hermitian(Survey survey, Triangle triangle, const Matrices& input,
                           const Matrices& work) {
  load(survey, as_lower(triangle, input), work,
       {.band = lower_part, .conjugate = triangle == Triangle::upper, .real_diagonal = true});
}

void Steps::condition() {
  for (const auto& [work, manner] : std::span(loaded_.data(), loaded_count_)) {
    copy(work, work, manner);
  }
  loaded_count_ = 0;
}

void Steps::mask(const Matrices& work) {
  copy(work, work, {.outside = Outside::leave, .on_failure = OnFailure::identity});
}

void Steps::inspect(Survey survey, const Matrices& work, Manner manner) {
  Matrices nowhere = work;
  nowhere.data = nullptr;
  manner.survey = survey;
  copy(work, nowhere, manner);
}

void Steps::check_finite(const Matrices& work, Manner manner) {
  inspect(Survey::finite, work, manner);
}

void Steps::fail_overflow(const Matrices& work, Rescale rescale) {
  inspect(Survey::finite_unless_failed, work, {.rescale = rescale});
}

void Steps::judge(Expect expect, const Matrices& values, const Matrices& info) {
  utilities_.run(call_, {values.dtype, batch_, records_,
                         kernels::Judge{block_of(values), block_of(info), expect}});
}

void Steps::fill(const Matrices& work, Outside pattern) {
  copy(work, work, {.band = no_part, .outside = pattern});
}

void Steps::scale_columns(const Matrices& matrices, const Matrices& factors) {
  Matrices spread = factors.transposed().corner(matrices.rows, matrices.cols);
  spread.row_stride = 0;
  const bool turn = better_transposed(matrices);
  run(kernels::Multiply{block_of(turn ? matrices.transposed() : matrices),
                        block_of(turn ? spread.transposed() : spread)});
}

void Steps::store(const Matrices& work, const Matrices& output, Manner manner) {
  if (!output.present) return;
  manner.on_failure = OnFailure::not_a_number;
  if (manner.band.lowest == -Band::far && manner.band.highest == Band::far) {
    manner.outside = Outside::leave;  // There is none, and in place the step is then mostly idle.
  }
  copy(work, output, manner);
}

void Steps::store_solution(const Matrices& work, const Matrices& output, Manner manner) {
  if (route_.routines != nullptr && output.present) {
    fail_overflow(work.corner(output.rows, output.cols), manner.rescale);
  }
  store(work, output, manner);
}

void Steps::report() {
  if (status_.present || ranks_.present) run(kernels::Report{block_of(status_), block_of(ranks_)});
}

Routines& Steps::routines_for(Routine routine) const {
  if (route_.routines != nullptr) return *route_.routines;
  return core::routines_of(call_.stream(), routine, dtype_);
}

void Steps::solve_extreme(Routine routine, const Matrices& a, const Matrices& pivots,
                          const Matrices& x, TriangleSolve lower, TriangleSolve upper) {
  if (is_empty(x) || division(routine) == kernels::Division::sound) return;
  run(kernels::SolveExtreme{block_of(a), block_of(pivots), block_of(x), lower, upper,
                            division(routine)});
}

void Steps::getrs(Transpose transpose, const Matrices& lu, const Matrices& pivots,
                  const Matrices& x) {
  const bool plain = transpose == Transpose::none;
  solve_extreme(Routine::getrs, lu, pivots, x, sweep_with(transpose, plain),
                sweep_with(transpose, !plain));
  call(Routine::getrs, &Routines::getrs, transpose, lu, pivots, x);
}

void Steps::potrs(Triangle triangle, const Matrices& factor, const Matrices& x) {
  const TriangleSolve plain = sweep_with(Transpose::none), adjoint = sweep_with(Transpose::adjoint);
  const bool lower = triangle == Triangle::lower;
  solve_extreme(Routine::potrs, factor, {}, x, lower ? plain : adjoint, lower ? adjoint : plain);
  call(Routine::potrs, &Routines::potrs, triangle, factor, x);
}

void Steps::trsm(Triangle triangle, Transpose transpose, bool unit_diagonal, const Matrices& a,
                 const Matrices& x) {
  if (!unit_diagonal) {
    const TriangleSolve sweep = sweep_with(transpose);
    const bool lower = (triangle == Triangle::lower) != sweep.transposed;
    solve_extreme(Routine::trsm, a, {}, x, lower ? sweep : TriangleSolve{},
                  lower ? TriangleSolve{} : sweep);
  }
  call(Routine::trsm, &Routines::trsm, triangle, transpose, unit_diagonal, a, x);
}

void Steps::form_q(const Matrices& reflectors, const Matrices& tau, const Matrices& q) {
  const core::Call::Scope scope(call_);
  route_.routines->form_q(call_, reflectors, tau, q);
}

void Steps::triangularize(const Matrices& a, const Matrices& b, const Matrices& r,
                          const Matrices& y) {
  route_.routines->triangularize(call_, a, b, r, y, records_);
}

bool Steps::has_fused(const Problem& part) const {
  core::FusedOperations* fused = call_.stream().fused();
  if (!route_.is_own() || fused == nullptr) return false;
  return !(route_.replaces_fused && core::is_spectral(part.operation)) &&
         fused->serves(part.operation, part.dtype(), part.m(), part.n());
}

void Steps::run_fused(const Problem& problem) {
  if (!call_.is_query()) call_.stream().fused()->run(problem);
}

bool Steps::gesvd_takes_wide() const {
  return !is_fused() && routines_for(Routine::gesvd).gesvd_takes_wide();
}

void Steps::leave_scaling_to_gesvd(const Matrices& work) {
  if (call_.is_query() || !call_.stream().is_host() || route_.is_own() || is_empty(work) ||
      real_of(dtype_) != DType::float64 ||
      !routines_for(Routine::gesvd).gesvd_scales(work.rows, work.cols)) {
    return;
  }
  for (kernels::Record& record : std::span(records_, static_cast<std::size_t>(batch_))) {
    if (record.peak[0] < kernels::magnitude_bits(0x1p1000))
      record.peak[0] = kernels::magnitude_bits(1.0);
  }
}

bool Steps::may_read_before(Routine routine) const {
  return call_.stream().is_host() || !routines_for(routine).capturable(routine, call_.variant());
}

Matrices Steps::ranks() const {
  constexpr std::int64_t stride = sizeof(kernels::Record) / sizeof(int);
  return {
      records_ != nullptr ? &records_->rank : nullptr, DType::int32, true, batch_, 1, 1, stride};
}

void Steps::settle_rank(std::int64_t rank) {
  call_.settle({rank > 0 ? ranks() : Matrices{}, static_cast<int>(rank)});
}

bool Steps::all_have_rank(std::int64_t rank) {
  if (call_.is_query()) return false;
  std::vector<kernels::Record> records(static_cast<std::size_t>(batch_));
  call_.stream().copy(records.data(), records_, records.size() * sizeof(kernels::Record),
                      core::Direction::device_to_host);
  return std::ranges::all_of(records, [&](const kernels::Record& record) {
    return record.rank == rank || record.fault != 0;
  });
}

}  // namespace solvent::ops
