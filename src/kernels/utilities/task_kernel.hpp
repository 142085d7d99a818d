// A task (SV_TASK, its place in Tasks) on one element type (SV_DTYPE). A block is cut into teams of
// neighbouring threads, from one thread for a tiny piece to the whole block for a long one, and
// each team takes a piece at a time. Shared memory holds one value a thread, for reductions.
#pragma once

#include "kernels/utilities/arguments.hpp"
#include "kernels/utilities/perform.hpp"

namespace solvent::kernels {

struct BlockTeam {
  int lane, size;
  /// A team past the last piece only keeps the others company at barriers.
  bool active;

  SV_INLINE bool leads() const { return active && lane == 0; }
  SV_INLINE void raise(unsigned* address, unsigned value) const { atomic_max(address, value); }
  SV_INLINE void sync() const { sync_block(); }
  SV_INLINE bool any_piece(bool condition) const {
    sync_block();
    const BlockTeam block{thread_index(), utility_threads, true};
    return block.reduce(condition ? 1 : 0, [](int a, int b) { return a | b; }) != 0;
  }

  template <class Function>
  SV_INLINE void each(long long count, Function function) const {
    if (!active) return;
    SV_UNROLL_BY(4)
    for (long long i = lane; i < count; i += size) function(i);
  }

  template <class Function>
  SV_INLINE void each(const Piece& piece, Function function) const {
    SV_NO_UNROLL
    for (Walk walk(*this, piece); walk.goes_on(); walk.advance()) function(walk.row, walk.col);
  }

  /// Calls `use(load(row, col), row, col)`, with several loads under way at once.
  template <class Load, class Use>
  SV_INLINE void each(const Piece& piece, Load load, Use use) const {
    using Value = decltype(load(0, 0));
    constexpr int group = 64 / sizeof(Value);
    SV_NO_UNROLL
    for (Walk walk(*this, piece); walk.goes_on();) {
      Value values[group];
      Walk ahead = walk;
      SV_UNROLL
      for (int i = 0; i < group; ++i, ahead.advance()) {
        values[i] = ahead.goes_on() ? load(ahead.row, ahead.col) : Value(0);
      }
      SV_UNROLL
      for (int i = 0; i < group; ++i, walk.advance()) {
        if (walk.goes_on()) use(values[i], walk.row, walk.col);
      }
    }
  }

  template <class Value, class Combine>
  SV_INLINE Value reduce(Value value, Combine combine) const {
    static_assert(sizeof(Value) <= reduction_bytes);
    if (size == 1) return value;
    Value* values =
        reinterpret_cast<Value*>(shared_memory() + (thread_index() - lane) * reduction_bytes);
    values[lane] = value;
    meet();
    SV_NO_UNROLL
    for (int half = size / 2; half > 0; half /= 2) {
      if (lane < half) values[lane] = combine(values[lane], values[lane + half]);
      meet();
    }
    value = values[0];
    meet();
    return value;
  }

 private:
  SV_INLINE void meet() const {
    if (size <= SV_WARP_SIZE) {
      sync_warp();
    } else {
      sync_block();
    }
  }

  /// This thread's entries of a piece, column by column.
  struct Walk {
    int height, width, row, col, down, across;

    SV_INLINE Walk(const BlockTeam& team, const Piece& piece)
        : height(max(static_cast<int>(piece.height), 1)),
          width(team.active && piece.height > 0 ? static_cast<int>(piece.width) : 0),
          row(team.lane % height),
          col(team.lane / height),
          down(team.size % height),
          across(team.size / height) {}

    SV_INLINE bool goes_on() const { return col < width; }
    SV_INLINE void advance() {
      row += down;
      col += row >= height ? across + 1 : across;
      row -= row >= height ? height : 0;
    }
  };
};

template <int index, class First, class... Rest>
struct Nth : Nth<index - 1, Rest...> {};
template <class First, class... Rest>
struct Nth<0, First, Rest...> {
  using Type = First;
};

template <class... Task>
struct Choice {
  template <int index>
  using At = Nth<index, Task...>;
};

SV_KERNEL(solvent_task, TaskArguments, utility_threads, 2) {
  using Task = Tasks<Choice>::At<SV_TASK>::Type;
  const int teams = utility_threads / args.team_size;
  const long long pieces = args.grid.pieces();
  for (long long first = block_index() * teams; first < pieces; first += block_count() * teams) {
    const long long index = first + thread_index() / args.team_size;
    const BlockTeam team{thread_index() % args.team_size, args.team_size, index < pieces};
    perform<Element<SV_DTYPE>::Type>(*reinterpret_cast<const Task*>(args.task), team,
                                     args.grid.piece(min(index, pieces - 1), args.records));
  }
}

}  // namespace solvent::kernels
