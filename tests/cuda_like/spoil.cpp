#include "spoil.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>

#include "machine/lapack.hpp"

namespace solvent::imitation {
namespace {

using emulator::Matrices;

template <class Real>
void spoil_as(char fault, const Matrices& values, const Matrices& vectors) {
  const auto parts = [](const Matrices& x) {
    return std::span(static_cast<Real*>(x.data), x.bytes() / sizeof(Real));
  };
  const auto stretch = [&](const Matrices& x, Real by) {
    for (Real& part : parts(x)) part *= 1 + by * std::numeric_limits<Real>::epsilon();
  };
  const std::span<Real> w = parts(values);
  if (fault == 'v') stretch(values, 40);
  if (fault == 'l') stretch(vectors, 20);
  if (fault == 'n') w[w.size() / 2] = NAN;
  if (fault == 'm') {
    const long double mean = std::accumulate(w.begin(), w.end(), 0.0L) / w.size();
    std::ranges::reverse(w);
    for (Real& value : w) value = static_cast<Real>(2 * mean - value);
  }
  if (fault == 'x' && !vectors.empty() && values.rows > 1) {
    const auto column = [&](int j) { return static_cast<std::byte*>(vectors.column(j)); };
    std::swap_ranges(column(0), column(1), column(values.rows - 1));
  }
}

}  // namespace

bool refuses_to_decompose() {
  const char* letters = std::getenv("STAND_IN_FAULTS");
  return letters != nullptr && std::strchr(letters, 'e') != nullptr;
}

char fault_for(const Matrices& a) {
  const char* letters = std::getenv("STAND_IN_FAULTS");
  if (letters == nullptr) return '.';
  const auto count = static_cast<double>(std::strlen(letters));
  return letters[static_cast<int>(std::fmod(emulator::lapack::largest(a), count))];
}

int spoil(char fault, int info, const Matrices& values, const Matrices& vectors) {
  (values.type == emulator::Type::s ? spoil_as<float> : spoil_as<double>)(fault, values, vectors);
  return fault == 'i' ? 1 : info;
}

}  // namespace solvent::imitation
