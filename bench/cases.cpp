#include "cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "solvent/error.hpp"

namespace solvent::bench {
namespace {

using enum Operation;

const std::vector<Operation> timed{cholesky, solve, inv,      qr,  qr_pivoted,
                                   lstsq,    eigh,  eigvalsh, svd, svdvals};
const std::vector<Operation> on_squares{cholesky, solve, qr, eigh, svd};
const std::vector<Operation> on_rectangles{qr, lstsq};

struct Group {
  std::string suite;
  std::vector<Operation> operations;
  std::vector<Shape> shapes;
};

const std::vector<Group> groups{
    {"small", on_squares, {{1000000, 3, 3}, {131072, 8, 8}, {32768, 16, 16}, {8192, 32, 32}}},
    {"small", {lstsq}, {{65536, 32, 4}}},
    {"medium", on_squares, {{2048, 64, 64}, {512, 128, 128}, {128, 256, 256}}},
    {"medium", on_squares, {{640, 512, 512}, {16, 1024, 1024}}},
    {"tall", on_rectangles, {{65536, 32, 4}, {8192, 128, 16}, {512, 512, 64}, {1, 1000000, 64}}},
    {"tall", {svd}, {{300, 900, 100}, {1000, 60, 3}}},
    {"single", on_squares, {{1, 1024, 1024}, {1, 4096, 4096}}},
    {"call", on_squares, {{1, 8, 8}}},
    {"between", on_squares, {{0, 5, 5}, {0, 12, 12}, {0, 24, 24}, {0, 33, 33}}},
    {"between", on_squares, {{0, 48, 48}, {0, 65, 65}, {0, 100, 100}, {0, 129, 129}}},
    {"between", on_squares, {{0, 200, 200}, {640, 500, 500}}},
};

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_argument, message);
}

template <class T>
bool contains(const std::vector<T>& values, const T& value) {
  return std::ranges::find(values, value) != values.end();
}

template <class T>
std::vector<T> or_default(const std::vector<T>& given, std::vector<T> fallback) {
  return given.empty() ? fallback : given;
}

/// The operation on whose cases this one runs when it is asked for.
Operation relative_in_suites(Operation operation) {
  if (operation == inv) return solve;
  if (operation == qr_pivoted) return qr;
  if (operation == eigvalsh) return eigh;
  return operation == svdvals ? svd : operation;
}

std::int64_t usual_batch(const Shape& shape) {
  if (shape.batch > 0) return shape.batch;
  for (const Group& group : groups) {
    for (const Shape& known : group.shapes) {
      if (known.m == shape.m && known.n == shape.n && known.batch > 0) return known.batch;
    }
  }
  constexpr std::int64_t usual_elements = 1 << 23;
  return std::clamp<std::int64_t>(usual_elements / shape.m / shape.n, 1, 1000000);
}

void add_cases(const Selection& selection, Operation operation, const Shape& shape,
               std::vector<Case>& cases) {
  const bool has_rhs = operation == solve || operation == lstsq;
  for (const std::int64_t batch : or_default(selection.batches, {usual_batch(shape)})) {
    for (const std::int64_t nrhs : or_default(selection.nrhs, {1})) {
      for (const DType dtype : or_default(selection.dtypes, {DType::float32, DType::float64})) {
        const Case next{{batch, shape.m, shape.n}, operation, dtype, has_rhs ? nrhs : 0};
        if (!contains(cases, next)) cases.push_back(next);
      }
    }
  }
}

void add_suite(const Selection& selection, const std::string& suite, std::vector<Case>& cases) {
  const auto wanted = [&](const Shape& shape) {
    return selection.shapes.empty() || std::ranges::any_of(selection.shapes, [&](const Shape& s) {
             return s.m == shape.m && s.n == shape.n;
           });
  };
  bool known = false;
  for (const Group& group : groups) {
    if (suite != "all" && suite != group.suite) continue;
    known = true;
    for (const Operation operation : or_default(selection.operations, group.operations)) {
      if (!contains(group.operations, relative_in_suites(operation))) continue;
      for (const Shape& shape : group.shapes) {
        if (wanted(shape)) add_cases(selection, operation, shape, cases);
      }
    }
  }
  if (!known)
    refuse("unknown suite '" + suite +
           "': use small, medium, tall, single, call, between, all, or products");
}

}  // namespace

bool fits(Operation operation, const Shape& shape) {
  return shape.m == shape.n || contains({qr, qr_pivoted, lstsq, svd, svdvals}, operation);
}

std::vector<Case> select_cases(const Selection& selection) {
  std::vector<Case> cases;
  if (selection.suites.empty() && !selection.shapes.empty()) {
    for (const Operation operation : or_default(selection.operations, timed)) {
      for (const Shape& shape : selection.shapes) {
        const bool asked = !selection.operations.empty() ||
                           contains(shape.m == shape.n ? on_squares : on_rectangles, operation);
        if (asked && fits(operation, shape)) add_cases(selection, operation, shape, cases);
      }
    }
    if (cases.empty()) {
      refuse(fmt::format("{} needs a square shape", name_of(selection.operations.front())));
    }
    return cases;
  }
  for (const std::string& suite : or_default(selection.suites, {"small"})) {
    add_suite(selection, suite, cases);
  }
  if (cases.empty()) refuse("no case of the suite matches; --size without --suite makes new cases");
  return cases;
}

Operation parse_operation(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Operation operation : timed) {
    if (name_of(operation) == name) return operation;
    names.push_back(name_of(operation));
  }
  refuse(fmt::format("cannot time '{}': use {}", name, fmt::join(names, ", ")));
}

DType parse_dtype(const std::string& name) {
  for (const DType dtype : {DType::float32, DType::float64, DType::complex64, DType::complex128}) {
    if (name_of(dtype) == name) return dtype;
  }
  refuse("unknown dtype '" + name + "': use float32, float64, complex64, complex128");
}

std::int64_t parse_count(const std::string& text) {
  std::int32_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || value < 1) {
    refuse("'" + text + "' is not a whole number from 1 to 2147483647");
  }
  return value;
}

Shape parse_shape(const std::string& text) {
  const auto parts = split(text, 'x');
  if (parts.size() == 2) return {0, parse_count(parts[0]), parse_count(parts[1])};
  if (parts.size() != 3) refuse("'" + text + "' is not a shape: write MxN or BATCHxMxN");
  return {parse_count(parts[0]), parse_count(parts[1]), parse_count(parts[2])};
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string shape_text(const Case& problem) {
  const std::string text = fmt::format("{}x{}x{}", problem.batch, problem.m, problem.n);
  return problem.nrhs > 1 ? fmt::format("{}+{}", text, problem.nrhs) : text;
}

}  // namespace solvent::bench
