// The tasks on singular values and on eigenvectors and singular vectors.
#pragma once

#include "kernels/leading_entry.hpp"
#include "kernels/utilities/record.hpp"

namespace solvent::kernels {

template <class Value, class Team>
SV_INLINE Value team_sum(const Team& team, Value value) {
  return team.reduce(value, [](Value a, Value b) { return a + b; });
}

template <class Team, class Value>
SV_INLINE Value team_max(const Team& team, Value value) {
  return team.reduce(value, [](Value a, Value b) { return max(a, b); });
}

template <class T>
SV_INLINE double wide_square(T x) {
  const double re = real(x), im = imag(x);
  return Traits<T>::is_complex ? re * re + im * im : re * re;
}

/// The first of `count` entries that might lead a vector.
template <class T>
struct Candidate {
  T entry;
  long long index, count;

  SV_INLINE Candidate with(Candidate other) const {
    Candidate first = count == 0 || (other.count != 0 && other.index < index) ? other : *this;
    first.count = count + other.count;
    return first;
  }
};

template <class T, class Team>
SV_INLINE void perform(const Signs& task, const Team& team, const Piece& piece) {
  using Real = RealOf<T>;
  const long long length = piece.record->fault == 0 ? piece.height : 0;
  const auto entry = [&](long long i) -> T& {
    return task.vectors.at<T>(piece.matrix, i, piece.col);
  };

  Real largest = 0;
  team.each(length, [&](long long i) { largest = max(largest, square(entry(i))); });
  largest = team_max(team, largest);

  const Real threshold = LeadingEntry<T>::threshold(largest);
  Candidate<T> first{T(0), 0, 0};
  team.each(length, [&](long long i) {
    if (square(entry(i)) >= threshold) first = first.with({entry(i), i, 1});
  });
  first = team.reduce(first, [](Candidate<T> a, Candidate<T> b) { return a.with(b); });

  T phase(1);
  if (largest > 0) {
    const LeadingEntry<T> leading(first.entry, largest, first.count > 1);
    phase = leading.phase;
    const bool stays = is_zero(phase - T(1)) && is_zero(first.entry - T(leading.value));
    team.each(stays ? 0 : length, [&](long long i) {
      entry(i) = i == first.index ? T(leading.value) : entry(i) * phase;
    });
  }
  if (team.leads() && piece.col < task.turns.rows) {
    task.turns.at<T>(piece.matrix, piece.col) = conj(phase);
  }
}

template <class T, class Team>
SV_INLINE void perform(const CountRank& task, const Team& team, const Piece& piece) {
  const auto value = [&](long long i) { return task.values.at<RealOf<T>>(piece.matrix, i); };
  const double cutoff =
      max(shifted(task.atol, shift_of_a<T>(*piece.record)), task.rcond * value(0));
  int above = 0, zeros = 0;
  team.each(piece.height, [&](long long i) { above += value(i) > cutoff; });
  team.each(task.diagonal.rows,
            [&](long long i) { zeros += is_zero(task.diagonal.at<T>(piece.matrix, i)); });
  above = team_sum(team, above);
  zeros = team_sum(team, zeros);
  if (!team.leads() || piece.record->rank == piece.height) return;
  piece.record->rank = above == piece.height && zeros > 0 ? above - 1 : above;
}

struct TriangleNorms {
  double frobenius;
  /// An upper bound on the largest singular value.
  double spectral;
};

template <class T, class Team>
SV_INLINE TriangleNorms norms_of_triangle(const Block& upper, const Team& team, long long matrix) {
  const auto size = [&](long long row, long long col) {
    const T entry = upper.at<T>(matrix, row, col);
    return static_cast<double>(abs(real(entry))) + static_cast<double>(abs(imag(entry)));
  };
  double squares = 0, largest_row = 0, largest_column = 0;
  team.each(upper.rows, [&](long long i) {
    // One loop over row i and column i gives each thread the same work.
    double row = 0, column = size(i, i);
    SV_UNROLL_BY(8)
    for (long long j = 0; j < upper.rows; ++j) {
      squares += j >= i ? wide_square(upper.at<T>(matrix, i, j)) : 0;
      const double entry = size(min(i, j), max(i, j));
      row += j >= i ? entry : 0;
      column += j < i ? entry : 0;
    }
    largest_row = max(largest_row, row);
    largest_column = max(largest_column, column);
  });
  const double frobenius = sqrt(team_sum(team, squares));
  largest_row = team_max(team, largest_row);
  return {frobenius, min(frobenius, sqrt(largest_row) * sqrt(team_max(team, largest_column)))};
}

// The computed inverse X of R has |R X - I| <= k eps |R| |X|, in Frobenius norms. If that is at
// most 1/4, the least singular value is at least 3 / (4 |X|) in the spectral norm. The margin that
// is left keeps the verdict the same as a computed SVD's.
template <class T, class Team>
SV_INLINE void perform(const ProveRank& task, const Team& team, const Piece& piece) {
  const long long k = task.triangle.rows;
  const TriangleNorms r = norms_of_triangle<T>(task.triangle, team, piece.matrix);
  const TriangleNorms x = norms_of_triangle<T>(task.inverse, team, piece.matrix);
  const double cutoff =
      max(shifted(task.atol, shift_of_a<T>(*piece.record)), r.spectral * task.rcond);
  const double error = static_cast<double>(k) * Traits<T>::epsilon * r.frobenius * x.frobenius;
  if (team.leads())
    piece.record->rank = error <= 0.25 && cutoff * x.spectral <= 0.25 ? static_cast<int>(k) : 0;
}

template <class T, class Team>
SV_INLINE void perform(const Reciprocals& task, const Team& team, const Piece& piece) {
  team.each(piece.height, [&](long long i) {
    const long long row = piece.row + i;
    const auto value = task.values.at<RealOf<T>>(piece.matrix, row);
    task.to.at<T>(piece.matrix, row) = row < piece.record->rank && value > 0 ? T(1 / value) : T(0);
  });
}

template <class T, class Team>
SV_INLINE void perform(const Residuals& task, const Team& team, const Piece& piece) {
  using Real = RealOf<T>;
  const int shift = shift_of_b<T>(*piece.record);
  double sum = 0;
  team.each(piece.height, [&](long long i) {
    sum += wide_square(shifted(task.tail.at<T>(piece.matrix, i, piece.col), -shift));
  });
  sum = team_sum(team, sum);
  if (!team.leads()) return;
  const bool defined =
      piece.record->fault == 0 && piece.record->rank == task.full_rank && piece.height > 0;
  task.to.at<Real>(piece.matrix, piece.col) =
      defined ? static_cast<Real>(sum) : not_a_number<Real>();
}

}  // namespace solvent::kernels
