#pragma once

#include <string>
#include <string_view>

#include "core/routines.hpp"

namespace solvent::ops {

struct Route {
  /// The "own" route has one of these two, and a vendor route neither.
  core::FusedOperations* fused = nullptr;
  core::OwnRoutines* routines = nullptr;
  /// Whether `fused` does the whole operation, so that nothing is composed.
  bool is_whole = false;
  /// Whether `routines` serve though `fused` could: the route "own:blocked".
  bool replaces_fused = false;
  /// The NAME of "vendor:NAME", or empty.
  std::string variant{};

  bool is_own() const { return fused != nullptr || routines != nullptr; }
  std::string name() const;
};

/// The route that is `forced`, else SOLVENT_ROUTE's, else the stream's best. Throws `unsupported`,
/// with the reason, if it cannot serve the problem or would break a capture.
Route choose_route(core::Stream& stream, const core::Problem& problem, std::string_view forced);

/// Whether a call on the named route may wait for the stream, or works on the host.
bool route_waits(core::Stream& stream, Operation operation, DType dtype, std::string_view name,
                 const core::MatrixFunctionCall* function = nullptr);

/// Prints the choice if SOLVENT_LOG is set.
void log_route(const core::Stream& stream, const core::Problem& problem, const Route& route);

}  // namespace solvent::ops
