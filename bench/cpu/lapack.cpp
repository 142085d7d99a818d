// A plain loop over LAPACK, on column-major matrices. lstsq is gels, which assumes full rank.
#include <algorithm>
#include <vector>

#include "library.hpp"

namespace {

/// Fortran takes everything by address. The lengths of its letters, which follow, are never read.
class Routine {
 public:
  Routine(const Task& task, const char* name) : function_(routine<void()>(task, name)) {}

  template <class... Pointers>
  void operator()(Pointers... arguments) const {
    reinterpret_cast<void (*)(Pointers...)>(function_)(arguments...);
  }

 private:
  void (*function_)();
};

template <class T>
void run(const Task& task) {
  const int m = static_cast<int>(task.m), n = static_cast<int>(task.n), one = 1;
  const int size = 8 * n * (n + 16) + 4160, integer_size = 8 * n + 3;
  const Routine potrf(task, "?potrf_"), gesv(task, "?gesv_"), geqrf(task, "?geqrf_");
  const Routine orgqr(task, "?orgqr_"), gels(task, "?gels_"), syevd(task, "?syevd_");
  const Routine gesdd(task, "?gesdd_");
  std::vector<T> copy(m * n), side(m), work(size);
  std::vector<int> integers(integer_size);
  int info = 0;
  for (std::int64_t i = 0; i < task.batch; ++i) {
    const auto square = [&](int output) { return static_cast<T*>(task.out[output]) + i * n * n; };
    const auto vector = [&](int output) { return static_cast<T*>(task.out[output]) + i * n; };
    const auto a_in = [&](T* to) {
      return std::copy_n(static_cast<const T*>(task.a) + i * m * n, m * n, to) - m * n;
    };
    const auto b_in = [&](T* to) {
      return std::copy_n(static_cast<const T*>(task.b) + i * m, m, to) - m;
    };
    switch (task.factorization) {
      case Factorization::cholesky:
        potrf("L", &n, a_in(square(0)), &n, &info);
        break;
      case Factorization::solve:
        gesv(&n, &one, a_in(copy.data()), &n, integers.data(), b_in(vector(0)), &n, &info);
        break;
      case Factorization::qr:
        geqrf(&n, &n, a_in(square(0)), &n, side.data(), work.data(), &size, &info);
        std::copy_n(square(0), n * n, square(1));
        orgqr(&n, &n, &n, square(0), &n, side.data(), work.data(), &size, &info);
        break;
      case Factorization::lstsq:
        gels("N", &m, &n, &one, a_in(copy.data()), &m, b_in(side.data()), &m, work.data(), &size,
             &info);
        std::copy_n(side.data(), n, vector(0));
        break;
      case Factorization::eigh:
        syevd("V", "L", &n, a_in(square(1)), &n, vector(0), work.data(), &size, integers.data(),
              &integer_size, &info);
        break;
      case Factorization::svd:
        gesdd("S", &n, &n, a_in(copy.data()), &n, vector(1), square(0), &n, square(2), &n,
              work.data(), &size, integers.data(), &info);
        break;
    }
  }
}

}  // namespace

const char* run_task(const Task* task, std::int64_t repeats) {
  return repeat(*task, repeats, [&](auto number) { run<decltype(number)>(*task); });
}
