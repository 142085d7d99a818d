// On a GPU each shape costs a compilation, so the types and operations share the boundary sizes
// out among themselves. Operations that may share a kernel get the same shapes.
#include "plan.hpp"

#include "layout.hpp"
#include "members.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;
using Shapes = std::vector<Shape>;

Shapes squares(std::initializer_list<Index> sizes) {
  Shapes shapes;
  for (const Index size : sizes) shapes.push_back({size, size});
  return shapes;
}

// A lane works on a matrix up to 4 x 4, and a part of a warp up to 32 x 32. Rectangles are padded
// to 4, 8, 16, 24 or 32.
const Shapes lane_squares = squares({3, 4, 2, 1});
const Shapes small_squares = squares({8, 5, 7, 9});
const Shapes middle_squares = squares({16, 17, 24, 15});
const Shapes large_squares = squares({32, 31, 32, 25});
const Shapes lane_rectangles{{4, 3}, {2, 4}, {3, 1}, {1, 2}};
const Shapes tall_rectangles{{32, 4}, {9, 5}, {32, 25}, {17, 16}};
const Shapes wide_rectangles{{3, 5}, {24, 32}, {8, 17}, {9, 16}};
// Beyond that a block has a matrix. blocked_cases.cpp has the larger ones.
const Shapes blocked_squares = squares({41, 64, 33, 100});
const Shapes blocked_rectangles{{41, 8}, {20, 43}, {70, 33}, {34, 65}};
const Shapes more_rectangles{{2, 1},  {3, 4},  {5, 4},   {4, 8},   {8, 7},  {16, 3},
                             {1, 32}, {32, 1}, {24, 17}, {16, 25}, {25, 9}, {31, 32}};

bool iterates(const Call& call) {
  return call.is(Op::lstsq, Op::pinv, Op::matrix_rank, Op::eigh, Op::eigvalsh, Op::svd,
                 Op::svdvals);
}

std::size_t family_of(const Call& call) {
  if (call.is(Op::eigh, Op::eigvalsh)) return 1;
  if (iterates(call)) return 2;
  return call.is(Op::qr, Op::qr_pivoted, Op::qr_r, Op::qr_reflectors, Op::form_q, Op::apply_q) ? 3
                                                                                               : 0;
}

class Chooser {
 public:
  Chooser(Operation operation, DType dtype)
      : call_{operation, dtype, 0, 0}, turn_(static_cast<std::size_t>(dtype) + family_of(call_)) {}

  Shapes own() {
    const bool rectangles = !call_.needs_square();
    switch (scale()) {
      case Scale::cpu:
        return boundaries();
      case Scale::sweep:
        for (Index size = 1; size <= 32; ++size) shapes_.push_back({size, size});
        all({&lane_rectangles, &tall_rectangles, &wide_rectangles, &more_rectangles});
        break;
      case Scale::full:
        one_of({&lane_squares, &small_squares, &large_squares, &tall_rectangles, &wide_rectangles});
        one_of({rectangles ? &lane_rectangles : &middle_squares});
        // A tall problem with a few columns has a kernel of its own.
        if (call_.is(Op::lstsq) && turn_ % 4 != 0)
          add({turn_ % 2 == 0 ? 7 : 32, 4 - Index(turn_ % 4 / 2)});
        one_of({&blocked_squares, &blocked_rectangles});
        if (!is_complex(call_.dtype)) shapes_.push_back(beyond_a_warp());
        break;
      case Scale::quick:
      case Scale::sanitizer:
        shapes_ = {small(), warp_shape()};
        if (turn_ % 2 == 0) shapes_.push_back(blocked_shape());
        if (call_.dtype == DType::float64) shapes_.push_back(beyond_a_warp());
        break;
      case Scale::emulator:
        shapes_ = {small(), other_warp_shape(), warp_shape()};
        if (turn_ % 4 == 2) shapes_.push_back(blocked_shape());
        if (call_.dtype == DType::float32) shapes_.push_back(beyond_a_warp());
        break;
      case Scale::emulator64:
        if (turn_ % 2 == 0) shapes_.push_back(warp_shape());
        if (turn_ % 4 == 1 && !call_.has_right_side()) one_of({&lane_squares});
        break;
    }
    return shapes_;
  }

  Shapes vendor() {
    if (scale() == Scale::cpu) return boundaries();
    if (scale() == Scale::emulator64) return {};
    if (scale() == Scale::quick) {
      // Each operation meets a square, a tall and a wide matrix, and a larger one.
      const Shapes squares_only{{5, 5}, {3, 3}, {33, 33}, {8, 8}};
      const Shapes any{{7, 4}, {3, 6}, {33, 9}, {5, 5}};
      one_of({call_.needs_square() ? &squares_only : &any});
    } else if (instrumented()) {
      if (turn_ % 2 == 0) shapes_.push_back({5, call_.needs_square() ? 5 : turn_ % 4 == 0 ? 3 : 6});
    } else if (call_.needs_square()) {
      one_of({turn_ % 2 == 0 ? &small_squares : &large_squares, &blocked_squares});
      if (!iterates(call_)) one_of({&lane_squares});
    } else {
      const auto operation = static_cast<std::size_t>(call_.operation);
      one_of({(turn_ + operation) % 2 == 0 ? &tall_rectangles : &wide_rectangles});
      one_of({(turn_ + operation) % 3 == 0 ? &blocked_squares : &blocked_rectangles});
      if (!iterates(call_) || call_.is(Op::svd)) one_of({&lane_squares});
    }
    return shapes_;
  }

  Shape small() const {
    const bool rectangle = !call_.needs_square() && turn_ % 2 == 1;
    return (rectangle ? lane_rectangles : lane_squares)[turn_ % lane_squares.size()];
  }

 private:
  /// For routes that compile nothing.
  Shapes boundaries() {
    all({&lane_squares, &lane_rectangles});
    one_of({&small_squares, &middle_squares, &large_squares, &blocked_squares, &tall_rectangles,
            &wide_rectangles, &blocked_rectangles});
    return shapes_;
  }

  Shape warp_shape() const {
    const Shapes shapes = call_.needs_square() ? Shapes{{32, 32}, {5, 5}, {9, 9}, {17, 17}}
                                               : Shapes{{32, 17}, {8, 8}, {5, 9}, {17, 4}};
    return shapes[turn_ % shapes.size()];
  }

  Shape other_warp_shape() const {
    const Shapes shapes = call_.needs_square() ? Shapes{{7, 7}, {24, 24}, {31, 31}, {8, 8}}
                                               : Shapes{{6, 3}, {9, 25}, {16, 16}, {7, 7}};
    return shapes[turn_ % shapes.size()];
  }

  /// Real matrices have fused kernels up to 40 x 40.
  Shape beyond_a_warp() const {
    const bool single = call_.dtype == DType::float32;
    if (call_.needs_square()) return single ? Shape{34, 34} : Shape{40, 40};
    return single ? Shape{39, 34} : Shape{33, 37};
  }

  Shape blocked_shape() const {
    if (call_.needs_square()) return {43, 43};
    return call_.is(Op::lstsq) || static_cast<std::size_t>(call_.operation) % 2 == 0
               ? Shape{45, 42}
               : Shape{41, 44};
  }

  void add(Shape shape) {
    if (shape.m == shape.n || !call_.needs_square()) shapes_.push_back(shape);
  }
  void one_of(std::initializer_list<const Shapes*> lists) {
    for (const Shapes* list : lists) add((*list)[turn_ % list->size()]);
  }
  void all(std::initializer_list<const Shapes*> lists) {
    for (const Shapes* list : lists) {
      for (const Shape shape : *list) add(shape);
    }
  }

  Call call_;
  std::size_t turn_;
  Shapes shapes_;
};

}  // namespace

std::vector<Shape> planned_shapes(Operation operation, DType dtype, std::string_view route_kind) {
  Chooser chooser(operation, dtype);
  return route_kind == "own" ? chooser.own() : chooser.vendor();
}

Effort planned_effort(const Call& call, std::string_view route) {
  constexpr Index all = Members::count, every = 1000;
  const Index size = std::max(call.m, call.n);
  const bool own = route.starts_with("own"), named = route.starts_with("vendor:");
  // Many and few in turn, since they have different kernels.
  const std::vector<Index> counts{3, 1, 37, 1, call.n, 2};
  Effort effort{all, every, 5, every, all, counts};

  if (scale() == Scale::quick) {
    effort = {named || (size > 16 && iterates(call)) ? 13 : all, 1, 2, named ? 1 : 4, 3, counts};
  } else if (instrumented()) {
    effort = {
        size > 16 && iterates(call) ? 13 : all, 2, size <= 4 ? 5 : 2, layout_count, 3, counts};
    if (!own) effort = {9, 1, 2, 4, 3, counts};
    if (size > 16 && iterates(call)) effort.layout_trials = 3;
    if (size > 32) effort = {7, 1, 2, 3, 3, counts};
  } else if (!own && scale() != Scale::cpu) {
    // A vendor's routine may loop over the batch, and wait for each matrix.
    effort = {all, 2, 3, layout_count, 5, counts};
    if (iterates(call)) effort = {size > 32 ? 13 : all, 1, 1, named ? 1 : 6, 2, counts};
    if (named && call.is(Op::lstsq, Op::pinv, Op::matrix_rank)) effort.batch = 7;
  } else if (size > 32 && own) {
    effort = {all, 1, 2, layout_count, 5, counts};
  } else if (size > 32 || named) {
    effort = {size > 64 ? 13 : all, 1, 2, layout_count, 3, counts};
  } else if (size > 9 || scale() == Scale::sweep) {
    effort = {all, 2, 3, 2 * layout_count, on_cpu() ? 5 : all, counts};
  }
  // A GPU has another kernel for up to 32 of these, which the samples meet.
  if (own && !on_cpu() && size <= 40 && call.is(Op::eigh, Op::eigvalsh)) effort.batch = all;
  return effort;
}

Call small_call(Operation operation, DType dtype) {
  const Shape shape = Chooser(operation, dtype).small();
  return {operation, dtype, shape.m, shape.n, 3};
}

}  // namespace solvent::conformance
