// The eigenvalues of a tridiagonal matrix, or the singular values of an upper bidiagonal one, by
// divide and conquer (Cuppen; Gu and Eisenstat) from single entries up, in double precision.
//
// A block has a matrix and a thread has a value, so all merges of a level run at once. A merge
// needs only the first and last entries of its halves' vectors, which the threads carry along.
// The vectors are not formed here: each merge leaves a Node for each place, for vectors.hpp.
//
// Every part of a bidiagonal matrix but the last has a column more than rows. Its last place holds
// the value zero, with the null vector, and the row that will join it to the next part.
#pragma once

#include "kernels/blocked/parts/secular.hpp"

namespace solvent::kernels {

class Spectrum {
 public:
  SV_INLINE Spectrum(const SpectrumArguments& args, long long matrix)
      : args_(args),
        n_(args.n),
        t_(thread_index()),
        diagonal_(columns_of<R>(args.band.diagonal, matrix)),
        beside_(columns_of<R>(args.band.beside, matrix)),
        tree_(args.tree.data != nullptr ? columns_of<Node>(args.tree, matrix).data : nullptr),
        values_out_(columns_of<R>(args.values, matrix)),
        info_out_(columns_of<int>(args.info, matrix)),
        poles_(shared_.take<double>(threads)),
        z_(shared_.take<double>(threads)),
        firsts_(shared_.take<double>(threads)),
        lasts_(shared_.take<double>(threads)),
        origins_(shared_.take<double>(threads)),
        offsets_(shared_.take<double>(threads)),
        places_(shared_.take<int>(threads)),
        order_(shared_.take<int>(threads)),
        counts_(shared_.take<int>(threads)) {}

  SV_INLINE void run(bool settled) {
    if (t_ == 0) info_out_(0) = 0;
    if (settled) {
      if (t_ < n_) values_out_(t_) = 0;
      return;
    }
    if (t_ < n_) start();
    for (int level = 0; level < args_.levels; ++level) merge(level);

    poles_[t_] = is_singular ? -value_ : value_;
    sync_block();
    if (t_ >= n_) return;
    const int rank = rank_among(0, n_);
    values_out_(rank) = static_cast<R>(value_);
    if (tree_ != nullptr) tree_[(args_.levels - 1) * n_ + place_].rank = static_cast<short>(rank);
    if (!converged_) info_out_(0) = 1;
  }

 private:
  /// Relative to a merge's scale, which is from 1 to 2.
  static constexpr double tolerance = epsilon / 16.0;
  /// The joining row's own entry is raised to this, and the value that it gives counts as zero.
  static constexpr double least_entry = 0x1p-150;
  static constexpr double beyond_roots = 1024;

  SV_INLINE void start() {
    const double entry = diagonal_(t_);
    if constexpr (is_singular) {
      value_ = t_ == n_ - 1 ? abs(entry) : 0;
    } else {
      value_ = entry - abs(t_ > 0 ? beside_(t_ - 1) : R(0)) - abs(t_ < n_ - 1 ? beside_(t_) : R(0));
    }
  }

  /// Where this thread's pole comes in ascending order.
  SV_INLINE int rank_among(int first, int end) const {
    const double own = poles_[t_];
    int rank = first;
    SV_UNROLL_BY(4)
    for (int i = first; i < end; ++i) rank += (i < t_ ? poles_[i] <= own : poles_[i] < own) ? 1 : 0;
    return rank;
  }

  SV_INLINE void merge(int level) {
    const Merge merge(t_, level, n_);
    const bool active = t_ < n_ && merge.exists();
    Node* nodes = tree_ != nullptr ? tree_ + level * n_ : nullptr;
    // The joining row's place must come first.
    poles_[t_] = is_singular && place_ == merge.middle - 1 ? -1 : value_;
    sync_block();

    int rank = t_, exponent = 0;
    double coupling = 0, z = 0;
    if (active) {
      rank = rank_among(merge.first, merge.end);
      z = scale_and_couple(merge, exponent, coupling);
    }
    sync_block();
    if (active) put(rank, z);
    sync_block();
    if (active && t_ == merge.first) deflate(merge, coupling, nodes);
    sync_block();
    if (active) z = take(order_[t_]);
    sync_block();
    poles_[t_] = value_;
    z_[t_] = z * z;
    sync_block();

    const int count = active ? counts_[merge.first] : 0;
    const bool is_root = t_ - merge.first < count;
    SecularRoot root{0, 0};
    if (is_root) {
      const SecularEquation equation{poles_ + merge.first, z_ + merge.first, count};
      root = equation.solve(t_ - merge.first, converged_);
    }
    origins_[t_] = root.origin;
    offsets_[t_] = root.offset;
    firsts_[t_] = first_;
    lasts_[t_] = last_;
    sync_block();
    if (is_root) z_[t_] = z = exact_z(merge.first, merge.first + count, root, z < 0);
    sync_block();

    double norms[2] = {0, 0};
    const double pole = value_;
    if (is_root) finish_root(merge.first, merge.first + count, root, norms);
    if (active && nodes != nullptr) {
      Node& node = nodes[place_];
      node.pole = is_root ? pole : beyond_roots;
      node.weight = is_root ? z : 0;
      node.origin = root.origin;
      node.offset = root.offset;
      node.norm[0] = norms[0];
      node.norm[1] = norms[1];
    }
    value_ *= power_of_two<double>(exponent);
    sync_block();
  }

  /// Scales the value by 2^-exponent, and returns its entry of the row or vector that joins the
  /// halves. `coupling` receives what an error in such an entry is multiplied by.
  SV_INLINE double scale_and_couple(const Merge& merge, int& exponent, double& coupling) {
    const double beside = beside_(merge.middle - 1);
    const double joint = is_singular ? diagonal_(merge.middle - 1) : beside;
    double scale = max(abs(beside), abs(joint));
    SV_UNROLL_BY(4)
    for (int i = merge.first; i < merge.end; ++i) {
      scale = max(scale, is_singular ? poles_[i] : abs(poles_[i]));
    }
    exponent = max(exponent_of<double>(magnitude_bits(scale)), -1000);
    const double inverse = power_of_two<double>(-exponent);
    value_ *= inverse;

    const bool in_first_half = t_ < merge.middle;
    const double facing = in_first_half ? last_ : first_;
    (in_first_half ? last_ : first_) = 0;
    if constexpr (is_singular) {
      coupling = 1;
      return (in_first_half ? joint : beside) * inverse * facing;
    } else {
      coupling = sqrt(abs(beside) * inverse);
      return (!in_first_half && beside < 0 ? -coupling : coupling) * facing;
    }
  }

  SV_INLINE void put(int index, double z) const {
    poles_[index] = value_;
    z_[index] = z;
    firsts_[index] = first_;
    lasts_[index] = last_;
    places_[index] = place_;
  }

  SV_INLINE double take(int index) {
    value_ = poles_[index];
    first_ = firsts_[index];
    last_ = lasts_[index];
    place_ = places_[index];
    return z_[index];
  }

  /// Lists in `order` first the entries that stay in the equation, and then those whose z is
  /// negligible, or has been rotated into an entry with the same pole.
  SV_INLINE void deflate(const Merge& merge, double coupling, Node* nodes) const {
    int kept = merge.first, dropped = merge.end, rotations = 0, previous = -1;
    double previous_pole = -beyond_roots;
    for (int i = merge.first; i < merge.end; ++i) {
      const double pole = poles_[i];
      const bool joins = is_singular && i == merge.first;
      const bool negligible = !joins && abs(z_[i]) * coupling <= tolerance;
      if (!negligible && pole - previous_pole > tolerance) {
        order_[kept++] = previous = i;
        previous_pole = pole;
        continue;
      }
      order_[--dropped] = i;
      if (negligible) continue;
      const double length = sqrt(fma(z_[i], z_[i], z_[previous] * z_[previous]));
      const double signed_length = z_[previous] < 0 ? -length : length;
      const double cosine = z_[previous] / signed_length, sine = z_[i] / signed_length;
      z_[previous] = signed_length;
      rotate(firsts_[previous], firsts_[i], cosine, sine);
      rotate(lasts_[previous], lasts_[i], cosine, sine);
      if (is_singular && previous == merge.first) poles_[i] = pole * cosine;
      if (nodes == nullptr) continue;
      Node& node = nodes[merge.first + rotations++];
      node.cosine = cosine;
      node.sine = sine;
      node.kept = static_cast<short>(places_[previous]);
      node.dropped = static_cast<short>(places_[i]);
    }
    if (is_singular && abs(z_[merge.first]) < least_entry) z_[merge.first] = least_entry;
    counts_[merge.first] = kept - merge.first;
    if (nodes != nullptr) nodes[merge.first].rotations = static_cast<short>(rotations);
  }

  /// The entry of z for which the computed roots are exact, which makes the vectors orthogonal.
  SV_INLINE double exact_z(int first, int end, SecularRoot own, bool negative) const {
    double product = 1;
    SV_UNROLL_BY(4)
    for (int j = first; j < end; ++j) {
      const double distance = SecularRoot{origins_[j], offsets_[j]}.distance_to(value_);
      const double ratio = distance * reciprocal(gap(value_, poles_[j]));
      product *= j == t_ ? 1 : ratio;
    }
    const double size = sqrt(abs(product * own.distance_to(value_)));
    return negative ? -size : size;
  }

  /// The right vector's entries are z / (pole - root). The left one's are those times the poles,
  /// with -1 in the joining row.
  SV_INLINE void finish_root(int first, int end, SecularRoot root, double (&norms)[2]) {
    double right = 0, left = 1;
    first_ = last_ = 0;
    SV_UNROLL_BY(4)
    for (int i = first; i < end; ++i) {
      const double entry = z_[i] * reciprocal(root.distance_to(poles_[i]));
      right = fma(entry, entry, right);
      if (is_singular) left = add_square(entry * poles_[i], left);
      first_ = fma(entry, firsts_[i], first_);
      last_ = fma(entry, lasts_[i], last_);
    }
    norms[0] = inverse_root(right);
    norms[1] = inverse_root(left);
    first_ *= norms[0];
    last_ *= norms[0];
    if constexpr (is_singular) {
      value_ = sqrt(fma(root.origin, root.origin, root.offset));
      if (value_ < 2 * least_entry) value_ = 0;
    } else {
      value_ = root.origin + root.offset;
    }
  }

  const SpectrumArguments& args_;
  int n_, t_;
  Strided<R> diagonal_, beside_;
  Node* tree_;
  Strided<R> values_out_;
  Strided<int> info_out_;

  /// This thread's value, the ends of its vector, and the column that the vector has until the end.
  double value_ = 0, first_ = 1, last_ = 1;
  int place_ = thread_index();
  bool converged_ = true;

  SharedMemory shared_;
  double *poles_, *z_, *firsts_, *lasts_, *origins_, *offsets_;
  int *places_, *order_, *counts_;
};

SV_BLOCKED_KERNEL(solvent_spectrum, SpectrumArguments) {
  Spectrum(args, block_index()).run(is_settled(args.settled, block_index()));
}

}  // namespace solvent::kernels
