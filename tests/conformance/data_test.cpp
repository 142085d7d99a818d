// Public data sets: NIST's regressions, hard tridiagonal matrices, and Matrix Market files.
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "conformance/checks.hpp"
#include "conformance/product_modes.hpp"
#include "contract/wide.hpp"
#include "formats/read.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;
using Path = std::filesystem::path;

/// The numbers at the start of a line.
std::vector<double> numbers_in(const std::string& line) {
  std::istringstream words(line);
  std::vector<double> numbers;
  for (double number = 0; words >> number;) numbers.push_back(number);
  return numbers;
}

/// Those of the lines that start with a number, of which the first gives the size.
std::vector<std::vector<double>> number_lines(const Path& path, std::size_t most = SIZE_MAX) {
  std::ifstream file(path);
  std::vector<std::vector<double>> lines;
  for (std::string line; lines.size() < most && std::getline(file, line);) {
    if (auto numbers = numbers_in(line); !numbers.empty()) lines.push_back(std::move(numbers));
  }
  return lines;
}

/// A vendor's slower routines are left out on large matrices.
std::vector<Trial> run_one(const Call& call, const Path& path, std::vector<Matrix> inputs) {
  for (Matrix& input : inputs) input = rounded(std::move(input), call.dtype);
  std::vector<Trial> trials = on_each_route(call, {{path.stem(), std::move(inputs)}});
  std::erase_if(trials, [&](const Trial& trial) {
    return trial.route.starts_with("vendor:") && call.m * call.n > 130 * 130;
  });
  return run_and_check(std::move(trials));
}

struct Regression {
  Matrix design, response;
  std::vector<double> certified;
};

Regression read_regression(const Path& path) {
  constexpr int first_data_line = 61;
  std::ifstream file(path);
  Regression result;
  std::vector<std::size_t> terms;
  std::vector<std::vector<double>> rows;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    char letter = 0;
    std::size_t term = 0;
    double value = 0;
    if (++number >= first_data_line) {
      if (auto row = numbers_in(line); !row.empty()) rows.push_back(std::move(row));
    } else if (words >> letter >> term >> value && letter == 'B') {
      terms.push_back(term);
      result.certified.push_back(value);
    }
  }
  result.design = Matrix(std::ssize(rows), std::ssize(terms));
  result.response = Matrix(std::ssize(rows), 1);
  Index i = 0;
  for (const std::vector<double>& row : rows) {
    result.response(i) = row[0];
    Index j = 0;
    // With one predictor the model is a polynomial in it.
    for (const std::size_t term : terms) {
      result.design(i, j++) = term == 0         ? 1
                              : row.size() == 2 ? std::pow(row[1], term)
                                                : row.at(term);
    }
    ++i;
  }
  return result;
}

/// Of the worst coefficient. NIST certifies 15.
double correct_digits(const Matrix& x, const std::vector<double>& certified) {
  double worst = 1e-15;
  Index i = 0;
  for (const double value : certified) worst = std::max(worst, std::abs(x(i++).real() / value - 1));
  return -std::log10(worst);
}

void nist(const Path& path) {
  const Regression data = read_regression(path);
  Call call{Op::lstsq, DType::float64, data.design.rows(), data.design.cols()};
  // Filip has full rank only below the default cutoff.
  for (const std::optional<double> rcond : {std::optional<double>(), std::optional(1e-17)}) {
    call.options.rcond = rcond;
    const Problem problem{call.operation, call.dtype, {data.design, data.response}, call.options};
    const double lapack = correct_digits(lapack_answer(problem, {})[0], data.certified);
    for (const Trial& trial : run_one(call, path, problem.inputs)) {
      const double ours = correct_digits(trial.outputs[0][0], data.certified);
      expect(ours >= lapack - 1, describe(trial), ": ", ours, " digits, where gelsd has ", lapack);
    }
  }
}

/// `precision` is that of the published values, relative to the largest.
void expect_published(const Trial& trial, const Matrix& values, const Path& path,
                      double precision) {
  const auto lines = number_lines(path);
  if (lines.empty() || exempt(trial)) return;
  std::multiset<double> published, given;
  for (std::size_t i = 1; i < lines.size(); ++i) published.insert(lines[i][0]);
  for (const Scalar& value : values.values()) given.insert(value.real());
  const double largest = std::max(-*published.begin(), *published.rbegin());
  const WideReal tolerance = precision * largest + 20 * epsilon_of(trial.call.dtype) * norm(values);
  expect(std::ranges::equal(given, published,
                            [&](double x, double y) { return std::abs(x - y) <= tolerance; }),
         describe(trial), ": the values differ from ", path.filename(), " by more than ",
         tolerance);
}

void tridiagonal(Path path) {
  const auto lines = number_lines(path);
  const auto n = static_cast<Index>(lines.at(0).at(0));
  const bool bidiagonal = path.stem().string().starts_with("B_");
  Matrix a(n, n);
  for (Index i = 0; i < n; ++i) {
    const std::vector<double>& line = lines.at(std::size_t(i + 1));
    a(i, i) = line.at(1);
    if (i + 1 < n) a(i, i + 1) = line.at(2);
    if (i + 1 < n && !bidiagonal) a(i + 1, i) = line.at(2);
  }
  path.replace_extension(bidiagonal ? ".sv" : ".eig");
  for (const DType dtype : {DType::float64, DType::float32}) {
    if (dtype == DType::float32 && (instrumented() || n > 200)) continue;
    for (const Trial& trial : run_one({bidiagonal ? Op::svd : Op::eigh, dtype, n, n}, path, {a})) {
      expect_published(trial, trial.outputs[0][bidiagonal ? 1 : 0], path,
                       bidiagonal ? 1e-6 : 2e-14);
    }
  }
}

Matrix read_matrix(const Path& path, DType* dtype = nullptr) {
  const formats::HostArray array = formats::read_array(path);
  if (dtype != nullptr) *dtype = array.dtype();
  return load(ConstView(array.data(), array.dtype(), array.shape()));
}

void matrix_market(const Path& path) {
  DType dtype{};
  const Matrix a = read_matrix(path, &dtype);
  const Index m = a.rows(), n = a.cols();
  const Path b_path = path.parent_path() / (path.stem().string() + "_rhs1.mtx");
  const Matrix b = exists(b_path) ? read_matrix(b_path) : generate(Kind::random, dtype, m, 1, 1);
  const auto attempt = [&](Op operation) {
    const Call call{operation, dtype, m, n};
    run_one(call, path, call.has_right_side() ? std::vector{a, b} : std::vector{a});
  };
  // Whether elimination notices these is a matter of rounding.
  const bool singular = std::set<Path>{"Erdos971", "GD06_theory", "karate"}.contains(path.stem());
  const bool hermitian = a == transposed(a);
  if (hermitian) attempt(Op::eigh);
  if (hermitian && !singular) attempt(Op::cholesky);
  if (m == n && !singular) attempt(Op::solve);
  if (m >= n && !singular) attempt(Op::lu_factor);
  attempt(Op::qr);
  if (m != n || singular) attempt(Op::qr_pivoted);
  if (hermitian && n > 500) return;
  attempt(Op::svd);
  if (m != n || singular) attempt(Op::lstsq);
}

/// With the file's own values: as they are, and transposed in single precision.
void sparse_product(ProductOperation operation, const Path& path) {
  DType dtype{};
  const Matrix a = read_matrix(path, &dtype);
  HostPattern host{path.stem(), a.rows(), a.cols(), {{}}};
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) {
      if (a(i, j) != 0.0) host.members[0].push_back({i, j});
    }
  }
  const TestPattern pattern(host);
  Matrix values(pattern.entries(), 1);
  std::ranges::copy_if(a.values(), values.values().begin(), [](Scalar x) { return x != 0.0; });
  const Role role = operation == ProductOperation::spmm ? first_factor : product_output;
  ProductCall call{
      .operation = operation,
      .dtype = dtype,
      .k = instrumented() ? 1 : 16,
      .pattern = &pattern,
      .product = {.beta = 1},
      .adjust = [&](std::span<const View> arrays) { store(values, arrays[role], 0, 1); }};
  run_on_each_route(call);
  if (instrumented()) return;
  call.dtype = is_complex(dtype) ? DType::complex64 : DType::float32;
  call.product.transpose_a = Transpose::adjoint;
  run_on_each_route(call);
}

/// Registers a test for each file whose matrix has at most `most` entries.
void add_folder(const char* suite, const char* name, const char* extension, double most,
                const std::function<void(const Path&)>& test) {
  const char* root = std::getenv("SOLVENT_TEST_DATA");
  const Path folder = Path(root != nullptr ? root : SOLVENT_TEST_DATA) / name;
  if (!is_directory(folder)) {
    return add_test(suite, "all",
                    [=] { throw Skip{text("no ", folder, "; set SOLVENT_TEST_DATA")}; });
  }
  const std::filesystem::directory_iterator entries(folder);
  for (const Path& path : std::set<Path>(begin(entries), end(entries))) {
    std::string stem = path.stem();
    if (path.extension() != extension || stem.ends_with("_rhs1")) continue;
    const std::vector<double> size = number_lines(path, 1).at(0);
    if (size[0] * size[size.size() > 1 ? 1 : 0] > most) continue;
    // A filter gives '-' another meaning.
    std::ranges::replace(stem, '-', '_');
    add_test(suite, stem, [=] { test(path); });
  }
}

}  // namespace

void add_data_tests() {
  if (scale() != Scale::cpu && scale() != Scale::full && scale() != Scale::emulator) return;
  const double most = instrumented() ? 50 * 50 : scale() == Scale::cpu ? 600 * 600 : HUGE_VAL;
  add_folder("Nist", "nist", ".dat", HUGE_VAL, nist);
  add_folder("Tridiagonal", "tridiagonal", ".dat", instrumented() ? 9 * 9 : most, tridiagonal);
  add_folder("MatrixMarket", "matrices", ".mtx", most, matrix_market);
  for (const ProductOperation operation : {ProductOperation::spmm, ProductOperation::sddmm}) {
    add_folder(text(name_of(operation)).c_str(), "matrices", ".mtx",
               instrumented() ? 500 * 500 : HUGE_VAL,
               [operation](const Path& path) { sparse_product(operation, path); });
  }
}

}  // namespace solvent::conformance
