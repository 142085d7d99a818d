// What this machine offers: devices, libraries, routes and the kernel cache.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "solvent/dtype.hpp"
#include "solvent/export.hpp"
#include "solvent/queue.hpp"

namespace solvent {

SOLVENT_API std::string_view version();

/// One for each function of linalg.hpp, under the same name.
enum class Operation : std::int32_t {
  cholesky,
  cholesky_solve,
  lu_factor,
  lu_solve,
  solve,
  solve_triangular,
  inv,
  det,
  slogdet,
  qr,
  qr_r,
  qr_reflectors,
  form_q,
  apply_q,
  lstsq,
  pinv,
  matrix_rank,
  eigh,
  eigvalsh,
  svd,
  svdvals,
  qr_pivoted,
};

SOLVENT_API std::vector<Operation> all_operations();
SOLVENT_API std::string_view name_of(Operation operation);
SOLVENT_API std::optional<Operation> operation_named(std::string_view name);

/// One for each function of products.hpp and sparse.hpp, under the same name.
enum class ProductOperation : std::int32_t { matmul, spmm, sddmm, csr2coo, coo2csr };

SOLVENT_API std::vector<ProductOperation> all_products();
SOLVENT_API std::string_view name_of(ProductOperation operation);
SOLVENT_API std::optional<ProductOperation> product_named(std::string_view name);

/// "ok", "not finite", "singular at pivot 2" and so on.
SOLVENT_API std::string describe_status(Operation operation, std::int32_t status);

/// The values of Options::route that can serve `batch` matrices of m x n on this queue: "own",
/// "vendor" (the best of the vendor's routines), and "vendor:NAME" where there is a choice.
SOLVENT_API std::vector<std::string> routes(const Queue& queue, Operation operation, DType dtype,
                                            std::int64_t m, std::int64_t n, std::int64_t batch = 1);

/// The same for a product. `size` is matmul's largest dimension.
SOLVENT_API std::vector<std::string> routes(const Queue& queue, ProductOperation operation,
                                            DType dtype, std::int64_t size = 1);

struct DeviceReport {
  std::string name;         ///< For Queue's constructor.
  std::string description;  ///< Model, memory, cores.
};

struct LibraryReport {
  std::string name;
  std::string path;                         ///< Empty if it was not loaded.
  std::string version;                      ///< Empty if unknown.
  std::string problem;                      ///< Why it is missing, with the places tried.
  std::string advice;                       ///< What to install.
  std::vector<std::string> absent_symbols;  ///< Optional ones; each only removes a route.
};

struct BackendReport {
  std::string name;
  std::string problem;  ///< Why it has no usable device; empty if it has one.
  std::vector<DeviceReport> devices;
  std::vector<LibraryReport> libraries;
  std::vector<std::string> notes;  ///< The kernel cache's place, variables that matter.
};

/// Loads every back end's libraries and reports on them. A missing one is no error.
SOLVENT_API std::vector<BackendReport> diagnose();

/// Kernels to compile ahead of their first use. An empty list means all.
struct WarmRequest {
  /// Such as "sm_90". Empty: those of the cards present. With one given, no card is needed.
  std::vector<std::string> architectures{};
  std::vector<Operation> operations{};
  std::vector<DType> dtypes{};
  struct Shape {
    std::int64_t m, n;
  };
  std::vector<Shape> shapes{};
  /// Called after each kernel, from one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> progress{};
  /// One list with `operations`: all of both only if both are empty. A shape is that of matmul's
  /// result, with any inner size.
  std::vector<ProductOperation> products{};
};

struct WarmReport {
  std::size_t compiled = 0;
  std::size_t already_cached = 0;
  double slowest_seconds = 0;
  std::string slowest_kernel;
  std::string directory;
};

/// Fills the kernel cache on disk, on all cores.
SOLVENT_API WarmReport warm(const WarmRequest& request);

}  // namespace solvent
