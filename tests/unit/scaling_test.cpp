// On either route of the CPU, the powers of two lose nothing that the type can hold.
#include <cmath>

#include "kernels/utilities/record.hpp"
#include "support.hpp"

namespace solvent::unit {
namespace {

using Floats = std::vector<float>;

class ScalingOnRoute : public testing::TestWithParam<const char*> {
 protected:
  const Queue queue{"cpu"};
  const Options route{.route = GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Cpu, ScalingOnRoute, testing::Values("own", "vendor"));

TEST_P(ScalingOnRoute, KeepsBothEndsOfAGradedMatrix) {
  const Floats a{0x1p120F, 0, 0, 0x1p-100F};
  const ConstView view(a.data(), {2, 2});
  EXPECT_EQ(cholesky(queue, view, route).to_host<float>(), (Floats{0x1p60F, 0, 0, 0x1p-50F}));
  EXPECT_EQ(lu_factor(queue, view, route).lu.to_host<float>(), a);
  EXPECT_EQ(det(queue, view, route).to_host<float>(), Floats{0x1p20F});
}

TEST(Scaling, BringsASmallMatrixUpToOneForNormwiseMethods) {
  for (const float peak : {0x1p-2F, 0x1p-9F, 0x1p-16F, 0x1p-100F}) {
    kernels::Record record{};
    record.peak[0] = kernels::magnitude_bits(peak);
    record.normwise = 1;
    const float scaled = std::ldexp(peak, kernels::shift_of_a<float>(record));
    EXPECT_TRUE(scaled >= 0.5F && scaled <= 1) << peak;
  }
}

TEST_P(ScalingOnRoute, LiftsASubnormalPivot) {
  const Floats a{0x1p-140F, 0, 0, 1};
  const ConstView view(a.data(), {2, 2});
  EXPECT_EQ(lu_factor(queue, view, route).lu.to_host<float>(), a);
  EXPECT_EQ(solve(queue, view, view, route).to_host<float>(), (Floats{1, 0, 0, 1}));
}

TEST_P(ScalingOnRoute, ReportsFactorsThatOverflowButStillSolves) {
  const float big = 0x1p127F;
  const Floats a{big, big, -big, big};
  const ConstView view(a.data(), {2, 2});
  std::int32_t result = 0;
  const Floats lu = lu_factor(queue, view, {.status = View(&result, {}), .route = GetParam()})
                        .lu.to_host<float>();
  EXPECT_EQ(result, status::not_finite);
  EXPECT_TRUE(std::isnan(lu[0]));
  EXPECT_FLOAT_EQ(slogdet(queue, view, route).logabsdet.to_host<float>()[0], 255 * std::log(2.0F));
  EXPECT_EQ(solve(queue, view, view, route).to_host<float>(), (Floats{1, 0, 0, 1}));
}

TEST_P(ScalingOnRoute, RightHandSideNeverOverflowsAFiniteSolution) {
  const auto solved = [&](const Floats& a, const Floats& b) {
    return solve(queue, ConstView(a.data(), {2, 2}), ConstView(b.data(), {2, 1}), route)
        .to_host<float>();
  };
  EXPECT_EQ(solved({0x1p-70F, 1, 0, 0x1p-70F}, {0, 0x1p-100F}), (Floats{-0x1p40F, 0x1p-30F}));
  EXPECT_EQ(solved({0x1p100F, 0x1p100F, 0x1p100F, 0x1.001p100F}, {0x1p120F, 0x1p-120F}),
            (Floats{0x1.001p32F, -0x1p32F}));
  EXPECT_EQ(solved({0x1p100F, 0, 0, 0x1p30F}, {0, 0x1p-90F}), (Floats{0, 0x1p-120F}));

  const Floats ones(3, 1), b{3e38F, 3e38F, 1e-38F};
  const auto fit = lstsq(queue, ConstView(ones.data(), {3, 1}), ConstView(b.data(), {3, 1}), route);
  EXPECT_FLOAT_EQ(fit.x.to_host<float>()[0], 2e38F);
}

}  // namespace
}  // namespace solvent::unit
