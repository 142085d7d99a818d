// Matrices so large that a GPU's vendor route takes other routines.
#include "checks.hpp"

namespace solvent::conformance {
namespace {

void add_on_vendor_route(const Call& call, const std::vector<Kind>& kinds) {
  const auto body = [=] {
    std::vector<Index> slots(kinds.size());
    std::ranges::transform(kinds, slots.begin(), [](Kind kind) { return Index(kind); });
    run_and_check({{call, "vendor", Members().make(call, slots)}});
  };
  add_test("Large",
           text(name_of(call.operation), '_', name_of(call.dtype), '_', call.m, 'x', call.n), body,
           "vendor");
}

/// The matrix is small, but its full U has more than 2^31 entries.
void full_svd_of_a_long_column() {
  constexpr Index m = 46400;
  const Queue& queue = test_queue();
  const Array a = Array::from_host(queue, std::vector<float>(m, 1), {m, 1});
  try {
    const auto [u, s, vh] = svd(queue, a, {.full_matrices = true, .route = "vendor"});
    count_call();
    std::vector<float> last_row(m);
    queue.download(last_row.data(), static_cast<float*>(u.data()) + (m - 1) * m, m * sizeof(float));
    double squares = 0;
    for (const double entry : last_row) squares += entry * entry;
    const double value = s.to_host<float>()[0];
    expect(std::abs(squares - 1) < 1e-5, "the last row of U has the squared norm ", squares);
    expect(std::abs(value * last_row[0] - 1) < 1e-5, "the last entry comes out as ",
           value * last_row[0]);
  } catch (const Error& error) {
    // AMD's routines count in 32 bits, and the call says so.
    const bool refused =
        error.code() == ErrorCode::unsupported && device_name().starts_with("rocm");
    if (error.code() != ErrorCode::out_of_memory && !refused) throw;
    throw Skip{error.what()};
  }
}

}  // namespace

void add_large_tests() {
  if (scale() != Scale::full || on_cpu()) return;
  for (const DType dtype : all_dtypes) {
    for (const Operation operation : {Operation::svd, Operation::qr, Operation::eigh}) {
      add_on_vendor_route({operation, dtype, 130, 130}, all_kinds());
    }
    // Nearly parallel reflectors, on either side of where Q is formed by blocks.
    for (const Index n : {70, 200, 510, 520, 1030}) {
      if (n < 1000 || !is_complex(dtype))
        add_on_vendor_route({Operation::qr, dtype, n, n}, {Kind::ones});
    }
    // LAPACK is exact on most of these, so the bound is at its lowest.
    if (!is_complex(dtype)) {
      add_on_vendor_route({Operation::svd, dtype, 1030, 1030},
                          {Kind::identity, Kind::diagonal, Kind::ones, Kind::random});
    }
  }
  for (const Operation operation : {Operation::qr, Operation::lstsq}) {
    add_on_vendor_route({operation, DType::float32, 8'400'000, 2}, {Kind::random});
  }
  add_test("Huge", "full_svd_of_a_long_column", full_svd_of_a_long_column, "vendor");
}

}  // namespace solvent::conformance
