// Every operation against a known answer, and every option by one that it changes.
#pragma once

#include <complex>

#include "arrays.hpp"
#include "check.hpp"

class Operations : Arrays {
 public:
  /// The queue is in order.
  Operations(sycl::queue& on, const char* route) : Arrays(on), queue(on) { plain.route = route; }

  void check_all() {
    factors();
    elimination();
    reflections();
    least_squares();
    spectra();
    types_and_strides();
  }

 private:
  using View = solvent::usm::View;
  using Options = solvent::usm::Options;

  template <class Field, class Value>
  Options with(Field Options::*field, const Value& value) const {
    Options options = plain;
    options.*field = value;
    return options;
  }
  Options upper() const { return with(&Options::triangle, solvent::usm::Triangle::upper); }
  Options transposed() const {
    return with(&Options::transpose, solvent::usm::Transpose::transpose);
  }
  View column(const std::vector<double>& values) { return input({2}, values).as_column(); }

  // The operations are found through their arguments' namespace.
  void factors() {
    const View u = output({2, 2}), x = output({2, 1});
    cholesky(queue, input({2, 2}, {4, 2, NAN, 5}), u, {}, upper());
    cholesky_solve(queue, u, column({8, 12}), x, {}, upper());
    CHECK(near(values(u), {2, 1, 0, 2}) && near(values(x), {1, 2}));

    const View l = output({2, 2, 2}), status = output<std::int32_t>({2});
    cholesky(queue, input({2, 2, 2}, {1, 2, 2, 1, 4, 2, 2, 5}), l, {},
             with(&Options::status, status));
    CHECK(near(values(l), {NAN, NAN, NAN, NAN, 2, 0, 1, 2}));
    CHECK(near(values<std::int32_t>(status), {2, 0}));
  }

  void elimination() {
    const View a = input({2, 2}, {1, 2, 4, 2}), result = output({2, 2}), x = output({2, 1});
    const View pivots = output<std::int32_t>({2}), first = output({}), second = output({});
    lu_factor(queue, a, result, pivots, {}, plain);
    CHECK(near(values(result), {4, 2, 0.25, 1.5}) && near(values<std::int32_t>(pivots), {1, 1}));
    lu_solve(queue, result, pivots, column({9, 6}), x, {}, transposed());
    CHECK(near(values(x), {1, 2}));
    solve(queue, a, column({1, 10}), x, {}, plain);
    CHECK(near(values(x), {3, -1}));
    solve_triangular(queue, a, column({1, 6}), x, {}, with(&Options::unit_diagonal, true));
    CHECK(near(values(x), {1, 2}));
    inv(queue, a, result, {}, plain);
    CHECK(near(values(result), {-1. / 3, 1. / 3, 2. / 3, -1. / 6}));
    det(queue, a, first, {}, plain);
    CHECK(near(values(first), {-6}));
    slogdet(queue, a, first, second, {}, plain);
    CHECK(near(values(first), {-1}) && near(values(second), {std::log(6.)}));
  }

  void reflections() {
    const View a = input({2, 2}, {3, 1, 4, 2}), q = output({2, 2}), r = output({2, 2});
    const View reflectors = output({2, 2}), tau = output({2});
    qr(queue, a, q, r, {}, plain);
    CHECK(near(values(q), {-0.6, -0.8, -0.8, 0.6}) && near(values(r), {-5, -2.2, 0, 0.4}));
    const View permutation = output<std::int32_t>({2});
    qr_pivoted(queue, input({2, 2}, {2, 6, 4, 8}), q, r, permutation, {}, plain);
    CHECK(near(values(r), {-10, -4.4, 0, 0.8}) && near(values<std::int32_t>(permutation), {1, 0}));
    qr_r(queue, a, q, {}, plain);
    CHECK(near(values(q), {-5, -2.2, 0, 0.4}));
    qr_reflectors(queue, a, reflectors, tau, {}, plain);
    CHECK(near(values(reflectors), {-5, -2.2, 0.5, 0.4}) && near(values(tau), {1.6, 0}));
    form_q(queue, reflectors, tau, q, {}, plain);
    CHECK(near(values(q), {-0.6, -0.8, -0.8, 0.6}));
    apply_q(queue, reflectors, tau, input({2, 2}, {1, 2, 4, 2}), r, {},
            with(&Options::side, solvent::usm::Side::right));
    CHECK(near(values(r), {-2.2, 0.4, -4, -2}));
  }

  void least_squares() {
    const View a = input({3, 2}, {1, 0, 0, 2, 0, 0}), b = input({3, 1}, {1, 4, 3});
    const View x = output({2, 1}), residuals = output({1}), s = output({2});
    const View rank = output<std::int32_t>({}), inverse = output({2, 3});
    lstsq(queue, a, b, {x, residuals, rank, s}, {}, plain);
    CHECK(near(values(x), {1, 2}) && near(values(residuals), {9}));
    CHECK(near(values<std::int32_t>(rank), {2}) && near(values(s), {2, 1}));
    lstsq(queue, a, b, {x}, {}, with(&Options::rcond, 0.6));
    CHECK(near(values(x), {0, 2}));
    pinv(queue, a, inverse, {}, plain);
    CHECK(near(values(inverse), {1, 0, 0, 0, 0.5, 0}));
    matrix_rank(queue, a, rank, {}, with(&Options::atol, 1.5));
    CHECK(near(values<std::int32_t>(rank), {1}));
  }

  void spectra() {
    const View w = output({2}), v = output({2, 2}), u = output({3, 2});
    const double unit = 1 / std::sqrt(5.);
    eigh(queue, input({2, 2}, {5, NAN, 2, 2}), w, v, {}, plain);
    CHECK(near(values(w), {1, 6}) && near(values(v), {-unit, 2 * unit, 2 * unit, unit}));
    eigvalsh(queue, input({2, 2}, {3, 1, NAN, 3}), w, {}, upper());
    CHECK(near(values(w), {2, 4}));
    svd(queue, input({3, 2}, {0, 2, -1, 0, 0, 0}), u, w, v, {}, plain);
    CHECK(near(values(u), {1, 0, 0, -1, 0, 0}) && near(values(w), {2, 1}));
    CHECK(near(values(v), {0, 1, 1, 0}));
    svdvals(queue, input({3, 2}, {3, 0, 0, -7, 4, 0}), w, {}, plain);
    CHECK(near(values(w), {7, 5}));
  }

  template <class Real>
  void adjoint() {
    using Complex = std::complex<Real>;
    const View x = input<Complex>({1, 1}, {Complex(4, 0)});
    solve_triangular(queue, input<Complex>({1, 1}, {Complex(0, 2)}), x, x, {},
                     with(&Options::transpose, solvent::usm::Transpose::adjoint));
    CHECK(near(values<Real>(x), {0, 2}));
  }

  void types_and_strides() {
    adjoint<float>();
    adjoint<double>();
    const View single = input<float>({1, 1}, {4});
    cholesky(queue, single, single, {}, plain);
    CHECK(near(values<float>(single), {2}));

    // Column-major with padding, and one matrix for the whole batch; the vectors run backwards.
    const auto* a = static_cast<const double*>(input({6}, {1, 4, NAN, 2, 2, NAN}).data());
    const View memory = output({4});
    const View x(static_cast<double*>(memory.data()) + 2, {2, 2}, {-2, 1});
    solve(queue, {a, {2, 2, 2}, {0, 1, 3}}, input({2, 2, 1}, {5, 8, 1, 10}), x.as_column(), {},
          plain);
    CHECK(near(values(memory), {3, -1, 1, 2}));

    const View empty(static_cast<double*>(nullptr), {0, 2, 2});
    inv(queue, empty, empty, {}, plain).wait();
  }

  sycl::queue& queue;
  Options plain;
};
