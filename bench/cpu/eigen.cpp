// Eigen's fixed-size types, for n = ORDER, on column-major matrices.
#include "task.hpp"

#if __has_include(<Eigen/Dense>)
#include <Eigen/Dense>

namespace {

constexpr int n = ORDER;

template <class T, int rows, int cols>
auto at(const void* batch, std::int64_t i) {
  return Eigen::Map<Eigen::Matrix<T, rows, cols>>(static_cast<T*>(const_cast<void*>(batch)) +
                                                  i * rows * cols);
}

template <class T>
void run(const Task& task) {
  using Square = Eigen::Matrix<T, n, n>;
  const auto each = [&](auto work) {
    for (std::int64_t i = 0; i < task.batch; ++i) work(i, at<T, n, n>(task.a, i));
  };
  const auto square = [&](int output, std::int64_t i) { return at<T, n, n>(task.out[output], i); };
  const auto vector = [&](int output, std::int64_t i) { return at<T, n, 1>(task.out[output], i); };
  switch (task.factorization) {
    case Factorization::cholesky:
      return each([&](auto i, auto a) { square(0, i) = Eigen::LLT<Square>(a).matrixL(); });
    case Factorization::solve:
      return each([&](auto i, auto a) {
        vector(0, i) = Eigen::PartialPivLU<Square>(a).solve(at<T, n, 1>(task.b, i));
      });
    case Factorization::qr:
      return each([&](auto i, auto a) {
        const Eigen::HouseholderQR<Square> qr(a);
        square(0, i) = qr.householderQ();
        square(1, i) = qr.matrixQR().template triangularView<Eigen::Upper>();
      });
    case Factorization::lstsq:
      return each([&](auto i, auto /*square*/) {
        const Eigen::HouseholderQR<Eigen::Matrix<T, 2 * n, n>> qr(at<T, 2 * n, n>(task.a, i));
        vector(0, i) = qr.solve(at<T, 2 * n, 1>(task.b, i));
      });
    case Factorization::eigh:
      return each([&](auto i, auto a) {
        const Eigen::SelfAdjointEigenSolver<Square> solver(a);
        vector(0, i) = solver.eigenvalues();
        square(1, i) = solver.eigenvectors();
      });
    case Factorization::svd:
      return each([&](auto i, auto a) {
        const Eigen::JacobiSVD<Square> svd(a, Eigen::ComputeFullU | Eigen::ComputeFullV);
        square(0, i) = svd.matrixU();
        vector(1, i) = svd.singularValues();
        square(2, i) = svd.matrixV().transpose();
      });
  }
}

}  // namespace

const char* run_task(const Task* task, std::int64_t repeats) {
  while (repeats-- > 0) task->is_double != 0 ? run<double>(*task) : run<float>(*task);
  return nullptr;
}

#else

const char* run_task(const Task* /*task*/, std::int64_t /*repeats*/) {
  return "built without Eigen: install libeigen3-dev, and run cmake";
}

#endif
