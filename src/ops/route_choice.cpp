#include "ops/route_choice.hpp"

#include <fmt/ranges.h>

#include <cstdio>

#include "core/fail.hpp"
#include "core/staging.hpp"
#include "core/waiting_utilities.hpp"
#include "ops/environment.hpp"
#include "ops/functions.hpp"

namespace solvent::ops {
namespace {

constexpr std::string_view blocked_name = "own:blocked";

std::string describe(const core::Stream& stream, const Problem& problem) {
  return fmt::format("{} of {} x ({} x {}) {} on {}", caller_of(problem), problem.batch(),
                     problem.m(), problem.n(), name_of(problem.dtype()), stream.device_name());
}

/// The routes that a stream offers for a problem.
class Offer {
 public:
  Offer(core::Stream& stream, const Problem& problem)
      : stream_(stream),
        problem_(problem),
        method_(method_of(problem)),
        is_empty_(problem.m() == 0 || problem.n() == 0) {}

  std::optional<Route> own() const {
    core::FusedOperations* fused = stream_.fused();
    // An empty matrix needs no kernel, and goes wherever the thinnest that is not empty would.
    const auto serves = [&](const auto* kernels, Operation operation) {
      return kernels != nullptr &&
             kernels->serves(operation, problem_.dtype(), std::max<std::int64_t>(problem_.m(), 1),
                             std::max<std::int64_t>(problem_.n(), 1));
    };
    if (serves(fused, problem_.operation)) {
      const bool has_all = problem_.function == nullptr ||
                           fused->serves_function(problem_.function->which, problem_.dtype(),
                                                  problem_.m(), problem_.n());
      return Route{.fused = fused, .is_whole = !is_empty_ && has_all};
    }
    core::OwnRoutines* routines = stream_.own_routines();
    if (serves(routines, problem_.operation)) return Route{.routines = routines};
    if (method_.built_on && serves(fused, *method_.built_on)) return Route{.fused = fused};
    return std::nullopt;
  }

  /// Our routines in the place of a fused kernel that iterates. They put a whole block on each
  /// matrix, so a small batch ends sooner.
  std::optional<Route> blocked() const {
    core::OwnRoutines* routines = stream_.own_routines();
    if (routines == nullptr ||
        !core::suits_blocked_route(problem_.operation, problem_.m(), problem_.n()) ||
        own().value_or(Route{}).fused == nullptr ||
        !routines->serves(problem_.operation, problem_.dtype(), problem_.m(), problem_.n())) {
      return std::nullopt;
    }
    return Route{.routines = routines, .replaces_fused = true};
  }

  std::vector<std::string> variants() const {
    std::vector<std::string> names;
    each_routine([&](Routine routine) {
      auto [m, n] = std::pair{problem_.m(), problem_.n()};
      // Methods with an SVD work on the tall side, and after a QR on its triangle.
      if (uses(Routine::gesvd) && m < n) std::swap(m, n);
      if (routine == Routine::gesvd && uses(Routine::geqrf)) m = n;
      for (std::string& name : routines_for(routine).variants(
               routine, problem_.dtype(), m, n, std::max<std::int64_t>(problem_.batch(), 1))) {
        if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
      }
    });
    return names;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    if (own()) all.emplace_back("own");
    if (blocked()) all.emplace_back(blocked_name);
    all.emplace_back("vendor");
    for (const std::string& variant : variants()) all.push_back(Route{.variant = variant}.name());
    return all;
  }

  std::optional<Route> named(std::string_view name) const {
    if (name == "own") return own();
    if (name == blocked_name) return blocked();
    if (name == "vendor") return Route{};
    if (!name.starts_with(variant_prefix)) return std::nullopt;
    const std::string_view variant = name.substr(variant_prefix.size());
    const std::vector<std::string> known = variants();
    if (std::ranges::find(known, variant) == known.end()) return std::nullopt;
    return Route{.variant = std::string(variant)};
  }

  /// Why the route cannot run now; empty if it can.
  std::string_view obstacle(const Route& route) const {
    if (route.is_whole || problem_.batch() == 0 || !stream_.capturing()) return {};
    return reason_to_wait(route);
  }

  /// Empty if the route only enqueues.
  std::string_view reason_to_wait(const Route& route) const {
    if (route.is_whole) return {};
    if (stream_.utilities() == nullptr)
      return "without a kernel compiler it works through the host";
    if (core::utilities_wait(stream_)) return "some of its steps work through the host";
    std::string_view reason;
    if (route.is_own()) return reason;
    each_routine([&](Routine routine) {
      if (!stream_.routines().has(routine, problem_.dtype())) {
        reason = "without the vendor's library it works through the host";
      } else if (reason.empty() && !stream_.routines().capturable(routine, route.variant)) {
        reason = "the vendor's routine waits for the device";
      }
    });
    return reason;
  }

  Route best(bool vendor_only) const {
    for (const core::RouteRule& rule : stream_.route_table()) {
      if (!matches(rule) || (vendor_only && rule.route.starts_with("own"))) continue;
      if (!vendor_only && rule.route == "vendor" && lacks_routines()) continue;
      if (auto route = named(rule.route); route && obstacle(*route).empty()) return *route;
    }
    if (obstacle({}).empty()) return {};
    for (const std::string& name : names()) {
      if (vendor_only && name.starts_with("own")) continue;
      if (auto route = named(name); obstacle(*route).empty()) return *route;
    }
    return {};
  }

  /// Throws `unavailable` if neither the device nor the host has a routine that is needed.
  void require_routines() const {
    each_routine([&](Routine routine) {
      if (routines_for(routine).has(routine, problem_.dtype())) return;
      core::fail(ErrorCode::unavailable, "{}: no library has a routine that it needs",
                 describe(stream_, problem_));
    });
  }

 private:
  bool uses(Routine routine) const { return (method_.routines & core::set_of(routine)) != 0; }

  template <class Function>
  void each_routine(Function function) const {
    if (is_empty_) return;
    for (std::uint32_t left = method_.routines; left != 0; left &= left - 1) {
      function(static_cast<Routine>(__builtin_ctz(left)));
    }
  }

  core::Routines& routines_for(Routine routine) const {
    return core::routines_of(stream_, routine, problem_.dtype());
  }

  bool lacks_routines() const {
    bool lacks = false;
    each_routine(
        [&](Routine routine) { lacks |= !stream_.routines().has(routine, problem_.dtype()); });
    return lacks;
  }

  bool matches(const core::RouteRule& rule) const {
    const std::int64_t size = std::max(problem_.m(), problem_.n());
    return (rule.operations & core::set_of(problem_.operation)) != 0 &&
           (rule.dtypes & core::set_of(problem_.dtype())) != 0 && rule.min_size <= size &&
           size <= rule.max_size && rule.min_batch <= problem_.batch() &&
           problem_.batch() <= rule.max_batch &&
           rule.min_short_side <= std::min(problem_.m(), problem_.n()) &&
           std::min(problem_.m(), problem_.n()) <= rule.max_short_side &&
           std::max(problem_.outputs[0].rows, problem_.outputs[0].cols) <= rule.max_output_size;
  }

  core::Stream& stream_;
  const Problem& problem_;
  const Method& method_;
  bool is_empty_;
};

[[noreturn]] void refuse_route(core::Stream& stream, const Problem& problem, std::string_view name,
                               bool from_environment) {
  const char* source = from_environment ? " (from SOLVENT_ROUTE)" : "";
  if (name != "own" && name != blocked_name && !name.starts_with(variant_prefix)) {
    core::fail(ErrorCode::invalid_argument,
               "{}: unknown route '{}'{}: use own, vendor or vendor:NAME", caller_of(problem), name,
               source);
  }
  const char* reason = name != "own"               ? "no such routine serves this shape"
                       : stream.fused() != nullptr ? "no kernel of ours serves this shape"
                       : stream.is_host()          ? "we have no kernels for this device"
                                                   : "there is no kernel compiler";
  core::fail(ErrorCode::unsupported, "{}: the route '{}'{} cannot serve it, as {}; use {}",
             describe(stream, problem), name, source, reason,
             fmt::join(Offer(stream, problem).names(), ", "));
}

}  // namespace

std::string Route::name() const {
  if (is_own()) return std::string(replaces_fused ? blocked_name : "own");
  return variant.empty() ? "vendor" : std::string(variant_prefix) + variant;
}

Route choose_route(core::Stream& stream, const Problem& problem, std::string_view forced) {
  const std::string_view name = forced.empty() ? environment().route : forced;
  const Offer offer(stream, problem);
  std::optional<Route> route =
      name.empty() || name == "vendor" ? offer.best(!name.empty()) : offer.named(name);
  if (!route) refuse_route(stream, problem, name, forced.empty());
  if (const std::string_view reason = offer.obstacle(*route); !reason.empty()) {
    core::fail(ErrorCode::unsupported, "{}: a graph cannot capture the route '{}', as {}",
               describe(stream, problem), route->name(), reason);
  }
  if (!route->is_own() && problem.batch() > 0) offer.require_routines();
  return std::move(*route);
}

bool route_waits(core::Stream& stream, Operation operation, DType dtype, std::string_view name,
                 const core::MatrixFunctionCall* function) {
  Problem problem{.operation = operation, .function = function};
  problem.inputs[0] = core::Matrices::packed(nullptr, dtype, 1, 1, 1);
  const Offer offer(stream, problem);
  // Which variants serve depends on the shape, and whether one waits does not.
  const std::optional<Route> route =
      name.starts_with(variant_prefix)
          ? Route{.variant = std::string(name.substr(variant_prefix.size()))}
          : offer.named(name == blocked_name ? "own" : name);
  if (!route) refuse_route(stream, problem, name, false);
  return stream.is_host() || !offer.reason_to_wait(*route).empty();
}

void log_route(const core::Stream& stream, const Problem& problem, const Route& route) {
  if (!environment().logs) return;
  std::fprintf(stderr, "solvent: %s: %s\n", describe(stream, problem).c_str(),
               route.name().c_str());
}

}  // namespace solvent::ops

std::vector<std::string> solvent::routes(const Queue& queue, Operation operation, DType dtype,
                                         std::int64_t m, std::int64_t n, std::int64_t batch) {
  if (m < 0 || n < 0 || batch < 0 || !is_matrix_type(dtype)) {
    core::fail(ErrorCode::invalid_argument, "routes: there are no {} x ({} x {}) matrices of {}",
               batch, m, n, name_of(dtype));
  }
  core::Problem problem{.operation = operation};
  problem.inputs[0] = core::Matrices::packed(nullptr, dtype, batch, m, n);
  return ops::Offer(*queue.stream(), problem).names();
}
