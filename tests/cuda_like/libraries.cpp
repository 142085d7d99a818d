// A part of cuBLAS and cuSOLVER, as a young imitation has: no 64-bit solver, of the batched
// ones only geqrf, no Q or SVD, and no complex syevd. It computes late and in stream order, with
// LAPACK and with the faults of unscaled.hpp and spoil.hpp. A config can give it gesvd and the
// complex syevd, which have names of their own.
#include "machine/lapack.hpp"
#include "spoil.hpp"
#include "stand_in.hpp"
#include "unscaled.hpp"

using namespace solvent::emulator;
using namespace solvent::imitation;

namespace {

constexpr int work_elements = 16;

std::atomic<int> solver_handles = 0;

Routine solving(const char* name, std::vector<Operand> operands, void* work, int* info,
                const std::function<int()>& compute) {
  operands.push_back(out("info", integers(info, 1)));
  const std::size_t bytes =
      work == nullptr ? 0 : work_elements * size_of(operands[0].matrices.type);
  return {name, 1, std::move(operands), work, bytes, [=](int /*index*/) { *info = compute(); }};
}

int gemm(Type type, Handle* handle, int op_a, int op_b, int m, int n, int k, void* alpha,
         void* a_data, int lda, long long stride_a, void* b_data, int ldb, long long stride_b,
         void* beta, void* c_data, int ldc, long long stride_c, int batch) {
  return submit(handle, [&] {
    const char ta = letter("NTC", op_a), tb = letter("NTC", op_b);
    const Matrices a{type, a_data, ta == 'N' ? m : k, ta == 'N' ? k : m, lda, stride_a};
    const Matrices b{type, b_data, tb == 'N' ? k : n, tb == 'N' ? n : k, ldb, stride_b};
    const Matrices c{type, c_data, m, n, ldc, stride_c};
    const lapack::Scalar times(type, alpha), plus(type, beta);
    require(batch >= 1 && batch <= longest_batch, "the batch does not fit a grid");
    require(lda >= a.rows && ldb >= b.rows && ldc >= m, "a leading dimension is too small");
    return Routine{"gemm",
                   batch,
                   {in("A", a), in("B", b), out("C", c)},
                   handle->workspace,
                   touched(handle->workspace_bytes),
                   [=](int i) { lapack::gemm(ta, tb, times, a[i], b[i], plus, c[i]); }};
  });
}

int trsm(Type type, Handle* handle, int side, int fill, int op, int diagonal, int m, int n,
         void* alpha, void* a_data, int lda, void* b_data, int ldb) {
  return submit(handle, [&] {
    const char s = letter("L", side), f = letter("LU", fill), t = letter("NTC", op);
    const char d = letter("NU", diagonal);
    const Matrices a{type, a_data, m, m, lda}, b{type, b_data, m, n, ldb};
    const lapack::Scalar times(type, alpha);
    return Routine{"trsm", 1, {in("A", a), out("B", b)}, nullptr, 0, [=](int /*index*/) {
                     lapack::trsm(s, f, t, d, times, a, b);
                     if (d == 'N') unscaled::spoil_solution(a, b);
                   }};
  });
}

int potrf(Type type, Handle* handle, int fill, int n, void* data, int lda, void* work, int* info) {
  return submit(handle, [&] {
    const char f = letter("LU", fill);
    const Matrices a{type, data, n, n, lda};
    return solving("potrf", {out("A", a)}, work, info, [=] { return lapack::potrf(f, a); });
  });
}

int potrs(Type type, Handle* handle, int fill, int n, int columns, void* a_data, int lda,
          void* b_data, int ldb, int* info) {
  return submit(handle, [&] {
    const char f = letter("LU", fill);
    const Matrices a{type, a_data, n, n, lda}, b{type, b_data, n, columns, ldb};
    return solving("potrs", {in("A", a), out("B", b)}, nullptr, info,
                   [=] { return lapack::potrs(f, a, b), unscaled::spoil_solution(a, b), 0; });
  });
}

int getrf(Type type, Handle* handle, int m, int n, void* data, int lda, void* work, int* rows,
          int* info) {
  return submit(handle, [&] {
    const Matrices a{type, data, m, n, lda}, pivots = integers(rows, m < n ? m : n);
    return solving("getrf", {out("A", a), out("pivots", pivots)}, work, info, [=] {
      const int first_zero = lapack::getrf(a, pivots);
      unscaled::spoil_multipliers(a);
      return first_zero;
    });
  });
}

int getrs(Type type, Handle* handle, int op, int n, int columns, void* a_data, int lda, int* rows,
          void* b_data, int ldb, int* info) {
  return submit(handle, [&] {
    const char t = letter("NTC", op);
    const Matrices a{type, a_data, n, n, lda}, b{type, b_data, n, columns, ldb};
    const Matrices pivots = integers(rows, n);
    return solving("getrs", {in("A", a), in("pivots", pivots), out("B", b)}, nullptr, info, [=] {
      return lapack::getrs(t, a, pivots, b), unscaled::spoil_solution(a, b), 0;
    });
  });
}

int geqrf(Type type, Handle* handle, int m, int n, void* data, int lda, void* scales, void* work,
          int* info) {
  return submit(handle, [&] {
    const Matrices a{type, data, m, n, lda}, tau = vectors(type, scales, m < n ? m : n);
    return solving("geqrf", {out("A", a), out("tau", tau)}, work, info,
                   [=] { return lapack::geqrf(a, tau), 0; });
  });
}

/// The addresses are not known until it runs.
int geqrf_batched(Type type, Handle* handle, int m, int n, void** data, int lda, void** scales,
                  int batch) {
  return submit(handle, [&] {
    require(batch >= 1 && batch <= longest_batch, "the batch does not fit a grid");
    return Routine{
        "geqrfBatched", batch, {}, nullptr, 0, [=](int i) {
          unscaled::geqrf({type, data[i], m, n, lda}, vectors(type, scales[i], m < n ? m : n));
        }};
  });
}

constexpr int execution_failed = 6;

int syevd(Type type, Handle* handle, int job, int fill, int n, void* data, int lda, void* values,
          void* work, int* info) {
  if (refuses_to_decompose()) return execution_failed;
  return submit(handle, [&] {
    const char j = letter("NV", job), f = letter("LU", fill);
    const Matrices a{type, data, n, n, lda}, w = vectors(real_of(type), values, n);
    return solving("syevd", {out("A", a), out("W", w)}, work, info, [=] {
      const char fault = fault_for(a);
      return spoil(fault, lapack::syevd(j, f, a, w), w, j == 'V' ? a : Matrices{});
    });
  });
}

int gesvd(Type type, Handle* handle, char job, int m, int n, void* data, void* values, void* left,
          void* right, void* work, int* info) {
  if (refuses_to_decompose()) return execution_failed;
  return submit(handle, [&] {
    const Matrices a{type, data, m, n, m}, s = vectors(real_of(type), values, n);
    const Matrices u{type, left, m, job == 'N' ? 0 : job == 'A' ? m : n, m};
    const Matrices vh{type, right, n, job == 'N' ? 0 : n, n};
    return solving("gesvd", {out("A", a), out("S", s), out("U", u), out("VH", vh)}, work, info,
                   [=] {
                     const char fault = fault_for(a);
                     return spoil(fault, lapack::gesvd(job, job, a, s, u, vh), s, u);
                   });
  });
}

}  // namespace

// clang-format off
#define EVERY_TYPE(X, type) \
  int cublas##X##gemmStridedBatched(Handle* h, int op_a, int op_b, int m, int n, int k, void* alpha, \
      void* a, int lda, long long stride_a, void* b, int ldb, long long stride_b, void* beta, \
      void* c, int ldc, long long stride_c, int batch) { \
    return gemm(type, h, op_a, op_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, \
                ldc, stride_c, batch); } \
  int cublas##X##gemm_v2(Handle* h, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, \
      int lda, void* b, int ldb, void* beta, void* c, int ldc) { \
    return gemm(type, h, op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1); } \
  int cublas##X##trsm_v2(Handle* h, int side, int fill, int op, int diagonal, int m, int n, \
      void* alpha, void* a, int lda, void* b, int ldb) { \
    return trsm(type, h, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb); } \
  int cusolverDn##X##potrf_bufferSize(Handle*, int, int, void*, int, int* size) { \
    return *size = work_elements, 0; } \
  int cusolverDn##X##potrf(Handle* h, int fill, int n, void* a, int lda, void* work, int, int* info) { \
    return potrf(type, h, fill, n, a, lda, work, info); } \
  int cusolverDn##X##potrs(Handle* h, int fill, int n, int columns, void* a, int lda, void* b, \
      int ldb, int* info) { \
    return potrs(type, h, fill, n, columns, a, lda, b, ldb, info); } \
  int cusolverDn##X##getrf_bufferSize(Handle*, int, int, void*, int, int* size) { \
    return *size = work_elements, 0; } \
  int cusolverDn##X##getrf(Handle* h, int m, int n, void* a, int lda, void* work, int* pivots, \
      int* info) { \
    return getrf(type, h, m, n, a, lda, work, pivots, info); } \
  int cusolverDn##X##geqrf_bufferSize(Handle*, int, int, void*, int, int* size) { \
    return *size = work_elements, 0; } \
  int cusolverDn##X##geqrf(Handle* h, int m, int n, void* a, int lda, void* tau, void* work, int, \
      int* info) { \
    return geqrf(type, h, m, n, a, lda, tau, work, info); } \
  int cublas##X##geqrfBatched(Handle* h, int m, int n, void** a, int lda, void** tau, int*, \
      int batch) { \
    return geqrf_batched(type, h, m, n, a, lda, tau, batch); } \
  int cusolverDn##X##getrs(Handle* h, int op, int n, int columns, void* a, int lda, int* pivots, \
      void* b, int ldb, int* info) { \
    return getrs(type, h, op, n, columns, a, lda, pivots, b, ldb, info); } \
  int stand_in_##X##gesvd_bufferSize(Handle*, int, int, int* size) { \
    return *size = work_elements, 0; } \
  int stand_in_##X##gesvd(Handle* h, char job, char, int m, int n, void* a, int, void* s, void* u, \
      int, void* vh, int, void* work, int, void*, int* info) { \
    return gesvd(type, h, job, m, n, a, s, u, vh, work, info); }

#define EIGENSOLVER(name, type) \
  int name##_bufferSize(Handle*, int, int, int, void*, int, void*, int* size) { \
    return *size = work_elements, 0; } \
  int name(Handle* h, int job, int fill, int n, void* a, int lda, void* w, \
      void* work, int, int* info) { \
    return syevd(type, h, job, fill, n, a, lda, w, work, info); }
// clang-format on

extern "C" {

/// Of the library that is asked.
int stand_in_routines_called() { return routines_called; }
int stand_in_solver_handles() { return solver_handles; }
/// A config can have it stand for a routine that a size query only looks for, or asks for
/// workspace.
int stand_in_succeed() { return 0; }

int cublasCreate_v2(Handle** handle) { return create(handle); }
int cublasSetStream_v2(Handle* handle, void* stream) {
  *handle = {.stream = stream, .math_mode = handle->math_mode};
  return 0;
}
int cusolverGetProperty(int property, int* value) {
  return version_part("STAND_IN_SOLVER_VERSION", property, value);
}
int cusolverDnCreate(Handle** handle) { return ++solver_handles, create(handle); }
int cusolverDnSetStream(Handle* handle, void* stream) { return handle->stream = stream, 0; }

EVERY_TYPE(S, Type::s)
EVERY_TYPE(D, Type::d)
EVERY_TYPE(C, Type::c)
EVERY_TYPE(Z, Type::z)
EIGENSOLVER(cusolverDnSsyevd, Type::s)
EIGENSOLVER(cusolverDnDsyevd, Type::d)
EIGENSOLVER(stand_in_Cheevd, Type::c)
EIGENSOLVER(stand_in_Zheevd, Type::z)

}  // extern "C"
