// Every choice between routes on CUDA. `solvent bench` compares them.
#include "backends/cuda/route_table.hpp"

#include <array>

#include "backends/cuda/precision.hpp"

namespace solvent::cuda {
namespace {

using core::set_of;
using R = core::Routine;
using V = Variant;

using Op = Operation;
constexpr std::uint32_t by_lu = set_of(Op::lu_factor, Op::solve, Op::det, Op::slogdet);
constexpr std::uint32_t by_substitution =
    set_of(Op::lu_solve, Op::cholesky_solve, Op::solve_triangular);
constexpr std::uint32_t by_qr = set_of(Op::qr, Op::qr_r, Op::qr_reflectors, Op::lstsq);
constexpr std::uint32_t eigenproblems = set_of(Op::eigh, Op::eigvalsh);
constexpr std::uint32_t doubles = set_of(DType::float64, DType::complex128);
constexpr std::uint32_t complexes = set_of(DType::complex64, DType::complex128);

/// For one matrix whose shorter side is longer than `side`, on which the vendor puts the whole
/// card.
constexpr core::RouteRule single_above(std::int64_t side, std::uint32_t operations,
                                       std::uint32_t dtypes = core::everything) {
  return {.route = "vendor",
          .operations = operations,
          .dtypes = dtypes,
          .max_batch = 1,
          .min_short_side = side + 1};
}

constexpr core::RouteRule blocked_from(std::int64_t side, std::uint32_t operations,
                                       std::uint32_t dtypes = core::everything) {
  return {.route = "own:blocked",
          .operations = operations,
          .dtypes = dtypes,
          .max_batch = 256,
          .min_short_side = side};
}

// clang-format off
constexpr auto routes = std::to_array<core::RouteRule>({
    // The vendor has none.
    {.route = "own", .operations = set_of(Op::qr_pivoted)},

    // A fused kernel's iterations are a long chain, which only a batch hides.
    blocked_from(20, core::everything, doubles),
    blocked_from(24, core::everything, complexes),
    blocked_from(24, set_of(Op::svd)),
    blocked_from(27, core::everything),
    {.route = "own:blocked", .min_size = 33, .max_batch = 256},

    // A fused kernel keeps a matrix's right-hand sides with its few lanes, so very many need a
    // batch to fill the card.
    {.route = "own", .max_size = 40, .max_output_size = 128},
    {.route = "own", .max_size = 40, .min_batch = 256},
    {.route = "vendor", .max_size = 40},

    single_above(1280, set_of(Op::cholesky)),
    single_above(128, set_of(Op::cholesky), set_of(DType::complex128)),
    single_above(640, by_lu),
    single_above(480, by_lu, doubles),
    single_above(256, by_lu, complexes),
    single_above(640, by_qr | eigenproblems, complexes),
    single_above(768, eigenproblems, doubles),
    single_above(512, set_of(Op::lstsq), doubles),
    {.route = "vendor", .operations = by_substitution, .min_size = 129, .max_batch = 1,
     .max_output_size = 2048},
    {.route = "vendor", .operations = by_substitution, .min_size = 513, .max_batch = 4,
     .max_output_size = 2048},

    // A reduction tree over wide pieces is deep, and does up to twice the work.
    {.route = "vendor", .operations = by_qr, .min_size = 1025, .max_batch = 1,
     .min_short_side = 257},
    {.route = "vendor", .operations = by_qr, .dtypes = doubles, .min_size = 1025, .max_size = 4096,
     .max_batch = 1, .min_short_side = 193},
    {.route = "vendor", .operations = by_qr, .dtypes = doubles, .min_size = 16385,
     .min_short_side = 257},

    // Reflectors in LAPACK's form that are this long are applied by a block for each column.
    {.route = "vendor", .operations = set_of(Op::form_q, Op::apply_q), .min_size = 1025},
    {.route = "own"},
});
// clang-format on

using P = ProductOperation;
constexpr std::uint32_t four_types =
    set_of(DType::float32, DType::float64, DType::complex64, DType::complex128);

constexpr auto products = std::to_array<core::RouteRule>({
    {.route = "own", .operations = set_of(P::matmul), .dtypes = four_types, .max_size = 32},
    {.route = "own", .operations = set_of(P::spmm, P::sddmm, P::csr2coo, P::coo2csr)},
});

constexpr std::uint32_t halves = set_of(DType::float16, DType::bfloat16);
constexpr std::uint32_t reals = halves | set_of(DType::float32, DType::float64);

/// The types of C for which cuBLASLt's epilogue is used, in the order of Activation.
constexpr std::array fused_types{
    reals,   // A bias, or nothing: with its plan kept, cuBLASLt starts sooner than cuBLAS.
    reals,   // ReLU.
    halves,  // GELU: its tanh is good to about 20 bits in float32, and 32 in float64.
};

constexpr std::uint32_t solves = set_of(R::potrs, R::getrs, R::trsm);
constexpr std::uint32_t reflections = set_of(R::orgqr, R::ormqr);
constexpr std::uint32_t singles = set_of(DType::float32, DType::complex64);

// clang-format off
constexpr auto variants = std::to_array<VariantRule>({
    {.routines = set_of(R::potrf), .variant = V::batched, .min_batch = 2, .max_size = 512},
    {.routines = set_of(R::potrf), .variant = V::batched, .min_batch = 4, .max_size = 2048},
    {.routines = set_of(R::potrf), .variant = V::batched, .min_batch = 16},
    {.routines = set_of(R::potrf), .variant = V::X, .min_short_side = 2048},

    {.routines = set_of(R::getrf), .variant = V::batched, .min_batch = 2, .max_size = 64},
    {.routines = set_of(R::getrf), .variant = V::batched, .min_batch = 8, .max_size = 256},
    {.routines = set_of(R::getrf), .variant = V::batched, .min_batch = 16, .max_size = 512},
    {.routines = set_of(R::getrf), .variant = V::batched, .min_batch = 64, .max_size = 1024},

    {.routines = solves, .variant = V::batched, .min_batch = 2, .max_size = 128},
    {.routines = solves, .variant = V::batched, .min_batch = 8, .max_size = 512},
    {.routines = solves, .variant = V::batched, .min_batch = 32},

    // For accuracy: LAPACK is unblocked here too, which makes the bound tight.
    {.routines = set_of(R::geqrf), .variant = V::unblocked, .max_short_side = 128},
    {.routines = set_of(R::geqrf), .variant = V::batched, .min_batch = 4, .max_size = 32},
    {.routines = set_of(R::geqrf), .variant = V::batched, .min_batch = 16, .max_size = 128},
    {.routines = set_of(R::geqrf), .variant = V::batched, .min_batch = 64, .max_size = 256},
    {.routines = set_of(R::geqrf), .variant = V::batched, .min_batch = 64, .max_size = 1024,
     .max_short_side = 64},

    // Blocks are formed in double precision, which leaves a margin of accuracy only for these.
    {.routines = reflections, .variant = V::batched, .min_batch = 8, .dtypes = singles},
    {.routines = reflections, .variant = V::unblocked},
    {.routines = reflections, .variant = V::batched, .max_size = 1024,
     .dtypes = set_of(DType::float32)},

    // syevj and syevjBatched miss the accuracy contract, so they serve only by name.
    {.routines = set_of(R::syevd), .variant = V::XsyevBatched, .min_batch = 2, .max_size = 128},
    {.routines = set_of(R::syevd), .variant = V::XsyevBatched, .min_batch = 8, .max_size = 2048},

    // On larger matrices Jacobi's errors pass the guard's tolerance, and the work is redone.
    {.routines = set_of(R::gesvd), .variant = V::gesvdjBatched, .min_batch = 2, .max_short_side = 8},
    {.routines = set_of(R::gesvd), .variant = V::gesvdp, .min_short_side = 128,
     .only_with_vectors = true},

    // One matrix at a time; the 64-bit forms where the others' sizes could overflow.
    {.routines = core::everything, .variant = V::looped},
    {.routines = core::everything, .variant = V::X},
    {.routines = reflections, .variant = V::batched},
    {.routines = core::everything, .variant = V::syevd},
    {.routines = core::everything, .variant = V::Xsyevd},
    {.routines = core::everything, .variant = V::gesvd},
    {.routines = core::everything, .variant = V::Xgesvd},
});
// clang-format on

}  // namespace

std::span<const core::RouteRule> route_table() {
  // A variable may lower cuSOLVER's precision, so then it gets only what our kernels cannot serve.
  static constexpr std::array own_first{core::RouteRule{.route = "own"}};
  if (!precision_notes().empty()) return own_first;
  return routes;
}

std::span<const core::RouteRule> product_table() { return products; }

bool fuses_by_default(DType result, Activation activation) {
  return (fused_types.at(static_cast<std::size_t>(activation)) & set_of(result)) != 0;
}

std::span<const VariantRule> variant_table() { return variants; }

}  // namespace solvent::cuda
