// The operations, from files to files, on each device.
#include <cmath>
#include <nlohmann/json.hpp>

#include "contract/generate.hpp"
#include "contract/judge.hpp"
#include "formats/npy.hpp"
#include "formats/read.hpp"
#include "harness.hpp"

namespace solvent::cli_test {
namespace {

using contract::Structure;
using nlohmann::json;

const Matrix definite{{4, 2}, {2, 5}};

class OnDevice : public Scratch, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cpu") return;
    const json report = json::parse(run("solvent doctor --json").out);
    for (const json& backend : report["backends"]) {
      if (backend["name"] == GetParam() && backend["usable"]) return;
    }
    GTEST_SKIP() << "no " << GetParam() << " device";
  }

  Outcome solvent(const std::string& arguments) const {
    return run("solvent " + arguments + " --device " + GetParam());
  }

  json report_of(const std::string& arguments, int exit_code = 0) const {
    const Outcome outcome = solvent(arguments + " --json");
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    return json::parse(outcome.out);
  }
};

INSTANTIATE_TEST_SUITE_P(Commands, OnDevice, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

struct Case {
  std::string arguments;
  Operation operation;
  Structure structure;
  int m, n;
  /// Each with the number of dimensions of a member.
  std::vector<std::pair<std::string, int>> files;
};

TEST_P(OnDevice, EveryCommandWritesResultsThatMeetTheContract) {
  const std::vector<Case> cases{
      {"cholesky a.npy", Operation::cholesky, Structure::positive_definite, 4, 4, {{"l", 2}}},
      {"qr a.npy", Operation::qr, Structure::general, 5, 3, {{"q", 2}, {"r", 2}}},
      {"qr a.npy --pivoting",
       Operation::qr_pivoted,
       Structure::general,
       3,
       5,
       {{"q", 2}, {"r", 2}, {"p", 1}}},
      {"eigh a.npy", Operation::eigh, Structure::hermitian, 3, 3, {{"w", 1}, {"v", 2}}},
      {"eigh a.npy --values-only", Operation::eigvalsh, Structure::hermitian, 3, 3, {{"w", 1}}},
      {"svd a.npy", Operation::svd, Structure::general, 3, 5, {{"u", 2}, {"s", 1}, {"vh", 2}}},
      {"svd a.npy --values-only", Operation::svdvals, Structure::general, 3, 5, {{"s", 1}}},
      {"lu a.npy", Operation::lu_factor, Structure::general, 4, 4, {{"lu", 2}, {"piv", 1}}},
      {"solve a.npy b.npy", Operation::solve, Structure::general, 4, 4, {{"x", 2}}},
      {"lstsq a.npy b.npy", Operation::lstsq, Structure::general, 5, 3, {{"x", 2}}}};
  for (const DType dtype : {DType::float32, DType::complex128}) {
    for (const Case& test : cases) {
      SCOPED_TRACE(test.arguments + " " + std::string(name_of(dtype)));
      const auto random = [&](int columns, int seed, Structure structure) {
        return contract::generate(contract::Kind::random, dtype, test.m, columns, seed, structure);
      };
      const Matrix a = random(test.n, 1, test.structure);
      const Matrix b = random(2, 2, Structure::general);
      save("a.npy", {random(test.n, 3, test.structure), a}, dtype);
      save("b.npy", {b}, dtype);
      fs::remove_all(path("out"));
      const json report = report_of(test.arguments + " --out out");
      EXPECT_EQ(report["dtype"].get<std::string>(), name_of(dtype));
      EXPECT_TRUE(contains(report["device"], GetParam()));
      EXPECT_NE(report["route"], "");
      EXPECT_EQ(report["checked"], 2);
      EXPECT_TRUE(report["warnings"].empty());
      EXPECT_EQ(contents("out").size(), test.files.size() + 1);
      EXPECT_TRUE(near(load("out/status.npy", 0, 1), Matrix(2, 1), 0));

      contract::Outputs outputs;
      for (const auto& [name, dimensions] : test.files) {
        outputs.push_back(load("out/" + name + ".npy", 1, dimensions));
      }
      const auto verdict = contract::judge({test.operation, dtype, {a, b}}, outputs);
      EXPECT_TRUE(verdict.ok()) << verdict.worst().name << " " << verdict.worst().error;
      EXPECT_GE(report["residual"].get<double>(), verdict.measures[0].error);
      EXPECT_LT(report["residual"].get<double>(), 100 * epsilon_of(dtype));
    }
  }
}

TEST_P(OnDevice, TextShowsTheRunAndAGlance) {
  save("a.npy", {{{2, 1}, {1, 2}}});
  const Outcome outcome = solvent("eigh a.npy");
  EXPECT_TRUE(succeeded(outcome));
  for (const char* part :
       {"1 matrix of 2 x 2, float64", "device", "route", "time", "backward error", "1  3"}) {
    EXPECT_TRUE(contains(outcome.out, part));
  }
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(contents("").size(), 1U);
}

TEST_P(OnDevice, FullMakesTheFactorsSquare) {
  save("a.npy", {{{1, 2}, {3, 4}, {5, 7}}});
  EXPECT_LT(report_of("qr a.npy --full --out out")["residual"].get<double>(), 1e-14);
  EXPECT_EQ(shape_of("out/q.npy") + shape_of("out/r.npy"), "(3, 3)(3, 2)");
  EXPECT_LT(report_of("svd a.npy --full --out out")["residual"].get<double>(), 1e-14);
  EXPECT_EQ(shape_of("out/u.npy") + shape_of("out/vh.npy"), "(3, 3)(2, 2)");
}

TEST_P(OnDevice, PivotingWritesTheOrderOfTheColumns) {
  save("a.npy", {{{1, 2}, {3, 4}, {5, 7}}});
  EXPECT_TRUE(succeeded(solvent("qr a.npy --pivoting --full --out out")));
  EXPECT_EQ(shape_of("out/q.npy") + shape_of("out/p.npy"), "(3, 3)(2,)");
  EXPECT_TRUE(near(load("out/p.npy", 0, 1), {{1}, {0}}, 0));
  EXPECT_TRUE(contains(solvent("qr a.npy --out out").err, "p.npy is from an earlier run"));
}

TEST_P(OnDevice, WarnsWhichTriangleOfAnUnsymmetricMatrixWasUsed) {
  save("a.npy", {{{4, -2}, {2, 5}}});
  EXPECT_TRUE(contains(solvent("cholesky a.npy --out out").err, "not symmetric; only the lower"));
  EXPECT_TRUE(near(load("out/l.npy"), {{2, 0}, {1, 2}}));
  EXPECT_TRUE(contains(solvent("cholesky a.npy --upper --out out").err, "only the upper"));
  EXPECT_TRUE(near(load("out/u.npy"), {{2, -1}, {0, 2}}));

  save("a.npy", {definite, {{4, NAN}, {2, 5}}});
  const Outcome outcome = solvent("eigh a.npy");
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_TRUE(contains(outcome.err, "matrix 1 is not symmetric"));
}

TEST_P(OnDevice, NamesFailedMatricesAndKeepsTheOthers) {
  save("a.npy", {{{1, 2}, {2, 1}}, definite, {{NAN, 0}, {0, 1}}, definite}, DType::float64,
       {2, 2, 2, 2});
  const Outcome outcome = solvent("cholesky a.npy --out out");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.err,
                       "2 of 4 matrices failed: matrix (0, 0) is not positive definite at pivot 2; "
                       "matrix (1, 0) is not finite"));
  EXPECT_TRUE(near(load("out/status.npy"), {{2, 0}, {-1, 0}}, 0));
  EXPECT_TRUE(near(load("out/l.npy", 1), {{2, 0}, {1, 2}}));
  EXPECT_FALSE(contract::is_finite(load("out/l.npy", 0)));

  const json report = report_of("cholesky a.npy", 1);
  EXPECT_EQ(report["failures"][1]["index"], 2);
  EXPECT_EQ(report["shown"], 1);
  EXPECT_LT(report["residual"].get<double>(), 1e-15);
}

TEST_P(OnDevice, ASingularMatrixFailsSolveButNotLu) {
  save("a.npy", {{{1, 2}, {2, 4}}});
  EXPECT_EQ(report_of("solve a.npy a.npy", 1)["failures"][0]["reason"], "singular at pivot 2");
  EXPECT_TRUE(contains(report_of("lu a.npy")["warnings"][0], "singular at pivot 2"));
}

TEST_P(OnDevice, VectorsStayVectorsAndBatchesBroadcast) {
  save("a.npy", {definite, {{0, 1}, {1, 0}}, {{2, 0}, {0, 2}}});
  save("one.npy", {{{8, 12}}}, DType::float32, {2});
  EXPECT_EQ(report_of("solve a.npy one.npy --out out")["dtype"], "float64");
  EXPECT_TRUE(near(load("out/x.npy"), {{1, 2}, {12, 8}, {4, 6}}));

  save("each.npy", {{{8, 12}, {1, 2}, {2, 4}}});
  EXPECT_TRUE(succeeded(solvent("solve a.npy each.npy --out out")));
  EXPECT_TRUE(near(load("out/x.npy"), {{1, 2}, {2, 1}, {1, 2}}));

  save("outer.npy", {{{8, 12}}, {{4, 2}}}, DType::float64, {2, 1, 2, 1});
  EXPECT_LT(report_of("solve a.npy outer.npy --out out")["residual"].get<double>(), 1e-15);
  EXPECT_EQ(shape_of("out/x.npy"), "(2, 3, 2, 1)");

  save("two.npy", {definite, definite});
  save("square.npy", {definite});
  EXPECT_TRUE(contains(report_of("solve two.npy square.npy")["warnings"][0], "read as matrices"));
}

TEST_P(OnDevice, RcondSetsTheRank) {
  save("a.npy", {{{1, 0}, {0, 1e-4}, {0, 0}}});
  save("b.npy", {{{1}, {1}, {1}}});
  EXPECT_EQ(report_of("lstsq a.npy b.npy")["results"]["rank"]["first_values"][0], 2);
  EXPECT_EQ(
      report_of("lstsq a.npy b.npy --rcond 1e-3 --out out")["results"]["rank"]["first_values"][0],
      1);
  EXPECT_TRUE(near(load("out/x.npy"), {{1}, {0}}));
}

TEST_P(OnDevice, EmptyShapesAreLegal) {
  save("none.npy", {definite}, DType::float64, {0, 2, 2});
  save("empty.npy", {definite}, DType::float64, {0, 0});
  for (const char* command : {"cholesky", "qr", "svd", "lu", "eigh"}) {
    EXPECT_TRUE(succeeded(solvent(command + std::string(" empty.npy")))) << command;
    EXPECT_TRUE(succeeded(solvent(command + std::string(" none.npy --out out")))) << command;
  }
  EXPECT_EQ(shape_of("out/w.npy"), "(0, 2)");
  save("rows.npy", {definite}, DType::float64, {1'000'000'000'000, 0});
  EXPECT_TRUE(succeeded(solvent("svd rows.npy")));
}

TEST_P(OnDevice, TheExampleFindsNormalsAndSavesItsCovariances) {
  ASSERT_TRUE(succeeded(run("normals --points 10000 --save c.npy --device " + GetParam())));
  const json report = report_of("eigh c.npy");
  EXPECT_EQ(report["matrices"], 10000);
  EXPECT_TRUE(report["sampled"]);
  const json all = report_of("eigh c.npy --check all");
  EXPECT_EQ(all["checked"], 10000);
  EXPECT_GE(all["residual"], report["residual"]);
  EXPECT_TRUE(report_of("eigh c.npy --check 0")["residual"].is_null());
}

TEST_P(OnDevice, RealMatricesGiveTheirKnownFigures) {
  const std::string folder = data_folder() / "matrices";
  if (!fs::exists(folder)) GTEST_SKIP() << "no " << folder;
  const auto file = [&](const char* name) { return " '" + folder + "/" + name + ".mtx'"; };
  const json svd = report_of("svd" + file("ash219"));
  EXPECT_NEAR(svd["results"]["s"]["first_values"][0], 3.484572, 1e-6);
  const json fit = report_of("lstsq" + file("illc1033") + file("illc1033_rhs1"));
  EXPECT_NEAR(std::sqrt(fit["results"]["residuals"]["first_values"][0].get<double>()), 0.7521578687,
              1e-9);
}

class Products : public OnDevice {
 protected:
  const contract::Scalar j{0, 1};
  const Matrix a{{1, 2, 3}, {-4, 5, -6}}, b{{1, 0}, {0, 1}, {2, -1}};
  /// Unsorted, with a duplicate and a listed 0.
  const char* const s_text =
      "%%MatrixMarket matrix coordinate real general\n2 3 5\n2 3 4\n1 2 1\n2 1 0\n1 2 2\n1 1 -1\n";
  const Matrix s{{-1, 3, 0}, {0, 0, 4}};

  Products() {
    save("a", {a});
    save("b", {b});
    write("s", s_text);
  }

  /// Whether out/`file` then holds `expected`, with a residual that agrees.
  testing::AssertionResult gives(const std::string& arguments, const Matrix& expected,
                                 const std::string& file = "c.npy", int index = 0) const {
    const json report = report_of(arguments + " --out out");
    if (report["residual"].get<double>() > 1e-15) return testing::AssertionFailure() << report;
    return near(load("out/" + file, index), expected);
  }

  Matrix vector(const std::string& name) const {
    return contract::transposed(load(name, 0, 1), Transpose::transpose);
  }

  void save_folder(const std::string& name, const Matrix& indptr, const Matrix& indices,
                   const Matrix& data, DType index_type = DType::int32) const {
    fs::create_directory(path(name));
    const auto put = [&](const std::string& file, const Matrix& values, DType dtype) {
      save(file, {values}, dtype, values.rows() == 1 ? Extents{values.cols()} : Extents{});
      fs::rename(path(file), path(name) / file);
    };
    put("indptr.npy", indptr, index_type);
    put("indices.npy", indices, index_type);
    put("data.npy", data, DType::float64);
    put("shape.npy", {{2, 3}}, DType::int64);
  }
};

INSTANTIATE_TEST_SUITE_P(Commands, Products, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

TEST_P(Products, MatmulTakesEveryTerm) {
  save("c", {{{1, 1}, {10, 0}}});
  save("bias", {{{1, 2}}}, DType::float32, {2});
  EXPECT_TRUE(gives("matmul a b", {{7, -1}, {-16, 11}}));
  EXPECT_EQ(contents("out").size(), 2U);
  EXPECT_EQ(load("out/status.npy", 0, 0)(0), 0.0);
  EXPECT_TRUE(gives("matmul b a --transpose-a --transpose-b", {{7, -16}, {-1, 11}}));
  EXPECT_TRUE(gives("matmul a b --add c", {{8, 0}, {-6, 11}}));
  EXPECT_TRUE(gives("matmul a b --add bias --beta -1", {{6, -3}, {-17, 9}}));
  EXPECT_TRUE(gives("matmul a b --alpha -1 --add c --beta 2 --bias bias --activation relu",
                    {{0, 5}, {37, 0}}));
  EXPECT_LT(report_of("matmul a b --activation gelu --out out")["residual"].get<double>(), 1e-15);
  EXPECT_NEAR(load("out/c.npy")(0, 1).real(), -0.1588080093917233, 1e-15);
  EXPECT_TRUE(gives("matmul a b --alpha 1e+0-2e-0j",
                    (a * b) * Matrix{{1.0 - 2.0 * j, 0}, {0, 1.0 - 2.0 * j}}));
  save("z", {{{j, 1}, {0, 2.0 * j}}}, DType::complex128);
  EXPECT_TRUE(gives("matmul z z --adjoint-a", {{1, -j}, {j, 5}}));
  EXPECT_TRUE(contains(report_of("matmul a b --tf32")["warnings"][0], "no effect on float64"));
}

TEST_P(Products, VectorsAndBatchesAreNumPys) {
  save("v", {{{1, 1, 1}}}, DType::float64, {3});
  save("batch", {a, contract::scaled(a, 2)}, DType::float64, {2, 1, 2, 3});
  save("bs", {b, b, contract::scaled(b, -1)});
  EXPECT_TRUE(gives("matmul batch bs", contract::scaled(a * b, -2), "c.npy", 5));
  EXPECT_EQ(shape_of("out/c.npy") + shape_of("out/status.npy"), "(2, 3, 2, 2)(2, 3)");
  EXPECT_TRUE(gives("matmul v bs", {{3, 0}, {3, 0}, {-3, 0}}));
  EXPECT_EQ(report_of("matmul v v")["results"]["c"]["shape"], json::array());
  EXPECT_TRUE(gives("spmm s bs", contract::scaled(s * b, -1), "c.npy", 2));
  EXPECT_EQ(report_of("spmm s v")["results"]["c"]["first_values"], json({2, 4}));
  save("none", {a}, DType::float64, {0, 2, 3});
  for (const char* command : {"matmul none b", "spmm none b", "coo2csr none"}) {
    EXPECT_TRUE(succeeded(solvent(command + std::string(" --out out")))) << command;
  }
}

TEST_P(Products, HalfTypesRoundOnceAndSumInFloat32) {
  // Just above a tie of float16, which a stop at float32 would round down.
  save("x", {{{1 + 0x1p-11 + 0x1p-30, 2048, 1}}});
  save("ones", {{{1}, {1}, {1}}});
  const auto sum = [&](const std::string& options, const char* descr) {
    const json report = report_of("matmul x ones --out out --dtype " + options);
    EXPECT_TRUE(contains(contents("out")["c.npy"], descr));
    return std::pair(load("out/c.npy")(0).real(), report["residual"].get<double>());
  };
  EXPECT_EQ(sum("float16 --out-dtype float32", "f4"), std::pair(2050 + 0x1p-10, 0.0));
  const auto [rounded, residual] = sum("float16", "f2");
  EXPECT_EQ(rounded, 2050);
  EXPECT_DOUBLE_EQ(residual, 0x1p-10 / (2050 + 0x1p-10));
  EXPECT_EQ(sum("bfloat16", "f4").first, 2048);
  EXPECT_TRUE(contains(solvent("matmul x x --transpose-b --dtype float16").err, "overflowed"));
  save("x", {{{65520, 0, 0}}});
  EXPECT_TRUE(refused(solvent("matmul x ones --dtype float16"), "65520, too large for float16"));
}

TEST_P(Products, SpmmTakesEachFormOfS) {
  save("dense", {s});
  save("one", {{{1}}});
  save_folder("csr", {{0, 2, 3}}, {{1, 0, 2}}, {{3, -1, 4}}, DType::int64);
  for (const std::string name : {"s", "dense", "csr"}) {
    EXPECT_TRUE(gives("spmm " + name + " b", s * b));
    EXPECT_TRUE(gives("spmm " + name + " b --transpose-s --transpose-x --alpha 2 --add one",
                      {{-1, 1, -3}, {7, 1, 13}, {1, 9, -7}}));
  }
  save_folder("two", {{0, 1, 1}, {0, 0, 1}}, {{2}, {1}}, {{5}, {7}});
  EXPECT_TRUE(gives("spmm two b", {{0, 0}, {0, 7}}, "c.npy", 1));
}

TEST_P(Products, SddmmReadsBackExactlyAndServesAsS) {
  save("x", {{{1, 2}, {0.1, 0}}});
  EXPECT_TRUE(gives("sddmm s x b --transpose-y --beta 2", {{-1, 8, 0}, {0.1, 0, 8.2}}, "c.mtx"));
  EXPECT_TRUE(near(vector("out/data.npy"), {{8.2, 4, 0.1, 4, -1}}));

  ASSERT_TRUE(succeeded(solvent("sddmm s x a --dtype float32 --out scores")));
  const formats::SparseMatrix text = formats::read_sparse(path("scores/c.mtx"));
  EXPECT_TRUE(near(contract::load({text.values.data(), DType::float64, {1, 5}}),
                   vector("scores/data.npy"), 0));
  EXPECT_TRUE(gives("spmm scores b", load("scores/c.mtx") * b));
  EXPECT_TRUE(refused(solvent("sddmm scores x a --out scores"), "would replace the input"));

  save("masks", {s, {{0, 0, 1}, {0, 0, 1}}});
  EXPECT_TRUE(gives("sddmm masks x a", {{-7, 12, 0, 0.3}, {0, 0, -9, 0.3}}, "data.npy"));
  EXPECT_TRUE(contains(solvent("sddmm masks x a --out out").err, "c.mtx is from an earlier run"));
}

TEST_P(Products, ConversionsKeepEveryEntry) {
  EXPECT_EQ(report_of("coo2csr s --out csr")["entries"], 5);
  EXPECT_TRUE(near(vector("csr/indptr.npy"), {{0, 3, 5}}, 0));
  EXPECT_TRUE(near(vector("csr/order.npy"), {{1, 3, 4, 0, 2}}, 0));
  ASSERT_TRUE(succeeded(solvent("csr2coo csr --out coo")));
  EXPECT_TRUE(near(vector("coo/row.npy"), {{0, 0, 0, 1, 1}}, 0));
  EXPECT_TRUE(near(vector("coo/col.npy"), {{1, 1, 0, 2, 0}}, 0));
  EXPECT_TRUE(near(vector("coo/data.npy"), {{1, 2, -1, 4, 0}}, 0));
  EXPECT_TRUE(near(vector("coo/shape.npy"), {{2, 3}}, 0));

  save_folder("two", {{0, 2, 2}, {0, 1, 2}}, {{2, 0}, {1, 1}}, {{1, 2}, {3, 4}}, DType::int64);
  ASSERT_TRUE(succeeded(solvent("csr2coo two --out coo")));
  EXPECT_TRUE(near(load("coo/row.npy"), {{0, 0}, {0, 1}}, 0));
  ASSERT_TRUE(succeeded(solvent("coo2csr coo --out csr")));
  for (const auto& [name, bytes] : contents("two")) EXPECT_EQ(contents("csr")[name], bytes) << name;
}

TEST_P(Products, ALargeSparseMatrixIsNeverMadeDense) {
  write("wide",
        "%%MatrixMarket matrix coordinate pattern symmetric\n1000000 1000000 1\n1000000 1\n");
  write("x", "%%MatrixMarket matrix coordinate real general\n1000000 1 1\n1000000 1 7\n");
  const json report = report_of("spmm wide x --check 100");
  EXPECT_EQ(report["results"]["c"]["first_values"][0], 7);
  EXPECT_EQ(report["entries"], 2);
  EXPECT_EQ(report["checked"], 100);
  EXPECT_TRUE(report["sampled"]);
}

TEST_P(Products, EachWrongInputGetsOneLine) {
  save_folder("bad_index", {{0, 1, 2}}, {{0, 3}}, {{1, 1}});
  save_folder("bad_offset", {{0, 3, 2}}, {{0, 1}}, {{1, 1}});
  save_folder("short", {{0, 2}}, {{0, 1}}, {{1, 1}});
  save_folder("long", {{0, 1, 2}}, {{0, 1}}, {{1, 1, 1}});
  save_folder("floats", {{0, 1, 2}}, {{0, 1}}, {{1, 1}}, DType::float64);
  save_folder("csc", {{0, 1, 2}}, {{0, 1}}, {{1, 1}});
  write("csc/format.npy", formats::npy_of_word("csc"));
  save("two", {a, a});
  save("three", {b, b, b});
  for (const auto& [command, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"matmul a a", "has 3 columns, but the second has 2 rows (--transpose-b fits)"},
           {"matmul two three", "do not broadcast"},
           {"matmul a b --add a", "a has shape (2, 3), which does not broadcast to the result's"},
           {"matmul a b --bias b", "the bias needs a value for each column"},
           {"matmul a b --beta 2", "--beta needs a C"},
           {"matmul a b --alpha 1,5", "--alpha '1,5' is not a finite number"},
           {"matmul a b --alpha 1e99 --dtype float32", "outside the range of float32"},
           {"matmul a b --alpha 2j --activation relu", "needs real matrices"},
           {"matmul a b --activation tanh", "not one of none, relu, gelu"},
           {"matmul a b --out-dtype float16", "--out-dtype float16 does not suit"},
           {"matmul a b --route scenic", "scenic"},
           {"spmm s b --dtype float16", "'float16' is not one of"},
           {"spmm s b --transpose-s", "s has shape (2, 3), to transpose, and b has shape (3, 2)"},
           {"sddmm s a b", "their product is 2 x 2, but s has shape (2, 3)"},
           {"spmm . b", "needs either indptr.npy (CSR) or row.npy (COO)"},
           {"spmm bad_index b", "column_indices[1] is 3"},
           {"csr2coo bad_offset", "offsets[1] is 3"},
           {"spmm short b", "short: indptr.npy has shape (2,), but needs (3,)"},
           {"spmm long b", "long: data.npy has shape (3,), but needs (2,)"},
           {"spmm floats b", "indptr.npy: its element type 'f8' is not supported"},
           {"spmm csc b", "format.npy says 'csc'"},
           {"csr2coo s", "s is not CSR"},
           {"coo2csr bad_index", "is CSR already"}}) {
    EXPECT_TRUE(refused(solvent(command + std::string(" --out out")), cause)) << command;
  }
  EXPECT_FALSE(fs::exists(path("out")));
}

}  // namespace
}  // namespace solvent::cli_test
