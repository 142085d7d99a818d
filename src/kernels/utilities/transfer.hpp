// The strided copy that also masks, checks, measures and rescales.
#pragma once

#include "kernels/utilities/record.hpp"

namespace solvent::kernels {

/// What a survey has seen: as Record's peak and depth, and the largest magnitude among the
/// entries that those may leave out.
struct Seen {
  unsigned peak, depth, worst;
};

SV_INLINE Seen merged(Seen a, Seen b) {
  return {max(a.peak, b.peak), max(a.depth, b.depth), max(a.worst, b.worst)};
}

/// What a Transfer does to one matrix.
template <class T>
struct Treatment {
  const Transfer& task;
  Record& record;
  bool failed, stores, changes;
  int shift;

  SV_INLINE Treatment(const Transfer& transfer, Record& known) : task(transfer), record(known) {
    const Manner& manner = task.manner;
    failed = manner.on_failure != OnFailure::proceed && record.fault != 0;
    shift = shift_of<T>(record, manner.rescale);
    const bool conjugates = Traits<T>::is_complex && (manner.conjugate || manner.real_diagonal);
    changes = !task.in_place || failed || shift != 0 || conjugates;
    stores =
        task.to.data != nullptr && (manner.unless_rank <= 0 || record.rank != manner.unless_rank);
  }

  SV_INLINE bool writes_inside() const { return stores && changes; }
  SV_INLINE bool writes_outside() const { return stores && task.manner.outside != Outside::leave; }
  SV_INLINE bool reads() const { return writes_inside() || task.manner.survey != Survey::none; }
  SV_INLINE bool is_idle() const { return !reads() && !writes_outside(); }

  /// Enters what a whole team has seen into the record.
  template <class Team>
  SV_INLINE void enter(const Team& team, Seen all) const {
    if (task.manner.survey == Survey::finite_unless_failed && record.fault != 0) return;
    if (!is_finite_magnitude<T>(max(all.worst, all.peak)) ||
        (all.peak != 0 && exponent_of<T>(all.peak) + shift > Traits<T>::max_exponent)) {
      team.raise(&record.fault, fault_of(not_finite));
    }
    if (task.manner.survey > Survey::scale_of_b) return;
    const int input = task.manner.survey == Survey::scale_of_a ? 0 : 1;
    team.raise(&record.peak[input], all.peak);
    if (input == 0) team.raise(&record.depth, all.depth);
  }
};

/// A Transfer's rules for one piece. Rows and columns count from the piece's corner.
template <class T>
class Mover {
 public:
  SV_INLINE Mover(const Treatment<T>& treatment, const Piece& piece)
      : task_(treatment.task),
        piece_(piece),
        source_(corner_of(task_.from)),
        target_(corner_of(task_.to)),
        lowest_(relative(task_.manner.band.lowest)),
        highest_(relative(task_.manner.band.highest)),
        lowest_scaled_(relative(task_.manner.scaled.lowest)),
        highest_scaled_(relative(task_.manner.scaled.highest)),
        diagonal_(relative(0)),
        shift_(treatment.shift),
        failed_(treatment.failed) {
    const Manner& manner = task_.manner;
    const bool meets_band = meets(lowest_, highest_);
    const bool within_band = covers(lowest_, highest_);
    writes_inside_ = meets_band && treatment.writes_inside();
    writes_outside_ = !within_band && treatment.writes_outside();
    reads_ = meets_band && treatment.reads();

    const bool ordinary = !failed_ && shift_ == 0;
    const bool on_diagonal = meets(diagonal_, diagonal_);
    plain_ = ordinary && reads_ && within_band && covers(lowest_scaled_, highest_scaled_) &&
             !(on_diagonal && (manner.real_diagonal || manner.clear_source));
    blank_ = ordinary && writes_outside_ && !meets_band && !on_diagonal;
  }

  /// Most pieces need no test for each entry. In a plain one, each entry goes through
  /// accept_plain and is written as it is; a blank one is filled with zeros.
  SV_INLINE bool is_plain() const { return plain_; }
  SV_INLINE bool is_blank() const { return blank_; }

  SV_INLINE bool reads() const { return reads_; }
  SV_INLINE bool writes() const { return writes_inside_ || writes_outside_; }
  SV_INLINE bool inside(int row, int col) const {
    return lowest_ <= row - col && row - col <= highest_;
  }

  SV_INLINE T* source(int row, int col) const {
    return source_ + (row * task_.from.row_stride + col * task_.from.col_stride);
  }
  SV_INLINE T* target(int row, int col) const {
    return target_ + (row * task_.to.row_stride + col * task_.to.col_stride);
  }

  /// Takes in `value`, which was read from `place`, inside the band.
  SV_INLINE T accept(T value, T* place, int row, int col) {
    const Manner& manner = task_.manner;
    if (manner.real_diagonal && row - col == diagonal_) value = T(real(value));
    if (manner.clear_source && row - col != diagonal_) *place = failed_ ? not_a_number<T>() : T(0);
    const unsigned magnitude = magnitude_bits(value);
    const unsigned counted = is_scaled(row, col) ? magnitude : 0;
    seen_ = merged(seen_, {counted, 0U - counted, magnitude});
    return conj_if(manner.conjugate, value);
  }

  SV_INLINE T accept_plain(T value, T* place) {
    if (task_.manner.clear_source) *place = T(0);
    const unsigned magnitude = magnitude_bits(value);
    seen_ = merged(seen_, {magnitude, 0U - magnitude, 0});
    return conj_if(task_.manner.conjugate, value);
  }

  /// `value` is what accept returned, if the entry was read.
  SV_INLINE void write(T value, T* place, int row, int col) const {
    const bool is_inside = inside(row, col);
    if (!(is_inside ? writes_inside_ : writes_outside_)) return;
    if (failed_ && task_.manner.on_failure == OnFailure::not_a_number) {
      value = not_a_number<T>();
    } else if (failed_ || !is_inside) {
      const bool identity = failed_ || task_.manner.outside == Outside::identity;
      value = identity && row - col == diagonal_ ? T(1) : T(0);
    } else if (shift_ != 0 && is_scaled(row, col)) {
      value = shifted(value, shift_);
    }
    *place = value;
  }

  SV_INLINE Seen seen() const { return seen_; }

 private:
  SV_INLINE T* corner_of(const Block& block) const {
    return block.data != nullptr ? &block.at<T>(piece_.matrix, piece_.row, piece_.col) : nullptr;
  }
  SV_INLINE int relative(long long offset) const {
    constexpr long long beyond_any_piece = 1 << 20;
    return static_cast<int>(
        max(-beyond_any_piece, min(offset - (piece_.row - piece_.col), +beyond_any_piece)));
  }
  SV_INLINE bool meets(int lowest, int highest) const {
    return lowest < static_cast<int>(piece_.height) && highest > -static_cast<int>(piece_.width);
  }
  SV_INLINE bool covers(int lowest, int highest) const {
    return lowest <= 1 - static_cast<int>(piece_.width) &&
           highest >= static_cast<int>(piece_.height) - 1;
  }
  SV_INLINE bool is_scaled(int row, int col) const {
    return lowest_scaled_ <= row - col && row - col <= highest_scaled_;
  }

  const Transfer& task_;
  const Piece& piece_;
  T *source_, *target_;
  int lowest_, highest_, lowest_scaled_, highest_scaled_, diagonal_;
  int shift_;
  bool failed_, reads_, writes_inside_, writes_outside_, plain_, blank_;
  Seen seen_{0, 0, 0};
};

template <class T, class Team>
SV_INLINE void perform(const Transfer& task, const Team& team, const Piece& piece) {
  const Treatment<T> treatment(task, *piece.record);
  if (treatment.is_idle()) return;
  Mover<T> mover(treatment, piece);
  if (mover.is_plain()) {
    team.each(
        piece, [&](int row, int col) { return *mover.source(row, col); },
        [&](T value, int row, int col) {
          value = mover.accept_plain(value, mover.source(row, col));
          if (mover.writes()) *mover.target(row, col) = value;
        });
  } else if (mover.is_blank()) {
    team.each(piece, [&](int row, int col) { *mover.target(row, col) = T(0); });
  } else if (mover.reads() || mover.writes()) {
    const auto is_read = [&](int row, int col) { return mover.reads() && mover.inside(row, col); };
    team.each(
        piece, [&](int row, int col) { return is_read(row, col) ? *mover.source(row, col) : T(0); },
        [&](T value, int row, int col) {
          if (is_read(row, col)) value = mover.accept(value, mover.source(row, col), row, col);
          if (mover.writes()) mover.write(value, mover.target(row, col), row, col);
        });
  }
  if (task.manner.survey == Survey::none) return;
  const Seen all = team.reduce(mover.seen(), [](Seen a, Seen b) { return merged(a, b); });
  if (team.leads() && mover.reads()) treatment.enter(team, all);
}

}  // namespace solvent::kernels
