// The tasks that mend what a vendor's routine is known to get wrong. Each finds out on the device
// whether there is anything to mend, which is seldom.
#pragma once

#include "kernels/utilities/spectra.hpp"

namespace solvent::kernels {

/// Moves item i to places[i], where `item(i)` is a reference, one cycle after the other.
template <class Place, class Item>
SV_INLINE void permute(long long count, Place places, Item item) {
  for (long long first = 0; first < count; ++first) {
    long long next = places(first);
    while (next > first) next = places(next);
    if (next < first) continue;
    for (next = places(first); next != first; next = places(next)) {
      const auto moved = item(next);
      item(next) = item(first);
      item(first) = moved;
    }
  }
}

template <class T, class Team>
SV_INLINE void perform(const SortSpectrum& task, const Team& team, const Piece& piece) {
  using Real = RealOf<T>;
  const long long n = piece.height;
  const auto value = [&](long long i) -> Real& { return task.values.at<Real>(piece.matrix, i); };
  const auto place = [&](long long i) -> int& { return task.places.at<int>(piece.matrix, i); };
  constexpr int unsorted = 1, unordered = 2;
  int found = 0;
  team.each(n - 1, [&](long long i) {
    if (!(value(i) <= value(i + 1))) found |= value(i) > value(i + 1) ? unsorted : unordered;
  });
  const bool sorts = team.reduce(found, [](int a, int b) { return a | b; }) == unsorted;

  team.each(sorts ? n : 0, [&](long long i) {
    int before = 0;
    for (long long j = 0; j < n; ++j) before += j < i ? value(j) <= value(i) : value(j) < value(i);
    place(i) = before;
  });
  team.sync();
  team.each(sorts ? task.vectors.rows : 0, [&](long long row) {
    permute(n, place, [&](long long j) -> T& { return task.vectors.at<T>(piece.matrix, row, j); });
  });
  if (sorts && team.leads()) permute(n, place, value);
}

// I - tau v v^H is unitary if |tau|^2 |v|^2 = 2 Re tau.
template <class T, class Team>
SV_INLINE void perform(const MendReflectors& task, const Team& team, const Piece& piece) {
  double tail = 0;
  team.each(piece.height - piece.col - 1, [&](long long i) {
    tail += wide_square(task.reflectors.at<T>(piece.matrix, piece.col + 1 + i, piece.col));
  });
  tail = team_sum(team, tail);
  if (!team.leads()) return;
  T& tau = task.tau.at<T>(piece.matrix, piece.col);
  if (is_zero(tau)) return;
  const double correction = 2 * real(tau) / (wide_square(tau) * (1 + tail));
  if (abs(correction - 1) > 8 * Traits<T>::epsilon) tau = tau * static_cast<RealOf<T>>(correction);
}

template <class T>
SV_INLINE T quotient(T x, T y) {
  if constexpr (Traits<T>::is_complex) {
    const int exponent = exponent_of<T>(magnitude_bits(y));
    y = shifted(y, -exponent);
    return shifted(x, -exponent) * conj(y) * (1 / square(y));
  } else {
    return x / y;
  }
}

/// Whether `holds(i)` for some i under `count`.
template <class Team, class Condition>
SV_INLINE bool team_any(const Team& team, long long count, Condition holds) {
  int found = 0;
  team.each(count, [&](long long i) { found |= holds(i) ? 1 : 0; });
  return team_max(team, found) != 0;
}

/// A team whose matrix may need no repair. It then only keeps the others company at barriers.
template <class Team>
struct Crew {
  const Team& team;
  bool works;

  SV_INLINE bool leads() const { return works && team.leads(); }
  SV_INLINE void sync() const { team.sync(); }
  template <class Function>
  SV_INLINE void each(long long count, Function function) const {
    team.each(works ? count : 0, function);
  }
  /// Sets each `entry(i, j)` to `value(i, j)`, which reads no other of them. Then waits for all.
  template <class Entry, class Value>
  SV_INLINE void assign(long long rows, long long cols, Entry entry, Value value) const {
    team.each(Piece{0, 0, 0, works ? rows : 0, cols, nullptr}, value,
              [&](auto result, int i, int j) { entry(i, j) = result; });
    sync();
  }
  template <class Value, class Combine>
  SV_INLINE Value reduce(Value value, Combine combine) const {
    return team.reduce(value, combine);
  }
};

/// Within 2 to this power of 1, a number's square is in range with all its digits, and so is its
/// product with a right-hand side that shift_of_b has scaled.
template <class T>
inline constexpr int reach_of_squares = Traits<T>::max_exponent * 3 / 8;

template <class T>
SV_INLINE bool is_beyond(int reach, T x) {
  const int exponent = exponent_of<T>(magnitude_bits(x));
  return max(exponent, -exponent) > reach;
}

template <class T, class Team>
SV_INLINE bool has_extreme_pivot(const Team& team, const Block& a, long long matrix,
                                 Division division) {
  const bool squares = Traits<T>::is_complex && division == Division::by_squared_modulus;
  const int reach = squares ? reach_of_squares<T> : Traits<T>::max_exponent - 2;
  return team_any(team, division == Division::sound ? 0 : min(a.rows, a.cols), [&](long long i) {
    const T pivot = a.at<T>(matrix, i, i);
    return !is_zero(pivot) && is_beyond(reach, pivot);
  });
}

template <class T>
SV_INLINE void exchange_rows(const Block& a, long long matrix, long long i, long long k,
                             long long col) {
  const T moved = a.at<T>(matrix, i, col);
  a.at<T>(matrix, i, col) = a.at<T>(matrix, k, col);
  a.at<T>(matrix, k, col) = moved;
}

// Unblocked, with partial pivoting.
template <class T, class Team>
SV_INLINE void perform(const Refactor& task, const Team& team, const Piece& piece) {
  const bool singular = task.info.data != nullptr && task.info.at<int>(piece.matrix) > 0;
  const Crew<Team> crew{
      team, has_extreme_pivot<T>(team, task.lu, piece.matrix, task.division) || singular};
  if (!team.any_piece(crew.works)) return;
  const auto entry = [&](long long i, long long j) -> T& {
    return task.lu.at<T>(piece.matrix, i, j);
  };
  const long long m = piece.height, n = piece.width;
  const int shift = piece.record != nullptr ? shift_of_a<T>(*piece.record) : 0;
  crew.assign(m, n, entry,
              [&](int i, int j) { return shifted(task.a.at<T>(piece.matrix, i, j), shift); });

  struct Pivot {
    RealOf<T> size;
    long long row;
  };
  const auto better = [](Pivot a, Pivot b) {
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
  };
  for (long long k = 0; k < min(m, n); ++k) {
    Pivot pivot{0, k};
    crew.each(m - k, [&](long long i) {
      pivot = better(pivot, {sum_of_parts(entry(k + i, k)), k + i});
    });
    pivot = crew.reduce(pivot, better);
    if (crew.leads()) task.pivots.at<int>(piece.matrix, k) = static_cast<int>(pivot.row + 1);
    crew.each(n, [&](long long j) { exchange_rows<T>(task.lu, piece.matrix, k, pivot.row, j); });
    crew.sync();

    const long long below = pivot.size > 0 ? m - k - 1 : 0;
    const auto multiplier = [&](long long i) -> T& { return entry(k + 1 + i, k); };
    const auto rest = [&](int i, int j) -> T& { return entry(k + 1 + i, k + 1 + j); };
    crew.each(below, [&](long long i) { multiplier(i) = quotient(multiplier(i), entry(k, k)); });
    crew.sync();
    crew.assign(below, n - k - 1, rest,
                [&](int i, int j) { return fma(-multiplier(i), entry(k, k + 1 + j), rest(i, j)); });
  }
}

template <class T, class Team>
SV_INLINE void perform(const SolveExtreme& task, const Team& team, const Piece& piece) {
  const Crew<Team> crew{team, has_extreme_pivot<T>(team, task.a, piece.matrix, task.division)};
  if (!team.any_piece(crew.works)) return;
  const long long n = task.x.rows, sides = task.x.cols;
  const auto a = [&](long long i, long long j) -> T& { return task.a.at<T>(piece.matrix, i, j); };
  const auto x = [&](long long i, long long j) -> T& { return task.x.at<T>(piece.matrix, i, j); };
  const auto pivot = [&](long long k) -> int& { return task.pivots.at<int>(piece.matrix, k); };
  const auto exchange = [&](bool backwards) {
    crew.each(sides, [&](long long j) {
      for (long long step = 0; step < task.pivots.rows; ++step) {
        const long long k = backwards ? n - 1 - step : step;
        exchange_rows<T>(task.x, piece.matrix, k, pivot(k) - 1, j);
      }
    });
    crew.sync();
  };

  if (!task.lower.transposed) exchange(false);
  SV_NO_UNROLL
  for (int pass = 0; pass < 2; ++pass) {
    const bool lower = pass == 0;
    const TriangleSolve sweep = lower ? task.lower : task.upper;
    for (long long step = 0; step < (sweep.runs ? n : 0); ++step) {
      const long long k = lower ? step : n - 1 - step, top = lower ? k + 1 : 0;
      const auto column = [&](long long i) {
        return conj_if(sweep.conjugate, sweep.transposed ? a(k, i) : a(i, k));
      };
      const auto rest = [&](int i, int j) -> T& { return x(top + i, j); };
      crew.each(sweep.unit_diagonal ? 0 : sides,
                [&](long long j) { x(k, j) = quotient(x(k, j), column(k)); });
      crew.sync();
      crew.assign(n - 1 - step, sides, rest,
                  [&](int i, int j) { return fma(-column(top + i), x(k, j), rest(i, j)); });
    }
  }
  if (task.lower.transposed) exchange(true);

  crew.each(task.pivots.rows, [&](long long k) { pivot(k) = static_cast<int>(k + 1); });
  crew.assign(n, n, a, [](int i, int j) { return i == j ? T(1) : T(0); });
}

}  // namespace solvent::kernels
