// Solvent's form that writes to the caller's memory, on row-major matrices, with a status array.
#include "solvent/solvent.hpp"

#include <vector>

#include "task.hpp"

namespace {

using namespace solvent;

void run(const Task& task, std::int64_t repeats) {
  static const Queue queue("cpu");
  static std::vector<std::int32_t> statuses;
  statuses.resize(task.batch);
  const DType dtype = task.is_double != 0 ? DType::float64 : DType::float32;
  const std::int64_t batch = task.batch, m = task.m, n = task.n;
  const ConstView a(task.a, dtype, {batch, m, n}), b(task.b, dtype, {batch, m, 1});
  const auto matrix = [&](int i, std::int64_t cols) {
    return View(task.out[i], dtype, {batch, n, cols});
  };
  const auto vector = [&](int i) { return View(task.out[i], dtype, {batch, n}); };
  Options options;
  options.status = View(statuses.data(), {batch});
  options.route = task.choice;
  while (repeats-- > 0) {
    switch (task.factorization) {
      case Factorization::cholesky:
        cholesky(queue, a, matrix(0, n), options);
        break;
      case Factorization::solve:
        solve(queue, a, b, matrix(0, 1), options);
        break;
      case Factorization::qr:
        qr(queue, a, matrix(0, n), matrix(1, n), options);
        break;
      case Factorization::lstsq:
        lstsq(queue, a, b, {.x = matrix(0, 1)}, options);
        break;
      case Factorization::eigh:
        eigh(queue, a, vector(0), matrix(1, n), options);
        break;
      case Factorization::svd:
        svd(queue, a, matrix(0, n), vector(1), matrix(2, n), options);
        break;
    }
  }
}

}  // namespace

const char* run_task(const Task* task, std::int64_t repeats) {
  static std::string message;
  try {
    run(*task, repeats);
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}
