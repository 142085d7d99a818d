// LAPACK's answers, from a library that is opened here, apart from Solvent's CPU route.
#include <dlfcn.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <utility>

#include "contract/cutoff.hpp"
#include "contract/judge.hpp"

namespace solvent::contract {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Only names with 32-bit integers: SciPy's wheel has a prefix, and 64-bit builds a suffix.
void* find_symbol(void* library, const std::string& name) {
  void* plain = dlsym(library, (name + "_").c_str());
  return plain != nullptr ? plain : dlsym(library, ("scipy_" + name + "_").c_str());
}

void* open_first(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    void* library = name.empty() ? nullptr : dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library != nullptr && find_symbol(library, "dgelsd") != nullptr) return library;
  }
  return nullptr;
}

void* open_lapack() {
  const char* chosen = std::getenv("SOLVENT_LAPACK");
  if (chosen != nullptr && *chosen != '\0') return open_first({chosen});
  if (void* system = open_first({"liblapack.so.3", "libopenblas.so.0"})) return system;
  std::vector<std::string> found;
  for (const BackendReport& backend : diagnose()) {
    if (backend.name != "cpu") continue;
    for (const LibraryReport& library : backend.libraries) found.push_back(library.path);
  }
  return open_first(found);
}

/// A column-major array in LAPACK's precision. OpenBLAS may read a column past the last.
struct Buffer {
  Buffer(DType type, Index row_count, Index col_count = 1)
      : dtype(type),
        rows(row_count),
        cols(col_count),
        leading(int(std::max<Index>(rows, 1))),
        bytes(std::size_t(leading * (cols + 1)) * size_of(type)) {}
  Buffer(DType type, const Matrix& a) : Buffer(type, a.rows(), a.cols()) { store(a, view()); }

  View view() { return {bytes.data(), dtype, {rows, cols}, {1, leading}}; }
  Matrix matrix() { return load(view()); }

  DType dtype;
  Index rows, cols;
  int leading;
  std::vector<std::byte> bytes;
};

void* address(Buffer& buffer) { return buffer.bytes.data(); }
void* address(const int& value) { return const_cast<int*>(&value); }
void* address(const char* flag) { return const_cast<char*>(flag); }

class Lapack {
 public:
  Lapack(const Problem& problem, const Outputs& like)
      : operation_(problem.operation),
        dtype_(problem.dtype),
        real_(real_of(dtype_)),
        complex_(is_complex(dtype_)),
        options_(problem.options),
        in_(problem.inputs),
        like_(like),
        a_(dtype_, in_.at(0)),
        m_(int(a_.rows)),
        n_(int(a_.cols)),
        k_(std::min(m_, n_)),
        uplo_(options_.triangle == Triangle::lower ? "L" : "U"),
        trans_(options_.transpose == Transpose::none        ? "N"
               : options_.transpose == Transpose::transpose ? "T"
                                                            : "C") {}

  Outputs run() {
    Outputs outputs = answer();
    if (!failed_) return outputs;
    for (Matrix& output : outputs) output = scaled(output, not_a_number);
    return outputs;
  }

 private:
  Outputs answer() {
    switch (operation_) {
      case Operation::cholesky:
        call("potrf", uplo_, n_, a_, a_.leading);
        return {triangle_of(a_.matrix(), options_.triangle)};
      case Operation::cholesky_solve: {
        Buffer b(dtype_, in_.at(1));
        call("potrs", uplo_, n_, int(b.cols), a_, a_.leading, b, b.leading);
        return {b.matrix()};
      }
      case Operation::lu_factor: {
        Matrix pivots = shifted(getrf().matrix(), -1);
        failed_ = false;
        return {a_.matrix(), pivots};
      }
      case Operation::lu_solve:
        return {getrs({DType::int32, shifted(in_.at(1), 1)}, in_.at(2), trans_)};
      case Operation::solve:
        return {getrs(getrf(), in_.at(1), "N")};
      case Operation::solve_triangular: {
        Buffer b(dtype_, in_.at(1));
        call("trtrs", uplo_, trans_, options_.unit_diagonal ? "U" : "N", n_, int(b.cols), a_,
             a_.leading, b, b.leading);
        return {b.matrix()};
      }
      case Operation::inv:
        return {getrs(getrf(), identity(n_, n_), "N")};
      case Operation::det:
      case Operation::slogdet:
        return det();
      case Operation::qr:
        return q_and_r(geqrf());
      case Operation::qr_pivoted:
        return geqp3();
      case Operation::qr_r:
        geqrf();
        return {triangle_of(corner(a_.matrix(), k_, n_), Triangle::upper)};
      case Operation::qr_reflectors: {
        const Matrix tau = geqrf();
        return {a_.matrix(), tau};
      }
      case Operation::form_q:
        return {orgqr(in_[0], in_.at(1))};
      case Operation::apply_q:
        return {ormqr()};
      case Operation::lstsq:
        return gelsd(in_.at(1));
      case Operation::pinv:
        return {gelsd(identity(m_, m_))[0]};
      case Operation::matrix_rank:
        return {gelsd(Matrix(m_, 1))[2]};
      case Operation::eigh:
        return syevd("V");
      case Operation::eigvalsh:
        return {syevd("N")[0]};
      case Operation::svd:
        return gesdd(like_.at(0).cols() == k_ && like_.at(2).rows() == k_ ? "S" : "A");
      case Operation::svdvals:
        return {gesdd("N")[1]};
    }
    throw Error(ErrorCode::invalid_argument, "no such operation");
  }

  /// Appends `info`, and the hidden lengths of up to three flags.
  template <class... Arguments>
  void call(const std::string& name, Arguments&&... arguments) {
    static void* const library = open_lapack();
    void* symbol =
        library ? find_symbol(library, "sdcz"[static_cast<int>(dtype_)] + name) : nullptr;
    if (symbol == nullptr) {
      throw Error(ErrorCode::unavailable, "no LAPACK to compare with; set SOLVENT_LAPACK to one");
    }
    using Routine =
        void (*)(decltype(address(arguments))..., int*, std::size_t, std::size_t, std::size_t);
    int info = 0;
    reinterpret_cast<Routine>(symbol)(address(arguments)..., &info, 1, 1, 1);
    failed_ = failed_ || info != 0;
  }

  /// The size that a query left in `buffer`, which single precision may have rounded down.
  static Buffer sized_by(Buffer& buffer) {
    return {buffer.dtype, Index(buffer.matrix()(0).real() * 1.001) + 64};
  }

  /// Calls `routine(work, size)` as a query and then in earnest.
  template <class Routine>
  void with_workspace(Routine routine) {
    Buffer query(dtype_, 1);
    routine(query, -1);
    Buffer work = sized_by(query);
    routine(work, work.leading);
  }

  static Matrix shifted(Matrix pivots, double by) {
    for (Scalar& pivot : pivots.values()) pivot += by;
    return pivots;
  }

  Buffer getrf() {
    Buffer pivots(DType::int32, k_);
    call("getrf", m_, n_, a_, a_.leading, pivots);
    return pivots;
  }

  Matrix getrs(Buffer pivots, const Matrix& right_sides, const char* trans) {
    Buffer b(dtype_, right_sides);
    call("getrs", trans, n_, int(b.cols), a_, a_.leading, pivots, b, b.leading);
    return b.matrix();
  }

  Outputs det() {
    const Matrix pivots = getrf().matrix(), lu = a_.matrix();
    failed_ = false;
    std::complex<long double> sign = 1;
    long double log_size = 0;
    for (int i = 0; i < n_; ++i) {
      const std::complex<long double> pivot = pivots(i).real() == i + 1 ? lu(i, i) : -lu(i, i);
      sign *= std::abs(pivot) > 0 ? pivot / std::abs(pivot) : 0;
      log_size += std::log(std::abs(pivot));
    }
    if (operation_ == Operation::det)
      return {rounded({{Scalar(sign * std::exp(log_size))}}, dtype_)};
    return {rounded({{Scalar(sign)}}, dtype_), rounded({{Scalar(double(log_size))}}, real_)};
  }

  Matrix geqrf() {
    Buffer tau(dtype_, k_);
    with_workspace(
        [&](Buffer& work, int size) { call("geqrf", m_, n_, a_, a_.leading, tau, work, size); });
    return tau.matrix();
  }

  Outputs geqp3() {
    // Zeros leave every column free.
    Buffer permutation(DType::int32, n_), tau(dtype_, k_), norms(real_, 2 * Index(n_));
    with_workspace([&](Buffer& work, int size) {
      const auto factor = [&](auto&... rest) {
        call("geqp3", m_, n_, a_, a_.leading, permutation, tau, work, size, rest...);
      };
      complex_ ? factor(norms) : factor();
    });
    Outputs outputs = q_and_r(tau.matrix());
    outputs.push_back(shifted(permutation.matrix(), -1));
    return outputs;
  }

  /// Once A has been factored.
  Outputs q_and_r(const Matrix& tau) {
    const Matrix packed = a_.matrix();
    return {orgqr(packed, tau),
            triangle_of(corner(packed, like_.at(1).rows(), n_), Triangle::upper)};
  }

  Matrix orgqr(const Matrix& reflectors, const Matrix& factors) {
    Buffer q(dtype_, corner(reflectors, m_, like_.at(0).cols())), tau(dtype_, factors);
    with_workspace([&](Buffer& work, int size) {
      call(complex_ ? "ungqr" : "orgqr", m_, int(q.cols), int(tau.rows), q, q.leading, tau, work,
           size);
    });
    return q.matrix();
  }

  Matrix ormqr() {
    // LAPACK has no plain transpose of a complex Q, but Q^T C = conj(Q^H conj(C)).
    const auto turned = [&](const Matrix& c) {
      return *trans_ == 'T' ? transposed(transposed(c), Transpose::transpose) : c;
    };
    Buffer tau(dtype_, in_.at(1)), c(dtype_, turned(in_.at(2)));
    const char* adjoint = complex_ ? "C" : "T";
    with_workspace([&](Buffer& work, int size) {
      call(complex_ ? "unmqr" : "ormqr", options_.side == Side::left ? "L" : "R",
           *trans_ == 'N' ? "N" : adjoint, int(c.rows), int(c.cols), int(tau.rows), a_, a_.leading,
           tau, c, c.leading, work, size);
    });
    return turned(c.matrix());
  }

  Outputs gelsd(const Matrix& right_sides) {
    const Index count = right_sides.cols();
    double cutoff = rcond_of(operation_, dtype_, m_, n_, options_);
    if (options_.atol > 0 && k_ > 0) {
      cutoff = std::max(cutoff, options_.atol / gesdd("N")[1](0).real());
      a_ = Buffer(dtype_, in_[0]);
    }
    // gelsd takes an rcond of 1 or more, or of 0, for eps. It needs a right-hand side.
    if (!(cutoff < 1)) {
      return {Matrix(n_, count), Matrix(count, 1), Matrix(1, 1), gesdd("N")[1]};
    }
    Buffer rcond(real_, Matrix{{std::max<double>(cutoff, std::numeric_limits<float>::min())}});
    Buffer b(dtype_, corner(right_sides, std::max(m_, n_), std::max<Index>(count, 1)));
    Buffer s(real_, k_), rank(DType::int32, 1), reals(real_, 1), integers(DType::int32, 1);
    with_workspace([&](Buffer& work, int size) {
      if (size > 0) std::tie(reals, integers) = std::pair(sized_by(reals), sized_by(integers));
      const auto solve = [&](auto&... rest) {
        call("gelsd", m_, n_, int(b.cols), a_, a_.leading, b, b.leading, s, rcond, rank, work, size,
             rest...);
      };
      complex_ ? solve(reals, integers) : solve(integers);
    });
    const Matrix solved = b.matrix();
    Matrix residuals(count, 1);
    for (Index j = 0; j < count; ++j) {
      for (Index i = n_; i < m_; ++i) residuals(j) += std::norm(solved(i, j));
    }
    return {corner(solved, n_, count), rounded(residuals, real_), rank.matrix(), s.matrix()};
  }

  Outputs syevd(const char* job) {
    Buffer w(real_, n_), reals(real_, 1 + 5 * Index(n_) + 2 * Index(n_) * n_);
    Buffer integers(DType::int32, 3 + 5 * Index(n_));
    with_workspace([&](Buffer& work, int size) {
      const auto solve = [&](const char* name, auto&... rest) {
        call(name, job, uplo_, n_, a_, a_.leading, w, work, size, rest..., integers,
             integers.leading);
      };
      complex_ ? solve("heevd", reals, reals.leading) : solve("syevd");
    });
    return {w.matrix(), a_.matrix()};
  }

  Outputs gesdd(const char* job) {
    const Index vectors = *job == 'N' ? 0 : k_;
    Buffer u(dtype_, m_, *job == 'A' ? m_ : vectors), vh(dtype_, *job == 'A' ? n_ : vectors, n_);
    Buffer s(real_, k_), integers(DType::int32, 8 * Index(k_));
    Buffer reals(real_, complex_ ? 7 * k_ + vectors * (5 * vectors + 2 * std::max(m_, n_)) : 0);
    with_workspace([&](Buffer& work, int size) {
      const auto solve = [&](auto&... rest) {
        call("gesdd", job, m_, n_, a_, a_.leading, s, u, u.leading, vh, vh.leading, work, size,
             rest...);
      };
      complex_ ? solve(reals, integers) : solve(integers);
    });
    // It fails to converge on some bidiagonal matrices, for which LAPACK's answer is gesvd's.
    if (std::exchange(failed_, false)) {
      a_ = Buffer(dtype_, in_[0]);
      with_workspace([&](Buffer& work, int size) {
        const auto solve = [&](auto&... rest) {
          call("gesvd", job, job, m_, n_, a_, a_.leading, s, u, u.leading, vh, vh.leading, work,
               size, rest...);
        };
        complex_ ? solve(reals) : solve();
      });
    }
    return {u.matrix(), s.matrix(), vh.matrix()};
  }

  Operation operation_;
  DType dtype_, real_;
  bool complex_;
  const Options& options_;
  const std::vector<Matrix>&in_, &like_;
  Buffer a_;
  int m_, n_, k_;
  const char *uplo_, *trans_;
  bool failed_ = false;
};

}  // namespace

Outputs lapack_answer(const Problem& problem, const Outputs& like) {
  // Not every build of LAPACK is thread-safe.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return Lapack(problem, like).run();
}

}  // namespace solvent::contract
