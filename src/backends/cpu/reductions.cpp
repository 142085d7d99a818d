#include "backends/cpu/reductions.hpp"

#include "backends/cpu/householder.hpp"
#include "backends/cpu/workers.hpp"

namespace solvent::cpu {
namespace {

using core::Matrices;
using std::int64_t;

/// Beyond this, LAPACK does so much in each call that the lock does not matter.
constexpr int64_t largest_extent = 768;

template <class T>
Columns<T> member(const Matrices& matrices, int64_t i) {
  return {static_cast<T*>(matrices.at(i)), matrices.rows, matrices.cols, matrices.rows};
}

/// A real type has no workspace of reals, and uses what is left of the other from `end` on.
template <class T>
RealOf<T>* reals_after(T* end, const Reductions::Workspaces& work) {
  return static_cast<RealOf<T>*>(is_real<T> ? end : work.reals);
}

/// Where LAPACK may write real vectors for the first `order` rows and columns of `matrix`: in it if
/// it is real, else in room taken from `rest`.
template <class T>
Columns<RealOf<T>> real_stand_in(const Columns<T>& matrix, int64_t order, RealOf<T>*& rest) {
  if constexpr (is_real<T>) {
    return matrix;
  } else {
    return {std::exchange(rest, rest + order * order), order, order, order};
  }
}

template <class T>
void copy_back(const Columns<RealOf<T>>& stand_in, const Columns<T>& matrix) {
  if constexpr (!is_real<T>) {
    for (int64_t j = 0; j < stand_in.cols; ++j)
      std::copy_n(&stand_in(0, j), stand_in.rows, &matrix(0, j));
  }
}

template <class Function>
void with_zero_of(DType dtype, Function function) {
  if (dtype == DType::float32) return function(float{});
  if (dtype == DType::float64) return function(double{});
  if (dtype == DType::complex64) return function(std::complex<float>{});
  function(std::complex<double>{});
}

}  // namespace

Reductions::Reductions(core::Call& call, DType dtype, int64_t extent, bool wanted)
    : dtype_(dtype), extent_(extent) {
  if (!wanted || !suit(extent)) return;
  with_zero_of(dtype, [&]<class T>(T /*zero*/) {
    memory_ = call.scratch(dtype, 1, Householder<T>::entries_needed(extent), 1).data;
  });
}

bool Reductions::suit(int64_t extent) {
  return extent <= largest_extent && lapack().require().threads.locks_in_calls;
}

bool Reductions::serve() const { return memory_ != nullptr && threads_for_this_step() == 1; }

template <class Function>
void Reductions::with_type(Function function) const {
  with_zero_of(dtype_, [&]<class T>(T /*zero*/) {
    function(Householder<T>(static_cast<T*>(memory_), extent_));
  });
}

void Reductions::geqrf(int64_t i, const Matrices& a, const Matrices& tau) const {
  with_type([&]<class T>(Householder<T> householder) {
    householder.factor_qr(member<T>(a, i), member<T>(tau, i).data);
  });
}

void Reductions::orgqr(int64_t i, const Matrices& a, const Matrices& tau) const {
  with_type([&]<class T>(Householder<T> householder) {
    householder.form_q(member<T>(a, i), member<T>(tau, i).data, tau.rows);
  });
}

void Reductions::ormqr(int64_t i, bool adjoint, const Matrices& reflectors, const Matrices& tau,
                       const Matrices& c) const {
  with_type([&]<class T>(Householder<T> householder) {
    householder.apply_q(member<T>(reflectors, i).left(tau.rows), member<T>(tau, i).data, adjoint,
                        member<T>(c, i));
  });
}

void Reductions::syevd(int64_t i, bool vectors, const Matrices& a, const Matrices& w,
                       const Workspaces& work, Integer& info) const {
  with_type([&]<class T>(Householder<T> householder) {
    using Real = RealOf<T>;
    const int64_t n = a.rows, cols = vectors ? n : 0;
    const Columns<T> matrix = member<T>(a, i);
    T* tau = static_cast<T*>(work.entries);
    const Columns<T> z{tau + n, n, cols, n};
    Real *values = member<Real>(w, i).data, *coupling = reals_after(&z(0, cols), work);
    Real* rest = coupling + n;
    const Columns<Real> real_z = real_stand_in(z, cols, rest);
    householder.tridiagonalize(matrix, values, coupling, tau);
    lapack().symbols.stedc(w.dtype, vectors ? 'I' : 'N', n, values, coupling, real_z.data, n, rest,
                           vectors ? n * (n + 4) + 1 : 1, work.integers, vectors ? 5 * n + 3 : 1,
                           info.address());
    if (!vectors || info.value() != 0) return;
    copy_back(real_z, z);
    householder.apply_q(matrix.from(1, 0).left(n - 1), tau, false, z.from(1, 0));
    std::copy_n(z.data, n * n, matrix.data);
  });
}

void Reductions::gesdd(int64_t i, const Matrices& a, const Matrices& s, const Matrices& u,
                       const Matrices& vh, const Workspaces& work, Integer& info) const {
  with_type([&]<class T>(Householder<T> householder) {
    using Real = RealOf<T>;
    const int64_t n = a.cols, cols = u.present ? n : 0;
    const Columns<T> matrix = member<T>(a, i), left = member<T>(u, i), right = member<T>(vh, i);
    T *left_tau = static_cast<T*>(work.entries), *right_tau = left_tau + n;
    // Without vectors, each right reflector may replace the last.
    const Columns<T> rights{right_tau + n, n, n - 1, cols};
    Real *values = member<Real>(s, i).data, *coupling = reals_after(&rights(0, n) + n, work);
    Real* rest = coupling + n;
    const Columns<Real> real_left = real_stand_in(left, cols, rest);
    const Columns<Real> real_right = real_stand_in(right, cols, rest);
    householder.bidiagonalize(matrix, values, coupling, left_tau, rights, right_tau);
    if (u.present) householder.set_identity_from(left, 0);
    const void* unused = rest;
    lapack().symbols.bdsdc(s.dtype, 'U', u.present ? 'I' : 'N', n, values, coupling, real_left.data,
                           u.present ? real_left.stride : 1, real_right.data, n, unused, unused,
                           rest, work.integers, info.address());
    if (!u.present || info.value() != 0) return;
    copy_back(real_left, left);
    copy_back(real_right, right);
    householder.apply_q(matrix, left_tau, false, left);
    householder.apply_q(rights.from(1, 0), right_tau, false, right.from(0, 1), true);
  });
}

}  // namespace solvent::cpu
