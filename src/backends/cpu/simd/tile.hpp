// A matrix of lanes in the worker's memory, as a view with two strides. Transposing or reversing
// a view lets one routine serve rows and columns, and both triangles.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "kernels/extended_sum.hpp"

namespace solvent::kernels {

template <class E>
struct Grid {
  E* data;
  Index rows, cols;
  Index row_step, col_step;

  SV_INLINE E& operator()(Index i, Index j = 0) const { return data[i * row_step + j * col_step]; }

  SV_INLINE Grid block(Index i, Index j, Index height, Index breadth) const {
    return {data + i * row_step + j * col_step, height, breadth, row_step, col_step};
  }
  SV_INLINE Grid from(Index i, Index j) const { return block(i, j, rows - i, cols - j); }
  SV_INLINE Grid top(Index count) const { return block(0, 0, count, cols); }
  SV_INLINE Grid left(Index count) const { return block(0, 0, rows, count); }
  SV_INLINE Grid column(Index j) const { return block(0, j, rows, 1); }
  SV_INLINE Grid transposed() const { return {data, cols, rows, col_step, row_step}; }
  SV_INLINE Grid upside_down() const {
    return {data + (rows - 1) * row_step, rows, cols, -row_step, col_step};
  }
  /// Turns an upper triangle into a lower one.
  SV_INLINE Grid reversed() const { return upside_down().transposed().upside_down().transposed(); }
};

using Tile = Grid<T>;
using Reals = Grid<R>;
using Counts = Grid<Count>;

/// Column-major and uninitialised. An odd pitch spreads a row over the sets of the cache.
template <class E = T>
SV_INLINE Grid<E> make_tile(Worker& worker, Index rows, Index cols = 1) {
  const Index pitch = rows | 1;
  return {static_cast<E*>(worker.allocate(pitch * cols, sizeof(E))), rows, cols, 1, pitch};
}

/// Calls `function(i, j)` for each entry.
template <class E, class Function>
SV_INLINE void for_entries(const Grid<E>& tile, Function function) {
  for (Index j = 0; j < tile.cols; ++j) {
    for (Index i = 0; i < tile.rows; ++i) function(i, j);
  }
}

inline void clear(Tile tile) {
  for_entries(tile, [&](Index i, Index j) { tile(i, j) = T(0); });
}

inline void set_identity(Tile tile) {
  clear(tile);
  for (Index i = 0; i < min(tile.rows, tile.cols); ++i) tile(i, i) = T(1);
}

inline void copy(Tile from, Tile to) {
  for_entries(from, [&](Index i, Index j) { to(i, j) = from(i, j); });
}

/// Zeroes what lies below the diagonal.
inline void keep_upper(Tile tile) {
  for (Index j = 0; j < tile.cols; ++j) {
    for (Index i = j + 1; i < tile.rows; ++i) tile(i, j) = T(0);
  }
}

inline void conjugate(Tile tile) {
  if (is_complex) for_entries(tile, [&](Index i, Index j) { tile(i, j) = conj(tile(i, j)); });
}

/// The largest binade among the entries.
inline R magnitude(Tile tile) {
  R largest = 0;
  for (Index j = 0; j < tile.cols; ++j) {
    R in_column = 0;
    for (Index i = 0; i < tile.rows; ++i) in_column = max(in_column, binade(tile(i, j)));
    largest = max(largest, in_column);
  }
  return largest;
}

/// The same for the entries on and below the diagonal.
inline R lower_magnitude(Tile tile) {
  R largest = 0;
  for (Index j = 0; j < tile.cols; ++j) {
    R in_column = 0;
    for (Index i = j; i < tile.rows; ++i) in_column = max(in_column, binade(tile(i, j)));
    largest = max(largest, in_column);
  }
  return largest;
}

SV_INLINE Condition is_finite(R largest_binade) { return largest_binade < infinity; }

template <class E>
SV_INLINE void exchange_if(Condition condition, E& x, E& y) {
  const E first = x, second = y;
  x = select(condition, second, first);
  y = select(condition, first, second);
}

/// As exchange_rows, for the first `count` columns, whose entries of row k stay in registers.
template <int count, class E>
SV_INLINE void exchange_in_columns(const Grid<E>& tile, Index k, Count chosen, Index first) {
  E held[count];
  SV_UNROLL
  for (int j = 0; j < count; ++j) held[j] = tile(k, j);
  for (Index i = first; i < tile.rows; ++i) {
    const Condition here = chosen == Count(i);
    SV_UNROLL
    for (int j = 0; j < count; ++j) exchange_if(here, held[j], tile(i, j));
  }
  SV_UNROLL
  for (int j = 0; j < count; ++j) tile(k, j) = held[j];
}

/// Exchanges row k with each matrix's `chosen` row, which is not before `first`.
template <class E>
void exchange_rows(Grid<E> tile, Index k, Count chosen, Index first) {
  // Among few rows most are chosen, and a test would only be mispredicted.
  if (tile.rows - first < 2 * width) {
    constexpr int together = 3;
    Index j = 0;
    for (; j + together <= tile.cols; j += together) {
      exchange_in_columns<together>(tile.from(0, j), k, chosen, first);
    }
    for (; j < tile.cols; ++j) exchange_in_columns<1>(tile.from(0, j), k, chosen, first);
    return;
  }
  for (Index i = first; i < tile.rows; ++i) {
    const Condition here = chosen == Count(i);
    if (!any(here)) continue;
    for (Index j = 0; j < tile.cols; ++j) exchange_if(here, tile(k, j), tile(i, j));
  }
}

/// The first i in [first, end) with the largest `size_of(i)`.
template <class Size>
SV_INLINE Count index_of_largest(Index first, Index end, Size size_of) {
  Count chosen(first);
  R largest = size_of(first);
  for (Index i = first + 1; i < end; ++i) {
    const R size = size_of(i);
    const Condition larger = size > largest;
    chosen = select(larger, Count(i), chosen);
    largest = select(larger, size, largest);
  }
  return chosen;
}

/// The status of each matrix. The first failure stands, unless a later one is `not_finite`.
class Verdict {
 public:
  SV_INLINE void fail_if(Condition failed, Index status) {
    status_ = select(failed && is_ok(), Count(status), status_);
  }
  SV_INLINE void require_finite(Condition finite) {
    status_ = select(finite, status_, Count(not_finite));
  }
  SV_INLINE Condition is_ok() const { return status_ == Count(ok); }
  SV_INLINE Condition was_finite() const { return !(status_ == Count(not_finite)); }
  SV_INLINE Count status() const { return status_; }

 private:
  Count status_ = Count(ok);
};

}  // namespace solvent::kernels
