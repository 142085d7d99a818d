#include "backends/gpu/utilities.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <set>

#include "core/sizes.hpp"
#include "core/task.hpp"
#include "kernels/utilities/arguments.hpp"

namespace solvent::gpu {
namespace {

using kernels::utility_threads;

/// A kernel for each task, as a call needs only a few and all together take seconds to compile.
/// After theirs come the kinds for large Transfers and for plain Combines.
constexpr std::size_t tiles_kind = std::variant_size_v<kernels::Tasks<std::variant>>;
constexpr std::size_t finish_kind = tiles_kind + 1;

long long tile_side_of(DType dtype) {
  return visit_dtype(dtype, [](auto zero) { return kernels::tile_side<sizeof(zero)>; });
}

KernelSpec spec_of(std::size_t kind, DType dtype) {
  std::vector<std::pair<std::string, int>> constants{{"SV_DTYPE", static_cast<int>(dtype)}};
  if (kind == finish_kind) {
    return {"kernels/utilities/finish_kernel.hpp", "solvent_finish", constants, utility_threads, 0};
  }
  if (kind != tiles_kind) {
    constants.emplace_back("SV_TASK", static_cast<int>(kind));
    return {"kernels/utilities/task_kernel.hpp", "solvent_task", constants, utility_threads,
            std::size_t{utility_threads} * kernels::reduction_bytes};
  }
  const auto side = static_cast<std::size_t>(tile_side_of(dtype));
  return {"kernels/utilities/tile_kernel.hpp", "solvent_tiles", constants, utility_threads,
          side * (side + 1) * size_of(dtype)};
}

/// A Transfer in place mostly finds that it has nothing to do, which few threads find soonest.
bool is_mostly_idle(const kernels::Transfer* transfer) {
  return transfer != nullptr && transfer->in_place &&
         transfer->manner.survey == kernels::Survey::none &&
         transfer->manner.outside == kernels::Outside::leave && !transfer->manner.conjugate;
}

/// Blocks loop over what the grid does not cover. A few waves of them repay their set-up, and an
/// odd number shares out a triangle evenly.
std::int64_t most_blocks(const kernels::Transfer* transfer) {
  return is_mostly_idle(transfer) ? 263 : 1583;
}

/// As many entries a thread as leave enough threads to fill the card, up to `most`.
int team_size_for(const kernels::Grid& grid, long long most) {
  const long long entries = grid.height * grid.width;
  const long long each = std::clamp<long long>(grid.pieces() * entries >> 16, 1, most);
  // Neighbouring threads must still use whole sectors of memory.
  const long long threads = std::max(entries / each, std::min(entries / 4, 8LL));
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<long long>(threads, 1, utility_threads))));
}

/// Pieces of even size, of about `area` entries.
kernels::Grid pieces_of(const kernels::Block& to, long long area) {
  constexpr long long line = 32;
  const auto share = [](long long size, long long most) {
    return core::divided_up(size, core::divided_up(size, std::max(most, 1LL)));
  };
  const long long height = share(to.rows, std::max(area / to.cols / line * line, 4 * line));
  return core::tiles_of(to, height, share(to.cols, core::divided_up(area, height)));
}

/// Tiles that are partly empty are slow, but only tiles transpose a large matrix well.
bool suits_tiles(const kernels::Transfer& transfer, long long side) {
  const auto& [from, to, manner, in_place] = transfer;
  if (std::min(to.rows, to.cols) <= 32 || is_mostly_idle(&transfer)) return false;
  const bool transposes = std::abs(from.row_stride) > std::abs(from.col_stride);
  const bool whole = to.rows % side == 0 && to.cols % side == 0;
  return whole || std::min(to.rows, to.cols) > (transposes ? 2 : 6) * side;
}

/// If the task suits finish_kernel.hpp.
std::optional<kernels::FinishArguments> as_finish(const core::Task& task) {
  const auto* combine = std::get_if<kernels::Combine>(&task.step);
  if (combine == nullptr) return {};
  const auto& [from, to, bias, epilogue, from_storage, to_storage, conjugate] = *combine;
  const auto is_packed = [](const kernels::Block& x) {
    return x.row_stride == 1 && (x.cols == 1 || x.col_stride == x.rows) &&
           (x.batch == 1 || x.batch_stride == x.rows * x.cols);
  };
  const long long column_bytes = to.rows * to.element_bytes;
  const long long per_column = column_bytes / kernels::finish_bytes;
  const long long packs = per_column * to.cols * to.batch;
  const bool suits =
      from.data == to.data && is_packed(from) && is_packed(to) && !conjugate &&
      to_storage == kernels::Storage::whole && epilogue.alpha.re == 1 && epilogue.alpha.im == 0 &&
      epilogue.beta.is_zero() && packs <= INT32_MAX &&
      (reinterpret_cast<std::intptr_t>(to.data) | column_bytes) % kernels::finish_bytes == 0;
  if (!suits) return {};
  return kernels::FinishArguments{to.data,
                                  bias,
                                  static_cast<unsigned>(packs),
                                  static_cast<unsigned>(per_column),
                                  static_cast<unsigned>(to.cols),
                                  epilogue};
}

}  // namespace

void UtilityKernels::run(core::Call& call, const core::Task& task) {
  kernels::Grid grid = task.grid();
  if (call.is_query() || grid.pieces() == 0) return;

  const auto* transfer = std::get_if<kernels::Transfer>(&task.step);
  const auto launch = [&](std::size_t kind, std::int64_t blocks, const void* arguments) {
    const std::uint64_t key = 1ULL << 63 | kind << 8 | static_cast<std::uint64_t>(task.dtype);
    const Kernel& kernel =
        library_.get(key, [kind, dtype = task.dtype] { return spec_of(kind, dtype); });
    launcher_.launch(kernel, kind == finish_kind ? blocks : std::min(blocks, most_blocks(transfer)),
                     arguments);
  };

  if (const auto arguments = as_finish(task)) {
    return launch(finish_kind, (arguments->packs + utility_threads - 1LL) / utility_threads,
                  &*arguments);
  }

  if (const long long side = tile_side_of(task.dtype);
      transfer != nullptr && suits_tiles(*transfer, side)) {
    const kernels::TileArguments arguments{core::tiles_of(transfer->to, side, side), task.records,
                                           *transfer};
    launch(tiles_kind, arguments.grid.pieces(), &arguments);
    return;
  }

  const long long most_each = is_mostly_idle(transfer) ? 1024 : 64;
  if (transfer != nullptr) grid = pieces_of(transfer->to, 32 * most_each);
  kernels::TaskArguments arguments{grid, task.records, team_size_for(grid, most_each), {}};
  std::visit(
      [&](const auto& step) {
        static_assert(sizeof(step) <= sizeof(arguments.task));
        std::memcpy(arguments.task, &step, sizeof(step));
      },
      task.step);
  const int teams = utility_threads / arguments.team_size;
  launch(task.step.index(), (grid.pieces() + teams - 1) / teams, &arguments);
}

std::vector<KernelSpec> utility_kernel_specs(const Target& /*target*/, DType dtype) {
  std::vector<KernelSpec> specs;
  // The real type serves spectra, and float32 the tasks that have no use for a type.
  for (const DType used : std::set{dtype, real_of(dtype), DType::float32}) {
    for (std::size_t kind = 0; kind <= finish_kind; ++kind) specs.push_back(spec_of(kind, used));
  }
  return specs;
}

}  // namespace solvent::gpu
