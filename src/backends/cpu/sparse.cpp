// Shares sparse products out among threads, by whole rows, so that results do not depend on the
// number of threads.
#include "backends/cpu/sparse.hpp"

#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/sparse_rows.hpp"
#include "backends/cpu/thread_pool.hpp"

namespace solvent::cpu {
namespace {

using core::SparseProduct;

struct Share {
  const SparseProduct& product;
  bool samples;
  std::int64_t matrix, first_row, end_row;
};

template <int dtype, int bytes>
[[gnu::always_inline]] inline void compute(const Share& share) {
  const SparseRows<typename kernels::Element<dtype>::Type, bytes> rows(share.product, share.matrix);
  if (share.samples) return rows.sddmm(share.first_row, share.end_row);
  rows.spmm(share.first_row, share.end_row);
}

#if defined(__x86_64__)
template <int dtype>
[[gnu::target("avx2,fma")]] void compute_with_avx2(const Share& share) {
  compute<dtype, 32>(share);
}
#endif

template <int dtype>
void compute_as_best(const Share& share) {
#if defined(__x86_64__)
  if (instruction_set() >= InstructionSet::avx2) return compute_with_avx2<dtype>(share);
#endif
  compute<dtype, 16>(share);
}

}  // namespace

void run_sparse(const SparseProduct& product, bool samples) {
  static constexpr std::array by_dtype{compute_as_best<0>, compute_as_best<1>, compute_as_best<2>,
                                       compute_as_best<3>};
  const core::Sparse& pattern = product.pattern;
  const std::int64_t batch = product.x.batch, items = pattern.entries + pattern.rows;
  constexpr double elements_per_thread = 2e5;
  const double worthwhile = static_cast<double>(batch * items) *
                            static_cast<double>(product.x.cols + 8) / elements_per_thread;
  const auto threads = static_cast<int>(std::clamp<double>(worthwhile, 1, thread_count()));
  const std::int64_t shares = threads == 1 ? 1 : (8 * threads + batch - 1) / batch;

  // Each row counts as an entry more.
  const auto first_row = [&](std::int64_t share) {
    const auto is_before = [&](const std::int32_t& offset) {
      return offset + (&offset - pattern.offsets) < items * share / shares;
    };
    return std::partition_point(pattern.offsets, pattern.offsets + pattern.rows, is_before) -
           pattern.offsets;
  };
  parallel_for(threads, batch * shares, [&](int /*worker*/, std::int64_t index) {
    const std::int64_t share = index % shares;
    by_dtype.at(static_cast<std::size_t>(product.x.dtype))(
        {product, samples, index / shares, first_row(share), first_row(share + 1)});
  });
}

}  // namespace solvent::cpu
