#include "command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <iostream>

#include "products/run.hpp"
#include "report.hpp"
#include "runner.hpp"

namespace solvent::bench {
namespace {

constexpr const char* footer = R"(Suites, in float32 and float64 unless --dtype is given:
  small    n = 3, 8, 16, 32, and lstsq on 65536 x 32 x 4 (the default)
  medium   n = 64, 128, 256, 1024          tall     qr and lstsq, 32 x 4 to 1000000 x 64
  single   one matrix, n = 1024, 4096      between  n = 5, 12, 24, 33, 48, 100, 200, 500
  call     one matrix, n = 8: the cost of a call
  products matmul, spmm and sddmm, in types of their own; it runs alone, and is not in all

Examples:
  solvent bench
  solvent bench --suite medium,tall --csv results.csv
  solvent bench --op eigh,svd --size 3,24 --dtype complex64 --layout both
  solvent bench --op lstsq --shape 4096x100x8 --nrhs 4 --route all --no-peers
  solvent bench --peers scoreboard.csv
  solvent bench --suite products --op spmm --graph skewed,mesh --width 16

Exit status: 0; 1 if a result failed its check; 2 for bad usage.)";

using Words = std::vector<std::string>;

struct Flags {
  Words suites, operations, dtypes, sizes, shapes, batches, nrhs, routes, peer_files;
  Words graphs, widths, nodes;
  std::size_t skip = 0;
  std::string layout = "column";
  std::string device = "auto";
  std::string cases, inputs, csv, json;
  std::uint64_t seed = 1;
  bool no_peers = false;
  bool peers_only = false;
  bool warm = false;
  bool candidates = false;
  bool list = false;
};

void declare(CLI::App& app, Flags& flags) {
  const auto list = [&](const char* name, Words& words, const char* kind, const char* help) {
    app.add_option(name, words, help)->delimiter(',')->type_name(kind);
  };
  list("--suite", flags.suites, "NAME",
       "small, medium, tall, single, call, between, all or products");
  list("--op", flags.operations, "NAME",
       "cholesky, solve, inv, qr, qr_pivoted, lstsq, eigh, eigvalsh, svd or svdvals; "
       "matmul, spmm or sddmm");
  list("--dtype", flags.dtypes, "TYPE",
       "float32, float64, complex64 or complex128; float16 or bfloat16 for matmul");
  list("--size", flags.sizes, "N", "Square matrices of this size; with --suite, a filter");
  list("--shape", flags.shapes, "[Bx]MxN", "Matrices of this shape; with --suite, a filter");
  list("--batch", flags.batches, "B", "Matrices in a batch (default: about 8 million elements)");
  list("--nrhs", flags.nrhs, "K", "Right-hand sides of solve and lstsq (default: 1)");
  list("--graph", flags.graphs, "NAME", "Of spmm and sddmm: uniform, skewed, mesh or large");
  list("--width", flags.widths, "K", "Dense columns of spmm and sddmm (default: 16, 64, 128)");
  list("--nodes", flags.nodes, "N", "Scale the graphs to this many nodes");
  app.add_option("--skip", flags.skip, "Leave out the first N cases of products")->type_name("N");
  list("--route", flags.routes, "NAME", "auto, own, vendor, vendor:NAME or all; a row for each");
  app.add_option("--layout", flags.layout, "Of Solvent's operands (default: column, as the peers')")
      ->check(CLI::IsMember({"column", "row", "both"}));
  app.add_option("--device", flags.device, "auto, cpu, cuda or cuda:N")->type_name("NAME");
  app.add_option("--seed", flags.seed, "Of the input and of the checked sample");
  app.add_flag("--no-peers", flags.no_peers, "Do not time the vendor's routines");
  app.add_flag("--peers-only", flags.peers_only, "Do not time Solvent")->excludes("--no-peers");
  app.add_option("--peers", flags.peer_files,
                 "Also compare with the frameworks in a scoreboard's CSV")
      ->type_name("FILE");
  app.add_flag("--candidates", flags.candidates, "Show every peer, not only the fastest");
  app.add_flag("--list", flags.list, "Print the cases as CSV and run nothing");
  app.add_flag("--warm", flags.warm, "Compile the cases' kernels and run nothing");
  app.add_option("--write-inputs", flags.inputs,
                 "Write each case's A and B, raw and row-major, and run nothing")
      ->type_name("FILE");
  CLI::Option* cases =
      app.add_option("--cases", flags.cases, "Run the cases in FILE, as --list prints them")
          ->type_name("FILE");
  for (const char* other :
       {"--suite", "--op", "--dtype", "--size", "--shape", "--batch", "--nrhs"}) {
    cases->excludes(other);
  }
  app.add_option("--csv", flags.csv, "Write CSV to FILE, or in place of the table")
      ->expected(0, 1)
      ->type_name("[FILE]");
  app.add_option("--json", flags.json, "Write JSON to FILE, or in place of the table")
      ->expected(0, 1)
      ->type_name("[FILE]");
  app.footer(footer);
}

template <class Parse>
auto parse_each(const Words& words, Parse parse) {
  std::vector<decltype(parse(words.front()))> values(words.size());
  std::ranges::transform(words, values.begin(), parse);
  return values;
}

Selection selection_from(const Flags& flags) {
  Selection selection{flags.suites,
                      parse_each(flags.operations, parse_operation),
                      parse_each(flags.dtypes, parse_dtype),
                      parse_each(flags.shapes, parse_shape),
                      parse_each(flags.batches, parse_count),
                      parse_each(flags.nrhs, parse_count)};
  for (const std::int64_t n : parse_each(flags.sizes, parse_count)) {
    selection.shapes.push_back({0, n, n});
  }
  return selection;
}

Settings settings_from(const Flags& flags) {
  Settings settings;
  if (!flags.routes.empty()) settings.routes = flags.routes;
  if (flags.layout == "row") settings.layouts.clear();
  if (flags.layout != "column") settings.layouts.push_back(Layout::row);
  settings.vendor_peers = !flags.no_peers && !flags.warm;
  settings.peers_only = flags.peers_only;
  for (const std::string& path : flags.peer_files) read_peers(path, settings.recorded_peers);
  settings.seed = flags.seed;
  return settings;
}

/// Where --csv or --json goes. A file is opened before the run, so that a bad path wastes no time.
class Destination {
 public:
  Destination(bool wanted, std::string path) : wanted_(wanted), path_(std::move(path)) {
    if (!wanted_ || on_screen()) return;
    file_.open(path_);
    expect_written();
  }

  explicit operator bool() const { return wanted_; }
  bool on_screen() const { return wanted_ && path_.empty(); }
  std::ostream& stream() { return on_screen() ? std::cout : file_; }
  void expect_written() const {
    if (file_.fail()) throw Error(ErrorCode::invalid_argument, "cannot write " + path_);
  }

 private:
  bool wanted_;
  std::string path_;
  std::ofstream file_;
};

void list_cases(const std::vector<Case>& cases) {
  std::cout << case_columns << '\n';
  for (const Case& problem : cases) {
    std::cout << name_of(problem.operation) << ',' << name_of(problem.dtype) << ',' << problem.batch
              << ',' << problem.m << ',' << problem.n << ',' << problem.nrhs << '\n';
  }
}

void write_inputs(const std::vector<Case>& cases, const Flags& flags) {
  Destination file(true, flags.inputs);
  std::array<HostBuffer, 2> buffers;
  for (const Case& problem : cases) {
    for (const ConstView& input : host_inputs(problem, Layout::row, flags.seed, buffers)) {
      file.stream().write(static_cast<const char*>(input.data()),
                          static_cast<std::streamsize>(bytes_of(input)));
    }
  }
  file.stream().flush();
  file.expect_written();
}

void refuse_flags(const CLI::App& app, std::initializer_list<const char*> names, const char* why) {
  for (const char* name : names) {
    if (app.count(name) > 0) throw Error(ErrorCode::invalid_argument, std::string(name) + why);
  }
}

bool asks_for_products(const Flags& flags) {
  if (!flags.suites.empty()) return std::ranges::count(flags.suites, "products") > 0;
  return !flags.operations.empty() && product_named(flags.operations.front());
}

int run_products(const CLI::App& app, const Flags& flags) {
  if (flags.suites.size() > 1) {
    throw Error(ErrorCode::invalid_argument, "the suite products runs alone");
  }
  refuse_flags(
      app, {"--shape", "--nrhs", "--layout", "--json", "--peers", "--peers-only", "--write-inputs"},
      " is not for the suite products");
  std::vector<products::Case> cases =
      products::select_cases({flags.operations, flags.dtypes, flags.sizes, flags.batches,
                              flags.graphs, flags.widths, flags.nodes});
  if (flags.skip >= cases.size()) throw Error(ErrorCode::invalid_argument, "--skip leaves no case");
  cases.erase(cases.begin(), cases.begin() + static_cast<std::ptrdiff_t>(flags.skip));
  if (flags.list) {
    products::list_cases(cases, std::cout);
    return 0;
  }
  Destination csv(app.count("--csv") > 0, flags.csv);
  const bool passed =
      products::run_cases(cases, {.device = flags.device,
                                  .routes = flags.routes.empty() ? Words{"auto"} : flags.routes,
                                  .seed = flags.seed,
                                  .vendor_peers = !flags.no_peers,
                                  .candidates = flags.candidates,
                                  .warm = flags.warm,
                                  .table = csv.on_screen() ? nullptr : &std::cout,
                                  .csv = csv ? &csv.stream() : nullptr});
  csv.expect_written();
  return passed ? 0 : 1;
}

int run(const CLI::App& app, const Flags& flags) {
  if (asks_for_products(flags)) return run_products(app, flags);
  refuse_flags(app, {"--graph", "--width", "--nodes", "--skip"}, " needs --suite products");
  const std::vector<Case> cases =
      flags.cases.empty() ? select_cases(selection_from(flags)) : read_cases(flags.cases);
  if (flags.list) {
    list_cases(cases);
    return 0;
  }
  if (!flags.inputs.empty()) {
    write_inputs(cases, flags);
    return 0;
  }
  Runner runner(Queue(flags.device), settings_from(flags));
  if (flags.warm) {
    runner.warm_kernels(cases);
    return 0;
  }
  if (app.count("--csv") > 0 && app.count("--json") > 0 && flags.csv == flags.json) {
    throw Error(ErrorCode::invalid_argument, "--csv and --json need a file each");
  }
  Destination csv(app.count("--csv") > 0, flags.csv);
  Destination json(app.count("--json") > 0, flags.json);
  const bool table = !csv.on_screen() && !json.on_screen();

  const std::string setting = runner.description();
  if (table) std::cout << setting << std::endl;
  runner.warm_kernels(cases);
  if (table) print_heading(std::cout);
  if (csv) write_csv_heading(csv.stream());
  std::vector<Row> rows;
  for (const Case& problem : cases) {
    runner.run(problem, [&](const Row& row) {
      if (table) print_row(std::cout, row, flags.candidates);
      if (csv) write_csv_row(csv.stream(), row);
      rows.push_back(row);
    });
  }
  if (rows.empty()) throw Error(ErrorCode::invalid_argument, "no case has the route asked for");
  if (table) print_summary(std::cout, rows);
  if (json) write_json(json.stream(), setting, rows);
  csv.expect_written();
  json.expect_written();
  return std::ranges::all_of(rows, &Row::passed) ? 0 : 1;
}

}  // namespace

int run_command(int argc, const char* const* argv) {
  CLI::App app("Times Solvent beside the vendor's fastest routine, and checks each result.",
               "solvent bench");
  Flags flags;
  declare(app, flags);
  try {
    app.parse(argc, argv);
    return run(app, flags);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const std::bad_alloc&) {
    std::cerr << "solvent bench: out of host memory; try a smaller --batch\n";
  } catch (const std::exception& error) {
    std::cerr << "solvent bench: " << error.what() << '\n';
  }
  return 2;
}

}  // namespace solvent::bench
