#include "backends/cpu/utilities.hpp"

#include <algorithm>
#include <atomic>

#include "backends/cpu/quick_tasks.hpp"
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

template <class T, class Step>
bool perform_quickly(const Step& step, const LoneThread& team, const kernels::Piece& piece) {
  if constexpr (std::is_floating_point_v<T> && std::is_same_v<Step, kernels::Transfer>) {
    const kernels::Treatment<T> treatment(step, *piece.record);
    if (treatment.is_idle()) return true;
    kernels::Seen seen{0, 0, 0};
    if (!transfer_quickly(treatment, piece, seen)) return false;
    if (step.manner.survey != kernels::Survey::none) treatment.enter(team, seen);
    return true;
  } else if constexpr (std::is_floating_point_v<T> && std::is_same_v<Step, kernels::Signs>) {
    return fix_sign_quickly<T>(step, piece);
  } else {
    return false;
  }
}

template <int dtype>
void perform_pieces(const core::Task& task, const kernels::Grid& grid, long long first,
                    long long last, LoneThread team) {
  std::visit(
      // By value: a copy cannot alias what is written, so its fields stay in registers.
      [&](const auto step) {
        using T = typename kernels::Element<dtype>::Type;
        for (long long index = first; index < last; ++index) {
          const kernels::Piece piece = grid.piece(index, task.records);
          if (!perform_quickly<T>(step, team, piece)) kernels::perform<T>(step, team, piece);
        }
      },
      task.step);
}

/// The quick way through a Transfer gains from longer columns than a task's own pieces have.
kernels::Grid grid_of(const core::Task& task) {
  const auto* transfer = std::get_if<kernels::Transfer>(&task.step);
  if (transfer == nullptr || is_complex(task.dtype) || transfer->to.rows <= 32) return task.grid();
  return core::tiles_of(transfer->to, 128, 256);
}

class HostUtilities final : public core::Utilities {
 public:
  void run(core::Call& call, const core::Task& task) override {
    if (call.is_query()) return;
    static constexpr std::array by_dtype{perform_pieces<0>, perform_pieces<1>, perform_pieces<2>,
                                         perform_pieces<3>};
    const auto perform = by_dtype.at(static_cast<std::size_t>(task.dtype));
    const kernels::Grid grid = grid_of(task);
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
