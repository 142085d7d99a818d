// The guard on the vendor's eigensolver and SVD, over a stand-in with the faults of spoil.hpp. That
// what is redone meets the contract is for the conformance suite, which also runs over it.
#include <complex>
#include <random>

#include "fixture.hpp"
#include "solvent/linalg.hpp"
#include "solvent/system.hpp"

namespace solvent::testing {
namespace {

using Statuses = std::vector<std::int32_t>;

struct Outcome {
  Statuses statuses;
  Values values;
};

/// Matrix i gets fault i, as its largest entry is i more than a multiple of their number.
/// That entry stands apart and dominates, since gesvd can be 40 eps off on a random matrix.
template <class T>
Outcome outcome_of(Operation operation, std::int64_t n, const std::string& faults) {
  set("STAND_IN_FAULTS", faults);
  const auto batch = std::ssize(faults);
  const std::int64_t m =
      operation == Operation::eigh || operation == Operation::eigvalsh ? n : n + 3;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> draw(-1, 1);
  std::vector<T> entries(batch * m * n);
  for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
    if (i % n == 0 || i / n % m == 0) continue;
    entries[i] = draw(random);
    if constexpr (!std::is_floating_point_v<T>) entries[i].imag(draw(random));
  }
  for (std::int64_t i = 0; i < batch; ++i) entries[i * m * n] = float(100 * batch + i);

  const Queue queue("spectral-plain");
  const Array a = Array::from_host(queue, entries, {batch, m, n});
  const Array status(queue, DType::int32, {batch});
  const Options options{.status = status, .route = "vendor"};
  const Array values = operation == Operation::eigh       ? eigh(queue, a, options).eigenvalues
                       : operation == Operation::eigvalsh ? eigvalsh(queue, a, options)
                       : operation == Operation::svd      ? svd(queue, a, options).s
                                                          : svdvals(queue, a, options);
  const auto host = values.to_host<decltype(std::abs(T()))>();
  return {status.to_host<std::int32_t>(), {host.begin(), host.end()}};
}

class Guard : public InFolder {
 protected:
  /// Without LAPACK and a compiler, a matrix in double precision that is redone fails.
  void on_device(bool with_lapack, const std::function<void()>& body) const {
    in_new_process([&] {
      set("SOLVENT_DEVICE_PATH", program_folder() / "spectral");
      if (!with_lapack) set("SOLVENT_LAPACK", folder / "absent");
      body();
    });
  }
};

template <class T>
void expect_caught(Operation operation, std::int64_t n, const std::string& faults) {
  const Outcome outcome = outcome_of<T>(operation, n, faults);
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const bool sound = faults[i] == '.';
    EXPECT_EQ(outcome.statuses[i], sound ? status::ok : status::not_converged)
        << name_of(operation) << " at n = " << n << " with the fault " << faults[i];
    EXPECT_EQ(std::isnan(outcome.values[i * n]), !sound);
  }
}

TEST_F(Guard, EachFaultIsCaughtAndNoSoundResult) {
  on_device(false, [] {
    const auto check = []<class T>(T) {
      expect_caught<T>(Operation::eigh, 9, ".vlxmni.");
      expect_caught<T>(Operation::eigvalsh, 9, ".vmni.");
      expect_caught<T>(Operation::svd, 9, ".vlxni.");
      expect_caught<T>(Operation::svdvals, 9, ".vni.");
    };
    check(0.0);
    check(std::complex<double>());
  });
}

TEST_F(Guard, ProbesCatchTheFaultsOfLargeMatrices) {
  on_device(false, [] {
    expect_caught<std::complex<double>>(Operation::eigh, 161, ".vx");
    expect_caught<double>(Operation::svd, 161, ".vlx");
    expect_caught<double>(Operation::eigh, 513, ".v");
    expect_caught<double>(Operation::eigvalsh, 513, ".v");
  });
}

TEST_F(Guard, SinglePrecisionIsRedoneInDouble) {
  on_device(false, [] {
    for (const Operation operation :
         {Operation::eigh, Operation::eigvalsh, Operation::svd, Operation::svdvals}) {
      const int before = std::max(routines_called("acsolver"), 0);
      EXPECT_EQ(outcome_of<std::complex<float>>(operation, 9, ".vi.").statuses,
                (Statuses{0, 0, status::not_converged, 0}));
      EXPECT_EQ(routines_called("acsolver") - before, 4 + 2) << name_of(operation);
    }
  });
}

TEST_F(Guard, TheHostStandsInForRoutinesThatReturnAnError) {
  on_device(true, [] {
    for (const Operation operation : {Operation::eigh, Operation::svd}) {
      const Outcome sound = outcome_of<float>(operation, 9, "..");
      const Outcome refused = outcome_of<float>(operation, 9, "ee");
      EXPECT_EQ(refused.statuses, Statuses(2, status::ok));
      for (std::size_t i = 0; i < sound.values.size(); ++i) {
        EXPECT_NEAR(refused.values[i], sound.values[i], 1e-3);
      }
    }
  });
}

TEST_F(Guard, AMatrixKeepsItsBitsWhateverBefallsTheOthers) {
  on_device(true, [] {
    constexpr std::int64_t n = 9;
    for (const Operation operation : {Operation::eigh, Operation::svd}) {
      const Outcome sound = outcome_of<float>(operation, n, "....");
      const Outcome spoilt = outcome_of<float>(operation, n, "vniv");
      const Outcome mixed = outcome_of<float>(operation, n, ".n.v");
      EXPECT_EQ(spoilt.statuses, Statuses(4, status::ok));
      for (std::size_t i = 0; i < mixed.values.size(); ++i) {
        EXPECT_EQ(mixed.values[i], (i / n % 2 == 0 ? sound : spoilt).values[i]);
        EXPECT_NEAR(spoilt.values[i], sound.values[i], 1e-3);
      }
    }
  });
}

}  // namespace
}  // namespace solvent::testing
