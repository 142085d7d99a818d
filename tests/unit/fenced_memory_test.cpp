// OpenBLAS's complex gemv reads one step past a strided vector, which for a row of a matrix lies in
// the column after its last. Here every array and every piece of scratch memory ends at a fence.
#include <sys/mman.h>

#include <complex>
#include <random>

#include "support.hpp"

namespace solvent::unit {
namespace {

class FencedMemory : public testing::TestWithParam<DType> {
 protected:
  void* allocate(std::size_t bytes) {
    constexpr std::size_t fence = 1 << 16;
    const std::size_t room = (bytes / fence + 1) * fence;
    void* start = mmap(nullptr, room + fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mappings.emplace_back(start, [=](void* memory) { munmap(memory, room + fence); });
    EXPECT_EQ(mprotect(start, room, PROT_READ | PROT_WRITE), 0);
    return static_cast<std::byte*>(start) + room - bytes;
  }

  /// Column-major, so that LAPACK may work in it.
  View matrix(std::int64_t m, std::int64_t n) {
    return {allocate(m * n * size_of(GetParam())), GetParam(), {m, n}, {1, m}};
  }
  View values(std::int64_t n) {
    return {allocate(n * size_of(real_of(GetParam()))), real_of(GetParam()), {n}};
  }
  View random_matrix(std::int64_t m, std::int64_t n) {
    const View a = matrix(m, n);
    const auto fill = [&]<class Real>(Real* parts) {
      std::uniform_real_distribution<Real> draw(-1, 1);
      std::generate_n(parts, 2 * m * n, [&] { return draw(random); });
    };
    GetParam() == DType::complex64 ? fill(static_cast<float*>(a.data()))
                                   : fill(static_cast<double*>(a.data()));
    return a;
  }

  Queue queue{"cpu"};
  std::mt19937 random{1};
  std::vector<std::shared_ptr<void>> mappings;
};

TEST_P(FencedMemory, IsEnoughForLapack) {
  std::int32_t status = 0;
  const Options options{.status = View(&status, {}),
                        .route = "vendor",
                        .allocator = {[](void* self, std::size_t bytes, void* /*stream*/) {
                                        return static_cast<decltype(this)>(self)->allocate(bytes);
                                      },
                                      [](void*, void*, void*) {}, this}};
  const auto expect_ok = [&] { EXPECT_EQ(std::exchange(status, -9), status::ok); };
  for (const std::int64_t m : {70, 71, 141}) {
    for (const std::int64_t n : {70, 71, 141}) {
      const std::int64_t k = std::min(m, n);
      const View a = random_matrix(m, n);
      svd(queue, a, matrix(m, k), values(k), matrix(k, n), options);
      expect_ok();
      svdvals(queue, a, values(k), options);
      expect_ok();
      pinv(queue, a, matrix(n, m), options);
      expect_ok();
      qr(queue, a, matrix(m, k), matrix(k, n), options);
      expect_ok();
      if (m != n) continue;
      eigh(queue, a, values(n), matrix(n, n), options);
      expect_ok();
      inv(queue, a, matrix(n, n), options);
      expect_ok();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Complex, FencedMemory,
                         testing::Values(DType::complex64, DType::complex128));

}  // namespace
}  // namespace solvent::unit
