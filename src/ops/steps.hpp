#pragma once

#include <array>
#include <type_traits>

#include "core/staging.hpp"
#include "core/task.hpp"
#include "ops/methods.hpp"
#include "ops/route_choice.hpp"

namespace solvent::ops {

using core::block_of;
using core::Matrices;
using core::Problem;
using core::Routine;
using core::Routines;
using core::set_of;
using kernels::Band;
using kernels::Manner;
using kernels::Outside;
using kernels::Rescale;
using kernels::Survey;
using Expect = kernels::Judge::Expect;

inline constexpr Band lower_part{0, Band::far}, below_diagonal{1, Band::far};
inline constexpr Band upper_part{-Band::far, 0}, above_diagonal{-Band::far, -1};
inline constexpr Band no_part{Band::far, -Band::far};

/// What undoes the scaling in a result that grows as A, its square root, its inverse, B, A^-1 B.
inline constexpr Rescale like_a{-2, 0}, like_root_of_a{-1, 0}, like_inverse{2, 0}, like_b{0, -2},
    like_solution{2, -2};

inline bool is_empty(const Matrices& x) { return x.rows == 0 || x.cols == 0; }

inline Matrices diagonal_of(Matrices x) {
  x.row_stride += x.col_stride;
  return x.corner(std::min(x.rows, x.cols), 1);
}

/// `x`, turned so that `triangle` is its lower one.
inline Matrices as_lower(Triangle triangle, const Matrices& x) {
  return triangle == Triangle::lower ? x : x.transposed();
}

/// What a Method is written in: the steps on one chunk of a batch. A method loads its inputs
/// into packed work matrices, conditions them, calls routines, and stores the results. All that
/// is learnt on the way stays on the device, in a kernels::Record for each matrix.
class Steps {
 public:
  Steps(core::Call& call, const Problem& problem, const Method& method, const Route& route);

  Matrices scratch(DType dtype, std::int64_t rows, std::int64_t cols);
  Matrices scratch(std::int64_t rows, std::int64_t cols) { return scratch(dtype_, rows, cols); }
  /// Whether routines can work in `output`'s own memory.
  static bool can_work_in(const Matrices& output);
  /// Packed matrices in `output`'s shape: its own memory if possible, else scratch memory.
  /// `source` is what will be loaded there; every other input must have been loaded.
  Matrices work_for(const Matrices& output, const Matrices& source = {});

  /// Copies an input, and notes its faults and scale.
  void load(Survey survey, const Matrices& input, const Matrices& work, Manner manner = {});
  /// Loads the lower triangle of the Hermitian matrix that has `triangle` of `input`.
  void load_hermitian(Survey survey, Triangle triangle, const Matrices& input,
                      const Matrices& work);
  /// Brings what was loaded into range, and replaces failed matrices with the identity.
  void condition();
  /// Only the latter.
  void mask(const Matrices& work);
  /// Fails the matrices that are not finite, or will not be once stored in this manner.
  void check_finite(const Matrices& work, Manner manner = {});
  /// The same for a result, whose matrices keep their status if they have failed already.
  void fail_overflow(const Matrices& work, Rescale rescale);
  /// Fails the matrices whose `info` is not zero or whose `values` are not as expected.
  void judge(Expect expect, const Matrices& values, const Matrices& info = {});
  void copy(const Matrices& from, const Matrices& to, Manner manner = {});
  void fill(const Matrices& work, Outside pattern);
  /// Multiplies column j of each matrix by entry j of its vector.
  void scale_columns(const Matrices& matrices, const Matrices& factors);
  /// Copies a result to its output, if that is present, with NaN for failed matrices.
  void store(const Matrices& work, const Matrices& output, Manner manner = {});
  /// The same. Our own route first fails a solution that overflows, as its fused kernels do.
  void store_solution(const Matrices& work, const Matrices& output, Manner manner);
  /// Has report write the ranks too.
  void store_ranks(const Matrices& output) { ranks_ = output; }
  void report();

  template <class Task>
  void run(const Task& task) {
    utilities_.run(call_, {dtype_, batch_, records_, task});
  }

  /// Calls a member of Routines, unless one of the operands is empty.
  template <class Member, class... Parameters>
  auto call(Routine routine, Member member, const Parameters&... parameters) {
    using Result = std::invoke_result_t<Member, Routines&, core::Call&, const Parameters&...>;
    if ((lacks_entries(parameters) || ...)) return Result();
    const core::Call::Scope scope(call_);
    return (routines_for(routine).*member)(call_, parameters...);
  }

  kernels::Division division(Routine routine) const {
    return routines_for(routine).division(routine);
  }
  /// These three call the routines, after solving the systems whose pivots are extreme for those.
  /// They may change the matrices and the pivots.
  void getrs(Transpose transpose, const Matrices& lu, const Matrices& pivots, const Matrices& x);
  void potrs(Triangle triangle, const Matrices& factor, const Matrices& x);
  void trsm(Triangle triangle, Transpose transpose, bool unit_diagonal, const Matrices& a,
            const Matrices& x);

  core::Call& context() const { return call_; }
  const Route& route() const { return route_; }
  /// In the device's memory.
  const kernels::Record* records() const { return records_; }
  /// Null unless they are the route's.
  core::OwnRoutines* own_routines() const { return route_.routines; }
  /// These two are those of OwnRoutines, for matrices that are not empty.
  void triangularize(const Matrices& a, const Matrices& b, const Matrices& r, const Matrices& y);
  void form_q(const Matrices& reflectors, const Matrices& tau, const Matrices& q);

  /// Whether the route builds on a fused operation.
  bool is_fused() const { return route_.fused != nullptr; }
  /// Whether the route is ours, and the device can run this part of the work as a fused operation.
  bool has_fused(const Problem& part) const;
  void run_fused(const Problem& problem);

  bool gesvd_takes_wide() const;
  /// Between load and condition. LAPACK's SVD drops couplings of up to 50 eps, and at another scale
  /// it drops other ones. So it gets `work` as the caller gave it, unless a norm might overflow.
  void leave_scaling_to_gesvd(const Matrices& work);

  /// Whether reading on the host costs nothing that `routine` would not: it waits anyway.
  bool may_read_before(Routine routine) const;
  /// Waits for the ranks. False in a size query.
  bool all_have_rank(std::int64_t rank);
  /// The ranks that are noted, as an operand.
  Matrices ranks() const;
  /// From now on routines may pass over the matrices of this rank; with 0, over none.
  void settle_rank(std::int64_t rank);

 private:
  struct Loaded {
    Matrices work;
    Manner manner;
  };

  /// Surveys what would be stored in this manner, and stores nothing.
  void inspect(Survey survey, const Matrices& work, Manner manner);

  template <class Parameter>
  static bool lacks_entries(const Parameter& parameter) {
    if constexpr (std::is_same_v<Parameter, Matrices>) {
      return parameter.present && is_empty(parameter);
    }
    return false;
  }

  Routines& routines_for(Routine routine) const;
  void solve_extreme(Routine routine, const Matrices& a, const Matrices& pivots, const Matrices& x,
                     kernels::TriangleSolve lower, kernels::TriangleSolve upper);

  core::Call& call_;
  core::Utilities& utilities_;
  const Route& route_;
  DType dtype_;
  std::int64_t batch_;
  kernels::Record* records_;
  Matrices status_, ranks_;
  std::array<Loaded, 3> loaded_;
  std::size_t loaded_count_ = 0;
};

}  // namespace solvent::ops
