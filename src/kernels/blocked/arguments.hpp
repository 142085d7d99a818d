// What the host passes to the blocked kernels at run time. Each kernel's file says what it does.
#pragma once

#include "kernels/operand.hpp"

namespace solvent::kernels {

/// The matrices that a kernel passes over: those whose entry of `ranks`, if given, is `rank`.
struct Settled {
  const int* ranks;
  int stride, rank;
};

/// A tall matrix of `rows` rows, cut into `count` pieces of `height`; the last may be shorter.
struct Pieces {
  long long rows, count;
  int height;
  /// How far apart their scalar factors are.
  int tau_stride;
};

/// Row r stands at (r / run) * stride + r % run; without a run, at r.
struct RowMap {
  long long stride;
  int run;
};

struct ClearArguments {
  unsigned* words;
  long long count;
};

struct CholeskyArguments {
  Operand a, factor, status;
  /// Zeros: one word, and tiles + 1 for each matrix. Not needed for a single tile.
  unsigned* progress;
  unsigned batch;
  /// `tiles` counts along one side.
  int n, tiles;
};

struct SolveArguments {
  Operand a, b, x, status;
  int n, sides;
};

struct LuArguments {
  /// The panel's corner, and its first pivot.
  Operand a, pivots;
  int rows, cols;
  /// What is added to a row of the panel to give a pivot.
  int base;
};

struct SubstituteArguments {
  Operand lower, b, pivots;
  long long cols, tiles;
  int rows, steps;
  /// How many pivots apply, and what they count from.
  int exchanges, base;
  bool exchanges_backwards, unit_diagonal, conjugate;
};

struct QrArguments {
  Settled settled;
  Operand a, tau;
  Pieces pieces;
  /// The panel's corner is at (first, first) of each piece.
  int first, cols;
};

struct Record;

struct TriangularizeArguments {
  Operand a, b, r, y;
  Record* records;
  int rows, cols, sides;
};

struct ReflectArguments {
  Settled settled;
  Operand reflectors, tau, c;
  Pieces pieces;
  RowMap map;
  long long cols, tiles;
  /// Only this corner of each piece of C is read. Elsewhere C stands for the identity.
  long long given_rows, given_cols;
  /// The reflectors from `first` on.
  int first, count;
  bool adjoint;
};

struct TrianglesArguments {
  Settled settled;
  Operand from, to;
  RowMap map;
  long long rows, tiles;
  int cols;
  bool clears;
};

struct PivotedQrArguments {
  Operand a, tau, permutation;
  /// Scratch: a real number, an integer and an element for each column.
  Operand norms, largest, lost;
  int rows, cols;
};

/// A tridiagonal or bidiagonal matrix: the diagonal, and what is beside it.
struct BandMatrix {
  Operand diagonal, beside;
};

inline constexpr int relayed_vectors = 3;

struct ReductionArguments {
  Settled settled;
  /// Where tridiagonalize puts its reflectors, if they are wanted.
  Operand a, reflectors;
  BandMatrix band;
  /// The scalar factors of the reflectors from the left, and from the right.
  Operand tau, right_tau;
  int rows, cols;
  /// Where a launch does one step: 2 (sharing + relayed_vectors) columns of the kernel's height.
  Operand relay;
  int step, sharing;
};

/// What one merge of divide and conquer does at one place; see spectrum.hpp.
struct Node {
  /// The place as a term of the secular equation. A deflated one has no weight.
  double pole, weight;
  /// The place as a root.
  double origin, offset;
  /// The reciprocal norms of its right and left vector.
  double norm[2];
  /// One of the merge's rotations, which are listed from its first place on.
  double cosine, sine;
  short kept, dropped;
  /// At the merge's first place.
  short rotations;
  /// At the top level: where the sorted order puts this place.
  short rank;
};

struct SpectrumArguments {
  Settled settled;
  BandMatrix band;
  /// `tree` has a Node for each level and place, and is absent if no vectors are wanted.
  Operand values, info, tree;
  int n, levels;
};

struct VectorsArguments {
  Settled settled;
  Operand diagonal, tree, vectors;
  int n, levels, strips;
};

struct GemmArguments {
  Settled settled;
  /// C = A B^T, where either may be conjugated.
  Operand a, b, c;
  long long rows, cols, tiles_down, tiles_across;
  int depth;
  bool conjugate_a, conjugate_b;
};

}  // namespace solvent::kernels
