// MKL's compact routines, with their packing, on column-major matrices. They have no pivoting and
// cannot form Q, so geqrf of [A b] serves solve and lstsq, and geqrf of [A I] gives R and Q^T.
// Those wider matrices are given ready made, in `a`, and qr's results come back so, in out[0].
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "library.hpp"

namespace {

// The values of MKL's enumerations.
constexpr int column_major = 102, no_transpose = 111, upper = 121, lower = 122, non_unit = 131;
constexpr int left = 141, sse = 181, avx = 182, avx512 = 183;

/// MKL itself proposes narrow vectors on processors of other makers.
int widest_format() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq")) return avx512;
  if (__builtin_cpu_supports("avx")) return avx;
#endif
  return sse;
}

template <class T>
void run(const Task& task) {
  const auto pack =
      routine<void(int, int, int, T**, int, T*, int, int, int)>(task, "mkl_?gepack_compact");
  const auto unpack =
      routine<void(int, int, int, T**, int, T*, int, int, int)>(task, "mkl_?geunpack_compact");
  const auto potrf =
      routine<void(int, int, int, T*, int, int*, int, int)>(task, "mkl_?potrf_compact");
  const auto geqrf = routine<void(int, int, int, T*, int, T*, T*, int, int*, int, int)>(
      task, "mkl_?geqrf_compact");
  const auto trsm = routine<void(int, int, int, int, int, int, int, T, T*, int, T*, int, int, int)>(
      task, "mkl_?trsm_compact");

  const int format = widest_format(), lanes = (16 << (format - sse)) / sizeof(T);
  const int m = static_cast<int>(task.m), n = static_cast<int>(task.n);
  const bool is_cholesky = task.factorization == Factorization::cholesky;
  const bool solves = !is_cholesky && task.factorization != Factorization::qr;
  const int cols = is_cholesky ? n : solves ? n + 1 : 2 * n, out_cols = solves ? 1 : cols;
  const int size = m * cols * lanes;

  struct alignas(64) Line {
    std::array<T, 64 / sizeof(T)> numbers;
  };
  std::vector<Line> memory(3 * size / lanes);
  T *packed = memory[0].numbers.data(), *tau = packed + size, *work = tau + size;
  std::array<T*, 16> inputs{}, outputs{};
  int info = 0;
  for (std::int64_t first = 0; first < task.batch; first += lanes) {
    const int count = static_cast<int>(std::min<std::int64_t>(lanes, task.batch - first));
    for (int i = 0; i < count; ++i) {
      inputs[i] = static_cast<T*>(const_cast<void*>(task.a)) + (first + i) * m * cols;
      outputs[i] = static_cast<T*>(task.out[0]) + (first + i) * n * out_cols;
    }
    pack(column_major, m, cols, inputs.data(), m, packed, m, format, count);
    if (is_cholesky) {
      potrf(column_major, lower, n, packed, n, &info, format, count);
    } else {
      geqrf(column_major, m, cols, packed, m, tau, work, size, &info, format, count);
    }
    T* result = solves ? packed + m * n * lanes : packed;
    if (solves) {
      trsm(column_major, left, upper, no_transpose, non_unit, n, 1, 1, packed, m, result, m, format,
           count);
    }
    unpack(column_major, n, out_cols, outputs.data(), n, result, m, format, count);
  }
}

}  // namespace

const char* run_task(const Task* task, std::int64_t repeats) {
  return repeat(*task, repeats, [&](auto number) { run<decltype(number)>(*task); });
}
