#include "backends/cpu/utilities.hpp"

#include <algorithm>
#include <atomic>

#include "backends/cpu/thread_pool.hpp"
#include "backends/cpu/workers.hpp"
#include "core/task.hpp"
#include "kernels/utilities/perform.hpp"

namespace solvent::cpu {
namespace {

struct LoneThread {
  /// Whether other threads work on the same matrices.
  bool shares_records;

  static bool leads() { return true; }
  static void sync() {}
  static bool any_piece(bool condition) { return condition; }

  void raise(unsigned* address, unsigned value) const {
    const std::atomic_ref word(*address);
    unsigned seen = word.load(std::memory_order_relaxed);
    if (!shares_records) return word.store(std::max(seen, value), std::memory_order_relaxed);
    while (seen < value && !word.compare_exchange_weak(seen, value)) {
    }
  }

  template <class Function>
  static void each(long long count, Function function) {
    for (long long i = 0; i < count; ++i) function(i);
  }

  template <class Function>
  static void each(const kernels::Piece& piece, Function function) {
    const int height = static_cast<int>(piece.height), width = static_cast<int>(piece.width);
    for (int col = 0; col < width; ++col) {
      for (int row = 0; row < height; ++row) function(row, col);
    }
  }

  template <class Load, class Use>
  static void each(const kernels::Piece& piece, Load load, Use use) {
    each(piece, [&](int row, int col) { use(load(row, col), row, col); });
  }

  template <class Value, class Combine>
  static Value reduce(Value value, Combine /*combine*/) {
    return value;
  }
};

template <int dtype>
void perform_pieces(const core::Task& task, const kernels::Grid& grid, long long first,
                    long long last, LoneThread team) {
  std::visit(
      // By value: a copy cannot alias what is written, so its fields stay in registers.
      [&](const auto step) {
        for (long long index = first; index < last; ++index) {
          kernels::perform<typename kernels::Element<dtype>::Type>(step, team,
                                                                   grid.piece(index, task.records));
        }
      },
      task.step);
}

class HostUtilities final : public core::Utilities {
 public:
  void run(core::Call& call, const core::Task& task) override {
    if (call.is_query()) return;
    static constexpr std::array by_dtype{perform_pieces<0>, perform_pieces<1>, perform_pieces<2>,
                                         perform_pieces<3>};
    const auto perform = by_dtype.at(static_cast<std::size_t>(task.dtype));
    const kernels::Grid grid = task.grid();
    const long long pieces = grid.pieces();

    constexpr long long entries_per_share = 1 << 16;
    const long long shares =
        std::min(pieces, grid.batch * grid.rows * grid.cols / entries_per_share);
    if (shares <= 1 || threads_for_this_step() == 1) return perform(task, grid, 0, pieces, {false});
    parallel_for(threads_for_this_step(), shares, [&](int /*worker*/, std::int64_t share) {
      perform(task, grid, pieces * share / shares, pieces * (share + 1) / shares, {true});
    });
  }
};

}  // namespace

core::Utilities& utilities() {
  static auto* instance = new HostUtilities;
  return *instance;
}

}  // namespace solvent::cpu
