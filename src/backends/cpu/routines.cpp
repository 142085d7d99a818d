#include "backends/cpu/routines.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cpu/lapack.hpp"
#include "backends/cpu/reductions.hpp"
#include "core/sizes.hpp"

namespace solvent::cpu {
namespace {

using core::Call;
using core::Matrices;
using std::int64_t;

const Lapack& library() { return lapack().require(); }

/// Serves as a real number too.
const void* constant(DType dtype, bool one) {
  static constexpr std::array<float, 3> floats{1, 0, 0};
  static constexpr std::array<double, 3> doubles{1, 0, 0};
  if (real_of(dtype) == DType::float32) return &floats[one ? 0 : 1];
  return &doubles[one ? 0 : 1];
}

/// Calls `routine(matrix, info)` for each matrix, and keeps the codes if `infos` is present.
template <class Routine>
void for_each(const Call& call, int64_t batch, const Matrices& infos, Routine routine) {
  if (call.is_query()) return;
  const bool wide = library().wide;
  for (int64_t i = 0; i < batch; ++i) {
    Integer info(0, wide);
    routine(i, info);
    if (infos.present) *static_cast<std::int32_t*>(infos.at(i)) = static_cast<int>(info.value());
  }
}

struct Work {
  void* data;
  int64_t size;
};

Work work_of(Call& call, DType dtype, int64_t size) {
  return {call.scratch(core::byte_count(dtype, {size})), size};
}

Work integer_work(Call& call, int64_t size) {
  return {work_of(call, DType::int32, library().wide ? 2 * size : size).data, size};
}

/// The workspace that `routine(0, work, info)` asks for when its size is -1. `extent` is the
/// largest dimension, and `least` the documented minimum, which the query can get wrong.
template <class Routine>
Work queried_work(Call& call, DType dtype, int64_t extent, double least, Routine routine) {
  // Asking would take longer than factoring; this is ample for each routine here.
  if (extent <= 32) return work_of(call, dtype, 8 * extent * (extent + 8));

  const bool wide = library().wide;
  require_fit(least, wide);
  union {
    std::array<float, 2> floats;
    std::array<double, 2> doubles;
  } answer{};
  Integer info(0, wide);
  routine(0, Work{&answer, -1}, info);
  // A float may have been rounded down.
  const double best = real_of(dtype) == DType::float32
                          ? std::ceil(std::nextafter(answer.floats[0], INFINITY))
                          : answer.doubles[0];
  const double size = wide || best <= INT32_MAX ? std::max(best, least) : least;
  return work_of(call, dtype, static_cast<int64_t>(size));
}

/// For the routines that need one workspace, of at least `least` elements, and cannot fail.
template <class Routine>
void for_each_with_work(Call& call, const Matrices& a, int64_t least, Routine routine) {
  // With more than a block of rows LAPACK compares the workspace with this, and would overrun it if
  // the count wrapped.
  if (a.rows > 32) require_fit(34 * static_cast<double>(a.cols) + 4160, library().wide);
  const Work work =
      queried_work(call, a.dtype, std::max(a.rows, a.cols), static_cast<double>(least), routine);
  for_each(call, a.batch, {}, [&](int64_t i, Integer& info) { routine(i, work, info); });
}

/// Our reductions go by blocks, and so stand in where LAPACK's do: beyond these many reflectors.
constexpr int64_t most_unblocked = 32, most_unblocked_in_qr = 128;

/// LAPACK treats a wide matrix otherwise, and begins a tall one with QR.
bool suits_our_bidiagonalization(int64_t m, int64_t n) {
  return n > most_unblocked && m >= n && 6 * m < 11 * n;
}

/// Divide and conquer, and QR iteration for a matrix on which that does not converge.
class Svd {
 public:
  Svd(Call& call, const Matrices& a, const Matrices& s, const Matrices& u, const Matrices& vh)
      : a_(a),
        s_(s),
        u_(u),
        vh_(vh),
        job_(!u.present                              ? 'N'
             : u.cols == a.rows && vh.rows == a.cols ? 'A'
                                                     : 'S'),
        reductions_(call, a.dtype, a.rows, suits_our_bidiagonalization(a.rows, a.cols)) {
    const auto [shorter, longer] = std::minmax(a.rows, a.cols);
    const auto m = static_cast<double>(longer), n = static_cast<double>(shorter);
    const double reals = u.present ? std::max(5 * n * n + 5 * n, 2 * n * (m + n) + n) : 7 * n;
    // LAPACK is known to crash on a full U or V^H that its integers cannot index.
    if (job_ == 'A') require_fit(m * m, library().wide);
    if (is_complex(a.dtype)) {
      require_fit(u.present ? 5 * n * n + 5 * n : reals, library().wide);
      reals_ = work_of(call, real_of(a.dtype), static_cast<int64_t>(reals)).data;
    }
    integers_ = integer_work(call, 8 * shorter).data;
    original_ = call.scratch(a.dtype, 1, a.rows, a.cols).data;
    // This covers the minimum of gesvd too.
    const double least = (u.present ? (is_complex(a.dtype) ? 1 : 4) * n * n : 0) + 10 * n + m;
    work_ = queried_work(call, a.dtype, longer, least,
                         [&](int64_t i, Work work, Integer& info) { divide(i, work, info); });
  }

  void operator()(int64_t i, Integer& info) const {
    const std::size_t bytes = static_cast<std::size_t>(a_.rows * a_.cols) * size_of(a_.dtype);
    std::memcpy(original_, a_.at(i), bytes);
    reductions_.serve()
        ? reductions_.gesdd(i, a_, s_, u_, vh_, {work_.data, reals_, integers_}, info)
        : divide(i, work_, info);
    if (info.value() == 0) return;
    std::memcpy(a_.at(i), original_, bytes);
    const auto iterate = [&](auto... last) {
      library().gesvd(a_.dtype, job_, job_, a_.rows, a_.cols, a_.at(i), a_.rows, s_.at(i), u_.at(i),
                      a_.rows, vh_.at(i), std::max<int64_t>(vh_.rows, 1), work_.data, work_.size,
                      last...);
    };
    is_complex(a_.dtype) ? iterate(reals_, info.address()) : iterate(info.address());
  }

 private:
  void divide(int64_t i, Work work, Integer& info) const {
    const auto run = [&](auto... last) {
      library().gesdd(a_.dtype, job_, a_.rows, a_.cols, a_.at(i), a_.rows, s_.at(i), u_.at(i),
                      a_.rows, vh_.at(i), std::max<int64_t>(vh_.rows, 1), work.data, work.size,
                      last...);
    };
    is_complex(a_.dtype) ? run(reals_, integers_, info.address()) : run(integers_, info.address());
  }

  Matrices a_, s_, u_, vh_;
  char job_;
  Reductions reductions_;
  Work work_{};
  void *reals_ = nullptr, *integers_ = nullptr, *original_ = nullptr;
};

/// Room for one matrix's pivots, if the library's integers are wider than ours.
int64_t* wide_pivots(Call& call, const Matrices& pivots) {
  return library().wide ? static_cast<int64_t*>(integer_work(call, pivots.rows).data) : nullptr;
}

class LapackRoutines final : public core::Routines {
 public:
  bool has(core::Routine /*routine*/, DType /*dtype*/) const override {
    library();
    return true;
  }
  bool capturable(core::Routine /*routine*/, std::string_view /*variant*/) const override {
    return false;
  }

  /// As OpenBLAS does.
  kernels::Division division(core::Routine /*routine*/) const override {
    return kernels::Division::by_reciprocal;
  }

  void potrf(Call& call, Triangle triangle, const Matrices& a, const Matrices& infos) override {
    for_each(call, a.batch, infos, [&](int64_t i, Integer& info) {
      library().potrf(a.dtype, letter_of(triangle), a.rows, a.at(i), a.rows, info.address());
    });
  }

  void potrs(Call& call, Triangle triangle, const Matrices& factor, const Matrices& b) override {
    for_each(call, b.batch, {}, [&](int64_t i, Integer& info) {
      library().potrs(b.dtype, letter_of(triangle), b.rows, b.cols, factor.at(i), b.rows, b.at(i),
                      b.rows, info.address());
    });
  }

  void getrf(Call& call, bool /*finish_singular*/, const Matrices& a, const Matrices& pivots,
             const Matrices& infos) override {
    int64_t* wide = wide_pivots(call, pivots);
    for_each(call, a.batch, infos, [&](int64_t i, Integer& info) {
      library().getrf(a.dtype, a.rows, a.cols, a.at(i), a.rows,
                      wide != nullptr ? wide : pivots.at(i), info.address());
      if (wide != nullptr) std::copy_n(wide, pivots.rows, static_cast<std::int32_t*>(pivots.at(i)));
    });
  }

  void getrs(Call& call, Transpose transpose, const Matrices& lu, const Matrices& pivots,
             const Matrices& b) override {
    int64_t* wide = wide_pivots(call, pivots);
    for_each(call, b.batch, {}, [&](int64_t i, Integer& info) {
      if (wide != nullptr) std::copy_n(static_cast<std::int32_t*>(pivots.at(i)), pivots.rows, wide);
      library().getrs(b.dtype, letter_of(real_case(transpose, b.dtype)), b.rows, b.cols, lu.at(i),
                      b.rows, wide != nullptr ? wide : pivots.at(i), b.at(i), b.rows,
                      info.address());
    });
  }

  void trsm(Call& call, Triangle triangle, Transpose transpose, bool unit_diagonal,
            const Matrices& a, const Matrices& b) override {
    for_each(call, b.batch, {}, [&](int64_t i, Integer& /*info*/) {
      library().trsm(b.dtype, 'L', letter_of(triangle), letter_of(transpose),
                     unit_diagonal ? 'U' : 'N', b.rows, b.cols, constant(b.dtype, true), a.at(i),
                     b.rows, b.at(i), b.rows);
    });
  }

  void geqrf(Call& call, const Matrices& a, const Matrices& tau) override {
    const Reductions ours(call, a.dtype, std::max(a.rows, a.cols), tau.rows > most_unblocked_in_qr);
    for_each_with_work(call, a, a.cols, [&](int64_t i, Work work, Integer& info) {
      if (work.size > 0 && ours.serve()) return ours.geqrf(i, a, tau);
      library().geqrf(a.dtype, a.rows, a.cols, a.at(i), a.rows, tau.at(i), work.data, work.size,
                      info.address());
    });
  }

  void geqp3(Call& call, const Matrices& a, const Matrices& tau,
             const Matrices& permutation) override {
    int64_t* wide = wide_pivots(call, permutation);
    void* norms = is_complex(a.dtype) ? work_of(call, real_of(a.dtype), 2 * a.cols).data : nullptr;
    for_each_with_work(call, a, 3 * a.cols + 1, [&](int64_t i, Work work, Integer& info) {
      auto* narrow = static_cast<std::int32_t*>(permutation.at(i));
      const bool asks = work.size < 0;
      // LAPACK pivots only the columns that are marked with 0.
      if (!asks && wide != nullptr) std::fill_n(wide, a.cols, 0);
      if (!asks && wide == nullptr) std::fill_n(narrow, a.cols, 0);
      const auto run = [&](auto... last) {
        library().geqp3(a.dtype, a.rows, a.cols, a.at(i), a.rows,
                        wide != nullptr ? wide : permutation.at(i), tau.at(i), work.data, work.size,
                        last...);
      };
      is_complex(a.dtype) ? run(norms, info.address()) : run(info.address());
      if (!asks && wide != nullptr) std::copy_n(wide, a.cols, narrow);
    });
  }

  void orgqr(Call& call, const Matrices& a, const Matrices& tau) override {
    const Reductions ours(call, a.dtype, a.rows, tau.rows > most_unblocked_in_qr);
    for_each_with_work(call, a, a.cols, [&](int64_t i, Work work, Integer& info) {
      if (work.size > 0 && ours.serve()) return ours.orgqr(i, a, tau);
      library().orgqr(a.dtype, a.rows, a.cols, tau.rows, a.at(i), a.rows, tau.at(i), work.data,
                      work.size, info.address());
    });
  }

  void ormqr(Call& call, bool adjoint, const Matrices& reflectors, const Matrices& tau,
             const Matrices& c) override {
    const char letter =
        letter_of(real_case(adjoint ? Transpose::adjoint : Transpose::none, c.dtype));
    const Reductions ours(call, c.dtype, std::max(c.rows, c.cols), tau.rows > most_unblocked_in_qr);
    for_each_with_work(call, c, c.cols, [&](int64_t i, Work work, Integer& info) {
      if (work.size > 0 && ours.serve()) return ours.ormqr(i, adjoint, reflectors, tau, c);
      library().ormqr(c.dtype, 'L', letter, c.rows, c.cols, tau.rows, reflectors.at(i), c.rows,
                      tau.at(i), c.at(i), c.rows, work.data, work.size, info.address());
    });
  }

  void syevd(Call& call, bool vectors, const Matrices& a, const Matrices& w,
             const Matrices& infos) override {
    const int64_t n = a.rows;
    const double least = 1 + static_cast<double>(n) * static_cast<double>(vectors ? 2 * n + 6 : 2);
    require_fit(least, library().wide);
    const Work integers = integer_work(call, vectors ? 3 + 5 * n : 1);
    const Work reals =
        is_complex(a.dtype) ? work_of(call, w.dtype, static_cast<int64_t>(least)) : Work{};
    const auto routine = [&](int64_t i, Work work, Integer& info) {
      // A query answers for the other two arrays as well, which a size query does not have.
      std::array<double, 2> answers{};
      const bool asks = work.size < 0;
      const auto run = [&](auto... real_work) {
        library().syevd(a.dtype, vectors ? 'V' : 'N', 'L', n, a.at(i), n, w.at(i), work.data,
                        work.size, real_work..., asks ? &answers[0] : integers.data, integers.size,
                        info.address());
      };
      is_complex(a.dtype) ? run(asks ? &answers[1] : reals.data, reals.size) : run();
    };
    // The answer to the query leaves the back-transformation no room to work in blocks.
    const double blocked = vectors && is_complex(a.dtype)
                               ? static_cast<double>(n) * static_cast<double>(n + 66) + 4160
                               : least;
    const Work work = queried_work(call, a.dtype, n, blocked, routine);
    const Reductions ours(call, a.dtype, n, n > most_unblocked);
    for_each(call, a.batch, infos, [&](int64_t i, Integer& info) {
      ours.serve() ? ours.syevd(i, vectors, a, w, {work.data, reals.data, integers.data}, info)
                   : routine(i, work, info);
    });
  }

  bool gesvd_takes_wide() const override { return true; }
  bool gesvd_scales(int64_t m, int64_t n) const override {
    return !(suits_our_bidiagonalization(m, n) && Reductions::suit(m));
  }
  bool gesvd(Call& call, const Matrices& a, const Matrices& s, const Matrices& u, const Matrices& v,
             const Matrices& infos) override {
    for_each(call, a.batch, infos, Svd(call, a, s, u, v));
    return true;
  }

  void gemm(Call& call, Transpose transpose_a, Transpose transpose_b, const Matrices& a,
            const Matrices& b, const Matrices& c) override {
    const int64_t inner = transpose_a == Transpose::none ? a.cols : a.rows;
    for_each(call, c.batch, {}, [&](int64_t i, Integer& /*info*/) {
      library().gemm(c.dtype, letter_of(transpose_a), letter_of(transpose_b), c.rows, c.cols, inner,
                     constant(c.dtype, true), a.at(i), a.rows, b.at(i), b.rows,
                     constant(c.dtype, false), c.at(i), c.rows);
    });
  }

 private:
  static Transpose real_case(Transpose transpose, DType dtype) {
    return transpose == Transpose::adjoint && !is_complex(dtype) ? Transpose::transpose : transpose;
  }
};

}  // namespace

core::Routines& routines() {
  static auto* instance = new LapackRoutines;
  return *instance;
}

}  // namespace solvent::cpu
