#include "backends/cpu/route_table.hpp"

#include <array>

#include "backends/cpu/lapack.hpp"

namespace solvent::cpu {
namespace {
constexpr auto always_own = std::to_array<core::RouteRule>({{.route = "own"}});
constexpr auto routes = std::to_array<core::RouteRule>({{.route = "own", .max_size = 32}});
}  // namespace

std::span<const core::RouteRule> route_table() { return lapack().ok() ? routes : always_own; }
std::span<const core::RouteRule> product_table() { return lapack().ok() ? routes : always_own; }

}  // namespace solvent::cpu
