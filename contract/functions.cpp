#include "contract/functions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "contract/bound.hpp"
#include "contract/reference.hpp"

namespace solvent::contract {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double ratio(WideReal error, WideReal size) {
  const auto quotient = static_cast<double>(error == 0 ? 0 : error / size);
  return std::isnan(quotient) ? infinity : quotient;
}

/// X^H Y.
Wide inner_products(const Wide& x, const Wide& y) {
  Wide product(x.dtype(), x.cols(), y.cols());
  for (Index j = 0; j < y.cols(); ++j) {
    for (Index i = 0; i < x.cols(); ++i) product.set(i, j, x.dot(i, y, j));
  }
  return product;
}

void scale_column(Wide& a, Index j, WideReal factor) {
  for (Index i = 0; i < a.rows(); ++i) a.set(i, j, a(i, j) * factor);
}

/// Rotates two columns so that they are orthogonal, unless they are.
bool orthogonalize(Wide& a, Index p, Index q) {
  const WideReal alpha = a.dot(p, a, p).real(), beta = a.dot(q, a, q).real();
  const WideScalar gamma = a.dot(p, a, q);
  const WideReal size = std::abs(gamma);
  if (size <= epsilon_of(a.dtype()) / 256 * std::sqrt(alpha * beta)) return false;
  const WideReal gap = (beta - alpha) / (2 * size);
  const WideReal tangent = std::copysign(1 / (std::abs(gap) + std::hypot(gap, 1.0L)), gap);
  const WideReal cosine = 1 / std::hypot(tangent, 1.0L);
  // A rotation is three shears.
  const WideScalar sine = gamma / size * tangent * cosine, shear = -std::conj(sine) / (1 + cosine);
  a.add(p, shear, a, q);
  a.add(q, sine, a, p);
  a.add(p, shear, a, q);
  return true;
}

struct Spectrum {
  /// In no order.
  std::vector<WideReal> values;
  Wide vectors;
};

/// One-sided Jacobi turns the columns of a positive definite matrix into its eigenvectors, as long
/// as their eigenvalues. A shift makes the Hermitian `a` one.
Spectrum spectrum_of(Wide a) {
  constexpr int most_sweeps = 60;
  const Index n = a.cols();
  const WideReal size = norm(a), shift = size > 0 ? 2 * size : 1;
  for (Index i = 0; i < n; ++i) a.set(i, i, a(i, i) + shift);
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < most_sweeps; ++sweep) {
    rotated = false;
    for (Index q = 1; q < n; ++q) {
      for (Index p = 0; p < q; ++p) rotated |= orthogonalize(a, p, q);
    }
  }
  std::vector<WideReal> values;
  for (Index j = 0; j < n; ++j) {
    const WideReal length = std::sqrt(a.dot(j, a, j).real());
    values.push_back(length - shift);
    scale_column(a, j, 1 / length);
  }
  return {values, a};
}

double unless_hermitian(const Matrix& a) { return a == transposed(a) ? 0 : infinity; }

std::vector<Measure> polar_errors(const FunctionProblem& problem, const Matrix& u,
                                  const Matrix& p) {
  const DType dtype = problem.dtype;
  const Matrix& a = problem.inputs[0];
  const Wide product =
      problem.form.side == Side::right ? times(u, Wide(dtype, p)) : times(p, Wide(dtype, u));
  const Wide tall(dtype, u.rows() < u.cols() ? transposed(u) : u);
  const Wide unit(dtype, identity(tall.cols(), tall.cols()));

  const std::vector<WideReal> w = eigenvalues(dtype, p);
  WideReal least = w[0];
  if (problem.form.rotation) least = w.size() > 1 ? w[0] + w[1] : 0;
  const bool reflects = problem.form.rotation && determinant(dtype, u).sign.real() < 0;
  return {{"backward error", ratio(norm(Wide(dtype, a) - product), norm(a))},
          {"orthogonality of U",
           reflects ? infinity : ratio(norm(inner_products(tall, tall) - unit), norm(unit))},
          {"definiteness of P", unless_hermitian(p) + ratio(std::max(-least, 0.0L), norm(a))}};
}

WideReal raised(const Power& power, WideReal value) {
  return std::pow(std::max<WideReal>(value, power.floor.value_or(0)), WideReal(power.exponent));
}

/// About how far the power moves when a matrix with the eigenvalues `w` moves by `step`.
WideReal reach(const Power& power, const std::vector<WideReal>& w, WideReal step) {
  std::vector<WideReal> powers;
  // The step may also be shared among all eigenvalues, which moves the roots of zeros further.
  const WideReal share = step / std::sqrt(WideReal(w.size()));
  WideReal most = 0, together = 0;
  for (const WideReal value : w) {
    const WideReal own = raised(power, value);
    const auto moved = [&](WideReal by) {
      return std::max(std::abs(raised(power, value + by) - own),
                      std::abs(raised(power, value - by) - own));
    };
    most = std::max(most, moved(step));
    together = std::hypot(together, moved(share));
    for (std::size_t j = 0; j < powers.size(); ++j) {
      const WideReal gap = std::abs(value - w[j]);
      if (gap > step) most = std::max(most, std::abs(own - powers[j]) * step / gap);
    }
    powers.push_back(own);
  }
  return std::max(most, together);
}

std::vector<Measure> power_errors(const FunctionProblem& problem, const Matrix& x) {
  const Matrix& a = problem.inputs[0];
  const auto [w, v] = spectrum_of(Wide(problem.dtype, a));
  Wide difference = inner_products(v, times(x, v));
  WideReal size = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    const WideReal exact = raised(problem.power, w[static_cast<std::size_t>(i)]);
    difference.set(i, i, difference(i, i) - exact);
    size = std::hypot(size, exact);
  }
  const WideReal distance = norm(difference), size_of_a = norm(a);
  // The logarithm of the least change that explains the distance, by bisection.
  WideReal low = -64, high = 0;
  while (high - low > 0.05L) {
    const WideReal middle = (low + high) / 2, change = std::exp2(middle);
    const bool explains = distance <= change * size + reach(problem.power, w, change * size_of_a);
    (explains ? high : low) = middle;
  }
  return {{"backward error", unless_hermitian(x) + static_cast<double>(std::exp2(high))}};
}

std::vector<Measure> eigenvector_errors(const FunctionProblem& problem, const Matrix& w,
                                        const Matrix& vectors) {
  const Matrix &a = problem.inputs[0], &b = problem.inputs[1];
  const Wide v(problem.dtype, vectors), bv = times(b, v);
  Wide residual = times(a, v);
  WideReal largest = 0;
  for (Index j = 0; j < a.rows(); ++j) {
    residual.add(j, -w(j).real(), bv, j);
    largest = std::max<WideReal>(largest, std::abs(w(j)));
  }
  const Wide unit(problem.dtype, identity(a.rows(), a.rows()));
  return {{"backward error", ratio(norm(residual), (norm(a) + norm(b) * largest) * norm(v))},
          {"orthogonality of V",
           ratio(norm(inner_products(v, bv) - unit), norm(b) * norm(inner_products(v, v)))}};
}

/// A Z with Z^H B Z = I, by Gram and Schmidt in B's inner product.
Wide whitening(DType dtype, const Matrix& b) {
  Wide z(dtype, identity(b.rows(), b.rows())), bz(dtype, b);
  for (Index j = 0; j < b.rows(); ++j) {
    for (Index k = 0; k < j; ++k) {
      const WideScalar part = -bz.dot(k, z, j);
      z.add(j, part, z, k);
      bz.add(j, part, bz, k);
    }
    const WideReal factor = 1 / std::sqrt(z.dot(j, bz, j).real());
    scale_column(z, j, factor);
    scale_column(bz, j, factor);
  }
  return z;
}

std::vector<Measure> eigenvalue_errors(const FunctionProblem& problem, const Matrix& w) {
  const Matrix &a = problem.inputs[0], &b = problem.inputs[1];
  const Wide z = whitening(problem.dtype, b);
  std::vector<WideReal> exact = spectrum_of(inner_products(z, times(a, z))).values;
  std::ranges::sort(exact);
  WideReal distance = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    distance = std::hypot(distance, w(i).real() - exact[static_cast<std::size_t>(i)]);
  }
  const WideReal largest = std::max(-exact.front(), exact.back());
  return {{"backward error",
           ratio(distance, (norm(a) + norm(b) * largest) * norm(inner_products(z, z)))}};
}

std::vector<Measure> errors_of(const FunctionProblem& problem, const Outputs& outputs) {
  if (!std::ranges::all_of(outputs, is_finite)) return {{"finiteness", infinity}};
  switch (problem.function) {
    case MatrixFunction::polar:
      return polar_errors(problem, outputs.at(0), outputs.at(1));
    case MatrixFunction::spd_power:
      return power_errors(problem, outputs.at(0));
    case MatrixFunction::eigh_generalized:
      return eigenvector_errors(problem, outputs.at(0), outputs.at(1));
    default:
      return eigenvalue_errors(problem, outputs.at(0));
  }
}

Matrix with_scaled_columns(Matrix a, const Matrix& factors) {
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) a(i, j) *= factors(j);
  }
  return a;
}

Matrix from_spectrum(DType dtype, const Matrix& values, const Matrix& vectors) {
  const Matrix product = with_scaled_columns(vectors, values) * transposed(vectors);
  return rounded(hermitian_from(product, Triangle::lower), dtype);
}

Outputs lapack_polar(const FunctionProblem& problem) {
  // LAPACK has no polar. Its singular values might overflow where P does not, so A is brought
  // near 1.
  const WideReal size = norm(problem.inputs[0]);
  const double scale = std::ldexp(1.0, size > 0 ? std::clamp(std::ilogb(size), -1000, 1000) : 0);
  const Matrix a = rounded(scaled(problem.inputs[0], 1 / scale), problem.dtype);
  const Index k = std::min(a.rows(), a.cols());
  Outputs parts = lapack_answer({Operation::svd, problem.dtype, {a}},
                                {Matrix(a.rows(), k), Matrix(k, 1), Matrix(k, a.cols())});
  Matrix &x = parts[0], &s = parts[1];
  if (problem.form.rotation && determinant(problem.dtype, x * parts[2]).sign.real() < 0) {
    for (Index i = 0; i < k; ++i) x(i, k - 1) *= -1;
    s(k - 1) *= -1;
  }
  return {rounded(x * parts[2], problem.dtype),
          from_spectrum(problem.dtype, scaled(s, scale),
                        problem.form.side == Side::right ? transposed(parts[2]) : x)};
}

Outputs lapack_composition(const FunctionProblem& problem) {
  const auto by = [&](Operation operation, std::vector<Matrix> inputs,
                      Transpose transpose = Transpose::none) {
    return lapack_answer({operation, problem.dtype, std::move(inputs), {.transpose = transpose}},
                         {});
  };
  if (problem.function == MatrixFunction::polar) return lapack_polar(problem);
  if (problem.function == MatrixFunction::spd_power) {
    Outputs parts = by(Operation::eigh, problem.inputs);
    for (Scalar& value : parts[0].values()) value = double(raised(problem.power, value.real()));
    return {from_spectrum(problem.dtype, parts[0], parts[1])};
  }
  const Matrix factor = by(Operation::cholesky, {problem.inputs[1]})[0];
  const Matrix half = by(Operation::solve_triangular, {factor, problem.inputs[0]})[0];
  Matrix c = by(Operation::solve_triangular, {factor, transposed(half)})[0];
  // The mean of the two triangles is as accurate as sygst's one.
  const Matrix adjoint = transposed(c);
  for (Index i = 0; i < c.rows(); ++i) {
    for (Index j = 0; j < c.cols(); ++j) c(i, j) = c(i, j) / 2.0 + adjoint(i, j) / 2.0;
  }
  const Outputs parts = by(Operation::eigh, {rounded(c, problem.dtype)});
  return {parts[0], by(Operation::solve_triangular, {factor, parts[1]}, Transpose::adjoint)[0]};
}

}  // namespace

Verdict judge(const FunctionProblem& problem, const Outputs& outputs) {
  return with_bounds(problem.dtype, errors_of(problem, outputs),
                     [&] { return errors_of(problem, lapack_composition(problem)); });
}

}  // namespace solvent::contract
