// Plans and launches the kernels of kernels/sparse.
#include <algorithm>
#include <bit>

#include "backends/gpu/products.hpp"
#include "core/combine.hpp"
#include "core/sizes.hpp"
#include "kernels/sparse/arguments.hpp"

namespace solvent::gpu {
namespace {

using core::divided_up;
using core::Matrices;
using kernels::sparse_threads;
using kernels::strip_bytes;

/// Entries for a group of spmm: at least, at most, and in the passes over carries.
constexpr std::int64_t shortest_chunk = 32, longest_chunk = 512, carry_chunk = 64;
/// Lanes that fill a card several times over, and the most, which bounds the carries to 256 MiB.
constexpr std::int64_t ample_lanes = 1 << 20, most_lanes = 1 << 23;
/// Within every vendor's limit on a grid's threads.
constexpr std::int64_t most_threads = std::int64_t{1} << 30;

std::int64_t bytes_of(DType dtype) { return static_cast<std::int64_t>(size_of(dtype)); }

bool has_whole_strips(const Matrices& x) {
  const std::int64_t steps = (x.cols | x.row_stride | x.batch_stride) * bytes_of(x.dtype);
  return (reinterpret_cast<std::intptr_t>(x.data) | steps) % strip_bytes == 0;
}

/// One instance of either kernel.
struct SparseKernel {
  ProductOperation operation;
  DType dtype;
  bool wide;
  int lanes;

  static SparseKernel for_product(ProductOperation operation, const core::SparseProduct& product) {
    SparseKernel kernel{operation, product.x.dtype,
                        has_whole_strips(product.x) && has_whole_strips(product.y), 0};
    const auto strips = static_cast<unsigned>(std::min<std::int64_t>(kernel.strips(product), 32));
    kernel.lanes = static_cast<int>(std::bit_ceil(strips));
    return kernel;
  }

  std::int64_t strips(const core::SparseProduct& product) const {
    return wide ? product.x.cols * bytes_of(dtype) / strip_bytes : product.x.cols;
  }

  KernelSpec spec() const {
    const std::string name(name_of(operation));
    const bool single = real_of(dtype) == DType::float32;
    const bool sums = operation == ProductOperation::spmm;
    // Measured on an H100: more warps hide latency better than more loads in each do.
    const int flight = sums || lanes <= 4 ? 4 : 2, blocks = (sums ? 3 : 4) + (single ? 1 : 0);
    const int shared_bytes =
        sparse_threads / lanes * kernels::fetch_bytes_for(lanes, static_cast<int>(size_of(dtype)));
    return {.file = "kernels/sparse/" + name + ".hpp",
            .entry = "solvent_" + name,
            .constants = {{"SV_DTYPE", static_cast<int>(dtype)},
                          {"SV_WIDE", wide ? 1 : 0},
                          {"SV_LANES", lanes},
                          {"SV_FLIGHT", flight},
                          {"SV_BLOCKS", blocks}},
            .block_threads = sparse_threads,
            .shared_bytes = sums ? static_cast<std::size_t>(shared_bytes) : 0};
  }

  const Kernel& in(KernelLibrary& library) const {
    const std::uint64_t key = 1ULL << 62 | static_cast<std::uint64_t>(operation) << 16 |
                              static_cast<std::uint64_t>(dtype) << 8 | lanes << 1 | (wide ? 1 : 0);
    return library.get(key, [this] { return spec(); });
  }
};

/// Several rows to a chunk keep the lanes of a warp equally busy, and few keep a mesh's neighbours
/// in the cache. It does not depend on the alignment, so that a size query need not know that.
std::int64_t chunk_for(const core::SparseProduct& product) {
  const core::Sparse& pattern = product.pattern;
  const double lanes =
      static_cast<double>(product.x.batch) * static_cast<double>(pattern.entries) *
      static_cast<double>(divided_up(product.x.cols * bytes_of(product.x.dtype), strip_bytes));
  const auto for_lanes = [&](std::int64_t count) {
    return static_cast<std::int64_t>(
        std::min(lanes / static_cast<double>(count), static_cast<double>(pattern.entries)));
  };
  const std::int64_t wanted = std::min(
      {4 * divided_up(pattern.entries, pattern.rows), longest_chunk, for_lanes(ample_lanes)});
  return std::max({wanted, shortest_chunk, for_lanes(most_lanes)});
}

/// Calls `work` for parts of the batch that fit a grid.
template <class Work>
void in_grids(const core::SparseProduct& product, std::int64_t threads_each, const Work& work) {
  const std::int64_t most = std::max<std::int64_t>(most_threads / threads_each, 1);
  for (std::int64_t first = 0; first < product.x.batch; first += most) {
    core::SparseProduct part = product;
    for (Matrices* x : {&part.values, &part.x, &part.y}) {
      *x = x->slice(first, std::min(most, product.x.batch - first));
    }
    work(part);
  }
}

}  // namespace

void ProductKernels::spmm(core::Call& call, const core::SparseProduct& whole) {
  const core::Sparse& pattern = whole.pattern;
  const SparseKernel kernel = SparseKernel::for_product(ProductOperation::spmm, whole);
  const std::int64_t k = whole.x.cols, chunk = chunk_for(whole);
  const std::int64_t panels = divided_up(kernel.strips(whole), kernel.lanes);

  in_grids(whole, pattern.rows + 2 * k, [&](const core::SparseProduct& product) {
    const core::Call::Scope scope(call);
    const std::int64_t batch = product.x.batch;
    kernels::SpmmArguments arguments{.offsets = pattern.offsets,
                                     .columns = pattern.columns,
                                     .row_of = pattern.row_of,
                                     .values = operand(product.values),
                                     .dense = operand(product.y),
                                     .out = operand(product.x),
                                     .carries = {},
                                     .carry_rows = nullptr,
                                     .batch = batch,
                                     .summing_blocks = 0,
                                     .rows = static_cast<int>(pattern.rows),
                                     .entries = static_cast<int>(pattern.entries),
                                     .k = static_cast<int>(k),
                                     .chunk = static_cast<int>(chunk),
                                     .chunks = 0,
                                     .panels = static_cast<int>(panels),
                                     .epilogue = core::epilogue_of(product.alpha, product.beta)};
    std::int64_t scaling_blocks =
        product.beta == 1.0 ? 0 : divided_up(batch * pattern.rows, sparse_threads);
    for (bool splits = pattern.longest_row > chunk;; splits = true) {
      const std::int64_t chunks = divided_up(arguments.entries, arguments.chunk);
      const bool carries = splits && chunks > 1;
      arguments.chunks = static_cast<int>(chunks);
      arguments.summing_blocks = divided_up(batch * panels * chunks * kernel.lanes, sparse_threads);
      if (carries) {
        arguments.carries =
            operand(call.scratch(product.x.dtype, batch, k, 2 * chunks).transposed());
        arguments.carry_rows = static_cast<int*>(call.scratch(DType::int32, 1, 2 * chunks, 1).data);
      }
      if (!call.is_query()) {
        launcher_.launch(kernel.in(library_), arguments.summing_blocks + scaling_blocks,
                         &arguments);
      }
      if (!carries) break;
      scaling_blocks = 0;
      arguments.offsets = arguments.columns = nullptr;
      arguments.values = {};
      arguments.row_of = std::exchange(arguments.carry_rows, nullptr);
      arguments.dense = std::exchange(arguments.carries, {});
      arguments.entries = static_cast<int>(2 * chunks);
      arguments.chunk = carry_chunk;
    }
  });
}

void ProductKernels::sddmm(core::Call& call, const core::SparseProduct& whole) {
  if (call.is_query()) return;
  const core::Sparse& pattern = whole.pattern;
  const Kernel& kernel = SparseKernel::for_product(ProductOperation::sddmm, whole).in(library_);
  const std::int64_t blocks = divided_up(pattern.entries, sparse_threads);
  in_grids(whole, blocks * sparse_threads, [&](const core::SparseProduct& product) {
    const kernels::SddmmArguments arguments{pattern.columns,
                                            pattern.row_of,
                                            operand(product.values),
                                            operand(product.x),
                                            operand(product.y),
                                            static_cast<int>(pattern.entries),
                                            static_cast<int>(product.x.cols),
                                            static_cast<int>(blocks),
                                            core::epilogue_of(product.alpha, product.beta)};
    launcher_.launch(kernel, blocks * product.x.batch, &arguments);
  });
}

std::vector<KernelSpec> sparse_kernel_specs(ProductOperation operation, DType dtype) {
  std::vector<KernelSpec> specs;
  for (int lanes = 1; lanes <= 32; lanes *= 2) {
    specs.push_back(SparseKernel{operation, dtype, true, lanes}.spec());
    if (dtype == DType::complex128) continue;
    specs.push_back(SparseKernel{operation, dtype, false, lanes}.spec());
  }
  return specs;
}

}  // namespace solvent::gpu
