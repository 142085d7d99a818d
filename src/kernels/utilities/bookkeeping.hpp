// The tasks on records, statuses, pivots and conversions.
#pragma once

#include "kernels/utilities/record.hpp"

namespace solvent::kernels {

template <class T, class Team>
SV_INLINE void perform(const Begin& task, const Team& team, const Piece& piece) {
  if (team.leads()) *piece.record = {{0, 0}, 0, 0, 0, task.normwise, task.degree};
}

template <class T, class Team>
SV_INLINE void perform(const Judge& task, const Team& team, const Piece& piece) {
  const bool iterative = task.expect == Judge::Expect::converged;
  const int info = task.info.data != nullptr ? task.info.at<int>(piece.matrix) : 0;
  if (info != 0) {
    if (team.leads()) team.raise(&piece.record->fault, fault_of(iterative ? +not_converged : info));
    return;
  }
  if (task.expect == Judge::Expect::status) return;
  // Routines let a NaN of their own making pass with an `info` of zero.
  team.each(piece.height, [&](long long i) {
    T& value = task.values.at<T>(piece.matrix, piece.row + i);
    if (iterative && is_zero(value)) value = T(0);
    bool good = is_finite_magnitude<T>(magnitude_bits(value));
    if (task.expect == Judge::Expect::nonzero) good = !is_zero(value);
    if (task.expect == Judge::Expect::positive) good = good && real(value) > 0;
    if (good) return;
    team.raise(&piece.record->fault, fault_of(iterative ? +not_converged : piece.row + i + 1));
  });
}

template <class T, class Team>
SV_INLINE void perform(const Report& task, const Team& team, const Piece& piece) {
  if (!team.leads()) return;
  const int status = status_of(piece.record->fault);
  if (task.status.data != nullptr) task.status.at<int>(piece.matrix) = status;
  if (task.rank.data != nullptr) {
    task.rank.at<int>(piece.matrix) = status == ok ? piece.record->rank : -1;
  }
}

template <class T, class Team>
SV_INLINE void perform(const Pivots& task, const Team& team, const Piece& piece) {
  const bool failed = !task.given && piece.record->fault != 0;
  team.each(piece.height, [&](long long i) {
    const long long row = piece.row + i;
    const long long other = 0LL + task.from.at<int>(piece.matrix, row) - task.from_base;
    const bool bad = other < 0 || other >= task.rows;
    if (bad && task.given) team.raise(&piece.record->fault, fault_of(bad_pivot));
    task.to.at<int>(piece.matrix, row) =
        static_cast<int>((bad || failed ? row : other) + task.to_base);
  });
}

template <class T, class Team>
SV_INLINE void perform(const Addresses& task, const Team& team, const Piece& piece) {
  team.each(piece.height, [&](long long i) {
    task.to.at<long long>(0, piece.row + i) = task.first + (piece.row + i) * task.step;
  });
}

template <class Narrow, class Wide, class Team>
SV_INLINE void convert(const Block& from, const Block& to, const Team& team, const Piece& piece) {
  team.each(piece.height, [&](long long i) {
    const long long row = piece.row + i;
    if (to.element_bytes == sizeof(Wide)) {
      to.at<Wide>(0, row) = from.at<Narrow>(0, row);
    } else {
      to.at<Narrow>(0, row) = static_cast<Narrow>(from.at<Wide>(0, row));
    }
  });
}

template <class T, class Team>
SV_INLINE void perform(const ConvertIntegers& task, const Team& team, const Piece& piece) {
  convert<int, long long>(task.from, task.to, team, piece);
}

template <class T, class Team>
SV_INLINE void perform(const ConvertReals& task, const Team& team, const Piece& piece) {
  convert<float, double>(task.from, task.to, team, piece);
}

}  // namespace solvent::kernels
