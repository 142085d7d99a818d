// The eigenvectors, or the right or left singular vectors, from the merges that spectrum.hpp noted.
//
// They are the product of the merges' matrices, and each row of that product is independent. So a
// block takes a strip of `depth` rows of the identity through every level, in shared memory. A
// thread has one column: it works out each entry of the merge's vector when it needs it, and adds
// that multiple of one of the strip's columns to its registers. No merge's matrix is ever stored.
#pragma once

#include "kernels/blocked/parts/secular.hpp"

namespace solvent::kernels {

class Strip {
 public:
  SV_INLINE Strip(const VectorsArguments& args, long long matrix, int first_row)
      : args_(args),
        matrix_(matrix),
        n_(args.n),
        j_(thread_index()),
        first_row_(first_row),
        tree_(columns_of<Node>(args.tree, matrix).data),
        columns_(shared_.take<Column>(threads)),
        terms_(shared_.take<Term>(threads)) {}

  SV_INLINE void run() {
    // The sign of a bidiagonal matrix's last entry goes into U.
    const bool negative = is_left && j_ == n_ - 1 && columns_of<R>(args_.diagonal, matrix_)(j_) < 0;
    Column own;
    SV_UNROLL
    for (int s = 0; s < depth; ++s) own.at[s] = first_row_ + s != j_ ? 0 : negative ? -1 : 1;
    columns_[j_] = own;
    for (int level = 0; level < args_.levels; ++level) merge(level);
    sync_block();

    const Strided<T> vectors = columns_of(args_.vectors, matrix_).from(first_row_, 0);
    const Node* top = tree_ + (args_.levels - 1) * n_;
    const int s = j_ % depth;
    if (first_row_ + s >= n_) return;
    SV_UNROLL_BY(4)
    for (int j = j_ / depth; j < n_; j += threads / depth) {
      vectors(s, top[j].rank) = T(columns_[j].at[s]);
    }
  }

 private:
  static constexpr bool is_left = SV_MODE == part::left_singular;

  /// The padding spreads neighbouring columns over the banks.
  struct alignas(16) Column {
    R at[depth];
    R padding[16 / sizeof(R)];
  };
  struct alignas(16) Term {
    double pole, weight;
  };

  SV_INLINE void merge(int level) {
    const Node* nodes = tree_ + level * n_;
    const Merge merge(j_, level, n_);
    const bool active =
        j_ < n_ && merge.exists() && merge.first < first_row_ + depth && first_row_ < merge.end;
    SecularRoot root{0, 0};
    double norm = 0;
    Term term{0, 0};
    bool rotated = false;
    if (active) {
      const Node& node = nodes[j_];
      root = {node.origin, node.offset};
      norm = node.norm[is_left ? 1 : 0];
      term = {node.pole, is_left ? node.weight * node.pole : node.weight};
      rotated = nodes[merge.first].rotations > 0;
    }
    terms_[j_] = term;
    sync_block();
    if (rotated && j_ >= first_row_ && j_ < first_row_ + depth) rotate_row(merge, nodes);
    sync_block();

    // Unless rotations have mixed them, the strip is zero in the half that it does not belong to.
    const bool whole = rotated || (1 << level) < depth, upper = first_row_ < merge.middle;
    const int first = whole || upper ? merge.first : merge.middle;
    const int end = whole || !upper ? merge.end : merge.middle;
    R sums[depth];
    if (norm != 0) {
      SV_UNROLL
      for (R& sum : sums) sum = 0;
      if (is_left) add(sums, merge.middle - 1, static_cast<R>(-norm));
      SV_UNROLL_BY(2)
      for (int i = first; i < end; ++i) {
        const Term other = terms_[i];
        add(sums, i,
            static_cast<R>(other.weight * norm * inverse_of(root.distance_to(other.pole))));
      }
    }
    sync_block();
    if (norm == 0) return;
    SV_UNROLL
    for (int s = 0; s < depth; ++s) columns_[j_].at[s] = sums[s];
  }

  /// As accurate as the vectors' type needs.
  SV_INLINE static double inverse_of(double x) {
    if constexpr (!is_single) return reciprocal(x);
    const double estimate = reciprocal_estimate(x);
    return fma(estimate, fma(-x, estimate, 1.0), estimate);
  }

  SV_INLINE void add(R (&sums)[depth], int column, R factor) const {
    SV_UNROLL
    for (int s = 0; s < depth; ++s) sums[s] = fma(columns_[column].at[s], factor, sums[s]);
  }

  /// Thread j does row j.
  SV_INLINE void rotate_row(const Merge& merge, const Node* nodes) const {
    const int s = j_ - first_row_;
    for (int index = 0; index < nodes[merge.first].rotations; ++index) {
      const Node& node = nodes[merge.first + index];
      // A rotation into the joining row's place acts on the columns alone.
      if (is_left && node.kept == merge.middle - 1) continue;
      rotate(columns_[node.kept].at[s], columns_[node.dropped].at[s], node.cosine, node.sine);
    }
  }

  const VectorsArguments& args_;
  long long matrix_;
  int n_, j_, first_row_;
  const Node* tree_;

  SharedMemory shared_;
  Column* columns_;
  Term* terms_;
};

SV_BLOCKED_KERNEL(solvent_vectors, VectorsArguments) {
  unsigned matrix = block_index();
  const int first_row = split_off(matrix, args.strips) * depth;
  if (!is_settled(args.settled, matrix)) Strip(args, matrix, first_row).run();
}

}  // namespace solvent::kernels
