#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report.hpp"

namespace solvent::bench {
namespace {

constexpr std::string_view columns =
    "{:8.8} {:4} {:12} {:1} {:14.14} {:>7}{:1} {:>6} {:18.18} {:>7}{:1} {:>6} {:>5} {:>5} {}\n";

/// In eps. A peer with a larger error still counts, but is not shown without it.
constexpr double notable_error = 100;

/// About `digits` significant digits, with no exponent unless the number is huge.
std::string figure(std::optional<double> value, int digits) {
  if (!value) return "-";
  if (!(*value < 1e6)) return fmt::format("{:.0e}", *value);
  const int whole = *value < 1 ? 0 : static_cast<int>(std::log10(*value)) + 1;
  return fmt::format("{:.{}f}", *value, std::max(digits - whole, 0));
}

std::string short_name(DType dtype) {
  return fmt::format("{}{}", is_complex(dtype) ? 'c' : 'f', 8 * size_of(dtype));
}

std::string short_route(const std::string& route) {
  constexpr std::string_view prefix = "vendor:";
  return route.starts_with(prefix) ? "v:" + route.substr(prefix.size()) : route;
}

void print_candidate(std::ostream& out, const PeerResult& peer) {
  std::string text = peer.note;
  if (text.empty()) text = fmt::format("{} ms{}", figure(peer.ms, 4), peer.scaled ? "*" : "");
  if (peer.error && peer.note.empty()) text += fmt::format(", {} eps", figure(peer.error, 2));
  out << fmt::format("    {} ({}): {}\n", peer.name, name_of(peer.outcome), text);
}

bool peer_forms_q_in_a_loop(const Row& row) {
  return row.problem.batch > 1 && row.ratio() > 2.0 && row.fastest()->name.ends_with("orgqr");
}

}  // namespace

std::string_view name_of(Layout layout) { return layout == Layout::row ? "row" : "column"; }

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"skipped", "failed", "probed", "approximate", "timed"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::vector<Summary> summarize(const std::vector<Row>& rows) {
  std::vector<Summary> summaries;
  for (const Row& row : rows) {
    if (!row.ratio()) continue;
    auto summary = std::ranges::find_if(summaries, [&](const Summary& known) {
      return known.worst->problem.operation == row.problem.operation &&
             known.worst->layout == row.layout && known.worst->route_asked == row.route_asked;
    });
    if (summary == summaries.end()) summary = summaries.insert(summary, {&row, 0, 1});
    if (row.ratio() < summary->worst->ratio()) summary->worst = &row;
    summary->geometric_mean *=
        std::pow(*row.ratio() / summary->geometric_mean, 1.0 / double(++summary->rows));
  }
  return summaries;
}

void print_heading(std::ostream& out) {
  out << fmt::format(columns, "op", "type", "shape", "", "route", "ms", "", "enq us", "peer",
                     "peer ms", "", "ratio", "floor", "eps", "")
      << std::flush;
}

void print_row(std::ostream& out, const Row& row, bool candidates) {
  const PeerResult* peer = row.fastest();
  out << fmt::format(
      columns, name_of(row.problem.operation), short_name(row.problem.dtype),
      shape_text(row.problem), name_of(row.layout).front(), short_route(row.route),
      figure(row.ms, 4), row.scaled ? "*" : "", figure(row.enqueue_us, 2), peer ? peer->name : "-",
      peer ? figure(peer->ms, 4) : "-", peer && peer->scaled ? "*" : "", figure(row.ratio(), 3),
      figure(row.floor_ms, 3), figure(row.check.error, 2), row.passed() ? "ok" : "FAIL");
  if (!row.passed()) out << "    " << row.check.failure << '\n';
  for (const PeerResult& other : row.peers) {
    const bool notable = other.outcome == Outcome::failed ||
                         other.outcome == Outcome::approximate ||
                         (&other == peer && other.error > notable_error);
    if (candidates || notable) print_candidate(out, other);
  }
  out.flush();
}

void print_summary(std::ostream& out, const std::vector<Row>& rows) {
  const auto scaled = [](const Row& row) {
    return row.scaled || (row.fastest() && row.fastest()->scaled);
  };
  if (std::ranges::any_of(rows, scaled)) out << "* timed on a part of the batch and scaled\n";
  const std::vector<Summary> summaries = summarize(rows);
  if (!summaries.empty()) out << "\nThe peer's time over Solvent's: geometric mean, worst case\n";
  for (const Summary& summary : summaries) {
    const Row& worst = *summary.worst;
    out << fmt::format("{:8} {:>6}x over {:2} rows, worst {:>6}x at {:4} {:12} {}-major {}\n",
                       name_of(worst.problem.operation), figure(summary.geometric_mean, 3),
                       summary.rows, figure(worst.ratio(), 3), short_name(worst.problem.dtype),
                       shape_text(worst.problem), name_of(worst.layout), worst.route_asked);
  }
  if (std::ranges::any_of(rows, peer_forms_q_in_a_loop)) {
    out << "Batched qr's ratios flatter Solvent: the vendor forms Q one matrix at a time.\n"
           "JAX does not: for a fair figure, run the scoreboard, or give its CSV to --peers.\n";
  }
  out << fmt::format("{} of {} rows passed the check\n", std::ranges::count_if(rows, &Row::passed),
                     rows.size())
      << std::flush;
}

}  // namespace solvent::bench
