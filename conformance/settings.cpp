#include "settings.hpp"

#include <cstdlib>

namespace solvent::conformance {
namespace {

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

Index number_in(const char* name, const char* otherwise) {
  const std::string digits = variable(name, otherwise);
  if (digits.size() > 9 || digits.find_first_not_of("0123456789") != std::string::npos) {
    throw std::runtime_error(text(name, " is a number of up to nine digits, not ", digits));
  }
  return std::stoll(digits);
}

Settings settings;

std::vector<std::string> allowed_among(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& route) {
    return std::ranges::none_of(settings.routes, [&](const std::string& name) {
      return route == name || route.starts_with(name + ":");
    });
  });
  return names;
}

}  // namespace

Settings settings_from_environment() {
  Settings chosen{variable("SOLVENT_TEST_DEVICE", "cpu")};
  if (const std::string name = variable("SOLVENT_TEST_SCALE"); !name.empty()) {
    constexpr std::array names{"quick",     "cpu",      "full",      "sweep",
                               "sanitizer", "emulator", "emulator64"};
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) {
      std::string known;
      for (const char* other : names) known += text(other, ", ");
      throw std::runtime_error(text("SOLVENT_TEST_SCALE is one of ", known, "not ", name));
    }
    chosen.scale = static_cast<Scale>(found - names.begin());
  }
  std::istringstream list(variable("SOLVENT_TEST_ROUTE"));
  for (std::string name; std::getline(list, name, ',');) chosen.routes.push_back(name);
  chosen.seed = number_in("SOLVENT_TEST_SEED", "0");
  chosen.search = {number_in("SOLVENT_SEARCH_SECONDS", "0"), variable("SOLVENT_SEARCH_CASE"),
                   variable("SOLVENT_SEARCH_OPERATION"), number_in("SOLVENT_SEARCH_PART", "0"),
                   number_in("SOLVENT_SEARCH_PARTS", "1")};
  if (chosen.search.part >= chosen.search.parts) {
    throw std::runtime_error("SOLVENT_SEARCH_PART counts from 0 to below SOLVENT_SEARCH_PARTS");
  }
  return chosen;
}

void configure(Settings chosen) {
  for (const std::string& name : chosen.routes) {
    if (name != "own" && name != "own:blocked" && name != "vendor" &&
        !name.starts_with("vendor:")) {
      throw std::runtime_error("unknown route '" + name + "': use own, vendor or vendor:NAME");
    }
  }
  settings = std::move(chosen);
  if (!settings.routes.empty()) return;
  settings.routes = {"own"};
  if (scale() != Scale::sweep && scale() != Scale::sanitizer)
    settings.routes.emplace_back("vendor");
}

Scale scale() { return settings.scale.value_or(on_cpu() ? Scale::cpu : Scale::full); }

bool instrumented() { return scale() >= Scale::sanitizer; }

std::uint64_t test_seed() { return settings.seed; }

const SearchSettings& search_settings() { return settings.search; }

bool only_searches() { return settings.search.seconds > 0 || !settings.search.repeated.empty(); }

const std::string& device_name() { return settings.device; }

bool on_cpu() { return device_name() == "cpu"; }

const Queue& test_queue() {
  static const Queue queue(device_name());
  return queue;
}

std::vector<std::string> route_kinds() {
  std::vector<std::string> kinds;
  for (const std::string kind : {"own", "vendor"}) {
    const auto matches = [&](const std::string& name) { return name.starts_with(kind); };
    if (std::ranges::any_of(settings.routes, matches)) kinds.push_back(kind);
  }
  return kinds;
}

std::vector<std::string> allowed_routes(Operation operation, DType dtype, Index m, Index n,
                                        Index batch) {
  std::vector<std::string> names = routes(test_queue(), operation, dtype, m, n, batch);
  // Its kernels are slow to build for the emulator, and larger cases run the same source.
  if (instrumented() && scale() != Scale::sanitizer && std::max(m, n) <= 32)
    std::erase(names, "own:blocked");
  return allowed_among(std::move(names));
}

std::vector<std::string> allowed_routes(ProductOperation operation, DType dtype, Index size) {
  return allowed_among(routes(test_queue(), operation, dtype, size));
}

}  // namespace solvent::conformance
