// Empty and huge shapes, workspace sizes, the allocating forms, and calls that must be refused.
#include <sys/mman.h>

#include <cstring>

#include "checks.hpp"
#include "plan.hpp"
#include "tiled.hpp"

namespace solvent::conformance {
namespace {

using Op = Operation;

void empty_shapes(Op operation) {
  std::vector<Trial> trials;
  for (const DType dtype : all_dtypes) {
    const Call small = small_call(operation, dtype);
    trials.push_back({small, "", {}});
    for (Trial& trial : on_each_route(small, {})) trials.push_back(trial);
    for (const Shape shape : {Shape{0, 0}, {3, 0}, {0, 3}}) {
      const Call call{operation, dtype, shape.m, shape.n};
      if (call.needs_square() && shape.m != shape.n) continue;
      for (const Call& mode : modes_of(call, std::array<Index, 1>{2})) {
        const std::vector members(2, Members().make(mode, Members::plain));
        trials.push_back({mode, "", members});
        for (Trial& trial : on_each_route(mode, members)) trials.push_back(trial);
      }
    }
  }
  run_and_check(std::move(trials));
}

/// One of several batch dimensions is empty, so there is nothing to read or write.
void empty_among_batch_dimensions(const Call& call) {
  const auto arrays = [](const std::vector<Operand>& operands) {
    std::vector<Array> result;
    result.reserve(operands.size());
    for (const Operand& each : operands)
      result.emplace_back(test_queue(), each.dtype, each.shape({2, 0, 3}));
    return result;
  };
  const std::vector<Array> inputs = arrays(inputs_of(call)), expected = arrays(outputs_of(call));
  for (const std::string& route : allowed_routes(call.operation, call.dtype, call.m, call.n, 0)) {
    const auto outputs =
        call_allocating(test_queue(), call.operation, views_of(inputs), {.route = route});
    count_call();
    expect(std::ranges::equal(outputs, expected, {}, &Array::shape, &Array::shape), describe(call),
           ", route ", route, ": wrong shapes");
  }
}

/// A number, a column and a row. The plan has these for the own route.
void thinnest_shapes(Op operation) {
  for (const DType dtype : all_dtypes) {
    for (const Shape shape : {Shape{1, 1}, {3, 1}, {1, 2}}) {
      const Call call{operation, dtype, shape.m, shape.n};
      if (call.needs_square() && shape.m != shape.n) continue;
      run_and_check(on_each_route(
          call, Members().make(call, {Members::plain, Index(Kind::zero), Index(Kind::huge)}),
          "vendor"));
    }
  }
}

/// Enqueues a copy of each element of a batch of matrices.
void copy_elements(const View& to, const View& from) {
  const auto bytes = Index(size_of(to.dtype()));
  const Index rows = to.shape()[1], cols = to.shape()[2];
  for (Index e = 0; e < element_count(to.shape()); ++e) {
    const auto address = [&](const View& view) {
      const Extents& step = view.strides();
      return static_cast<std::byte*>(view.data()) +
             bytes * (e / (rows * cols) * step[0] + e / cols % rows * step[1] + e % cols * step[2]);
    };
    test_queue().copy(address(to), address(from), std::size_t(bytes));
  }
}

/// The first input and the first output of matrices have members, rows or columns so far apart that
/// the last lie beyond 2^31 elements. Little of that memory is touched.
void far_strides(const Call& call, const Array& far_input, const Array& far_output) {
  constexpr Index batch = 3;
  for (Trial& trial : on_each_route(
           call, Members().make(call, {Members::plain, Members::with_nan, Members::other_plain}))) {
    const std::vector<Array> inputs = upload_inputs(call, trial.members);
    for (int dimension = 0; dimension < 3; ++dimension) {
      const auto spread = [&](const View& packed, const Array& memory) {
        Extents strides = packed.strides();
        strides[dimension] +=
            (Index{1} << 31) / std::max<Index>(packed.shape()[dimension] - 1, 1) + 1;
        return View(memory.data(), packed.dtype(), packed.shape(), strides);
      };
      const std::vector<Array> outputs = allocate_outputs(call, batch);
      const Array status(test_queue(), DType::int32, {batch});
      std::vector<View> in = views_of(inputs), out = views_of(outputs);
      copy_elements(in[0] = spread(in[0], far_input), inputs[0]);
      const std::size_t moved = call.is(Op::eigh) ? 1 : 0;
      const bool is_matrix = out[moved].shape().size() == 3;
      if (is_matrix) out[moved] = spread(out[moved], far_output);
      enqueue(test_queue(), call.operation, in, out, {.status = status, .route = trial.route});
      if (is_matrix) copy_elements(outputs[moved], out[moved]);
      download_results(trial, outputs, status);
      trial.note = text("dimension ", dimension, " far apart");
      check({&trial, 1});
    }
  }
}

void far_strides_in_each_operation() {
  std::vector<Array> memory;
  try {
    while (memory.size() < 2)
      memory.emplace_back(test_queue(), DType::float32, Extents{(Index{1} << 31) + (1 << 20)});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    throw Skip{error.what()};
  }
  for (const Op operation : all_operations()) {
    far_strides(small_call(operation, DType::float32), memory[0], memory[1]);
  }
}

/// A vendor's batched routines have limits of their own.
void large_batch_by_name(const Call& call, Index batch) {
  for (const std::string& route :
       allowed_routes(call.operation, call.dtype, call.m, call.n, batch)) {
    if (route.ends_with("atched")) check_tiled(call, route, batch);
  }
}

void beyond_32_bits(const Call& call, const std::string& route) {
  // The host may grant memory that it does not have.
  if (on_cpu() && std::getenv("SOLVENT_TEST_FILL_DEVICE") == nullptr) {
    throw Skip{"it takes 24 GiB: set SOLVENT_TEST_FILL_DEVICE=1"};
  }
  try {
    check_tiled(call, route, (Index{1} << 31) / (call.m * call.n) + 1001);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    throw Skip{error.what()};
  }
}

/// Asks for the workspace of arrays that do not exist: a query reads none.
std::size_t workspace_for(const Call& call, Index batch, std::string_view route) {
  std::uintptr_t address = 0;
  const auto views = [&](const std::vector<Operand>& operands) {
    std::vector<View> result;
    for (const Operand& operand : operands) {
      address += std::uintptr_t{1} << 40;
      result.emplace_back(reinterpret_cast<void*>(address), operand.dtype, operand.shape({batch}));
    }
    return result;
  };
  std::size_t bytes = SIZE_MAX;
  enqueue(test_queue(), call.operation, views(inputs_of(call)), views(outputs_of(call)),
          {.route = route, .workspace_size = &bytes});
  count_call();
  return bytes;
}

void million_small_eigenproblems() {
  constexpr Index batch = 1'000'000;
  for (const DType dtype : {DType::float32, DType::complex128}) {
    for (const std::string& route : allowed_routes(Op::eigh, dtype, 3, 3, batch)) {
      const std::size_t bytes = workspace_for({Op::eigh, dtype, 3, 3}, batch, route);
      expect(bytes < (std::size_t{1} << 30), name_of(dtype), ", route ", route, " asks for ", bytes,
             " bytes");
    }
  }
}

void own_workspace_is_bounded() {
  for (const Op operation : all_operations()) {
    for (const auto [m, n] :
         {Shape{41, 41}, {256, 256}, {820, 820}, {1024, 1024}, {900, 100}, {40, 5000}}) {
      const Call call{operation, DType::float32, m, n};
      if (call.needs_square() && m != n) continue;
      for (const Index batch : {16, 32, 2000, 100'000}) {
        const auto offered = allowed_routes(operation, call.dtype, m, n, batch);
        if (std::ranges::find(offered, "own") == offered.end()) continue;
        Index input = 0;
        for (const Operand& each : inputs_of(call)) input += batch * each.rows * each.cols * 4;
        const std::size_t bytes = workspace_for(call, batch, "own");
        expect(bytes <= std::size_t(std::max<Index>(3 * input, 256 << 20)), describe(call),
               " asks for ", bytes, " bytes for a batch of ", batch);
      }
    }
  }
}

/// syevd's workspace passes 2^31 elements near n = 32767.
void workspace_never_wraps() {
  for (const std::string& route : allowed_routes(Op::eigh, DType::float64, 20000, 20000, 1)) {
    std::size_t previous = 0;
    for (const Index n : {20000, 32766, 32767, 32768, 46341, 65536}) {
      try {
        const std::size_t bytes = workspace_for({Op::eigh, DType::float64, n, n}, 1, route);
        expect(bytes >= previous && bytes < 1000 * std::size_t(n * n), "route ", route,
               " asks for ", bytes, " bytes at n = ", n, ", after ", previous);
        previous = bytes;
      } catch (const Error& error) {
        expect(error.code() == ErrorCode::unsupported || error.code() == ErrorCode::out_of_memory,
               "route ", route, " at n = ", n, ": ", error.what());
        count_call();
      }
    }
  }
}

void expect_linalg_error(const Call& call, const std::vector<Member>& members) {
  const auto bad = std::ranges::find_if(members, [&](const Member& member) {
    return member.status < 0 || (member.status > 0 && !call.is(Op::lu_factor));
  });
  const Index index = bad - members.begin();
  try {
    call_allocating(test_queue(), call.operation, views_of(upload_inputs(call, members)),
                    call.options);
    expect(bad == members.end(), describe(call), ": member ", index,
           " failed, but nothing was thrown");
  } catch (const LinAlgError& error) {
    const std::string message = error.what();
    expect(bad != members.end() && error.index() == index && error.status() == bad->status &&
               error.code() == ErrorCode::matrix_failed &&
               message.find(text(index)) != std::string::npos,
           describe(call), ": index ", error.index(), ", status ", error.status(), ": ", message);
  }
}

void allocating_form(const Call& call) {
  Members members;
  for (const Call& mode : modes_of(call, std::array{call.right_sides})) {
    if (mode.unusual_outputs) continue;
    Trial trial{mode, "",
                members.make(mode, {Members::plain, Members::with_infinity, Index(Kind::zero)})};
    const Array status(test_queue(), DType::int32, {3});
    Options options = mode.options;
    options.status = status;
    const std::vector<Array> outputs = call_allocating(
        test_queue(), call.operation, views_of(upload_inputs(mode, trial.members)), options);
    const auto fits = [](const Array& array, const Operand& operand) {
      return array.dtype() == operand.dtype && array.shape() == operand.shape({3});
    };
    if (!expect(std::ranges::equal(outputs, outputs_of(mode), fits), describe(mode),
                ": wrong shapes"))
      return;
    download_results(trial, outputs, status);
    check({&trial, 1});
  }
  for (const Index slot : {Index(Members::other_plain), Index(Members::with_infinity),
                           Index(Members::refused), Index(Kind::zero)}) {
    expect_linalg_error(call, members.make(call, {Members::plain, Members::plain, slot, slot}));
  }
}

void refusals(const Call& call) {
  const std::vector<Array> inputs = upload_inputs(call, Members().next(call, 2));
  const std::vector<Array> outputs = allocate_outputs(call, 2),
                           too_many = allocate_outputs(call, 3);
  const auto refused = [&](const char* what, const std::vector<View>& out, const Options& options) {
    try {
      enqueue(test_queue(), call.operation, views_of(inputs), out, options);
      fail(text(describe(call), " accepts ", what));
    } catch (const Error& error) {
      expect(error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::unsupported,
             describe(call), " with ", what, ": ", error.what());
      count_call();
    }
  };
  refused("outputs of another batch", views_of(too_many), {});
  refused("an unknown route", views_of(outputs), {.route = "vendor:none"});
  const Array short_status(test_queue(), DType::int32, {1});
  refused("too short a status", views_of(outputs), {.status = short_status});
  for (const std::string& route : allowed_routes(call.operation, call.dtype, call.m, call.n, 2)) {
    if (workspace_for(call, 2, route) <= short_status.bytes()) continue;
    refused("too small a workspace", views_of(outputs),
            {.route = route, .workspace = {short_status.data(), short_status.bytes()}});
  }
}

/// An input must not be changed even for a while. Column-major is what LAPACK could work in.
void read_only_inputs(const Call& call) {
  constexpr std::size_t room = 1 << 16;
  const std::shared_ptr<void> pages(
      mmap(nullptr, 3 * room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
      [](void* memory) { munmap(memory, 3 * room); });
  Trial trial{call, "", {Members().make(call, Members::plain)}, Layout::column_major};
  std::vector<View> inputs;
  for (const Operand& input : inputs_of(call)) {
    const Matrix& values = trial.members[0].inputs[inputs.size()];
    inputs.push_back(
        place(input, {1}, trial.layout, false, Index(room * inputs.size())).view(pages.get()));
    store(values, inputs.back(), 0, input.dimensions);
  }
  expect(mprotect(pages.get(), 3 * room, PROT_READ) == 0, "mprotect: ", std::strerror(errno));
  const Array status(test_queue(), DType::int32, {1});
  for (const std::string& route : allowed_routes(call.operation, call.dtype, call.m, call.n, 1)) {
    trial.route = route;
    const Options options{.status = status, .route = route};
    download_results(trial, call_allocating(test_queue(), call.operation, inputs, options), status);
    check({&trial, 1});
  }
}

void add_tests_beyond_32_bits() {
  add_test("Huge", "qr_r_float32_own_64x64", [] {
    beyond_32_bits({Op::qr_r, DType::float32, 64, 64}, "own");
  });
  add_test("Huge", "eigh_float32_own_3x3", [] {
    beyond_32_bits({Op::eigh, DType::float32, 3, 3}, "own");
  });
  for (const std::string route : {"own", "vendor"}) {
    add_test("Huge", text("cholesky_float32_", route, "_32x32"), [=] {
      beyond_32_bits({Op::cholesky, DType::float32, 32, 32}, route);
    });
  }
}

void add_large_batch_tests() {
  const auto add = [](const Call& call, const std::string& route, Index batch) {
    add_test(
        "LargeBatch",
        text(name_of(call.operation), '_', name_of(call.dtype), '_', route, '_', call.m, 'x',
             call.n, '_', batch),
        [=] { check_tiled(call, route, batch); }, route);
  };
  for (const Index batch : {65535, 65536, 65537}) {
    if (instrumented() && batch != 65537) continue;
    for (const char* route : {"own", "vendor"}) {
      if (!instrumented() || route == std::string("own"))
        add({Op::cholesky, DType::float32, 3, 3}, route, batch);
    }
    if (!instrumented()) add({Op::solve, DType::float32, 8, 8}, "own", batch);
  }
  if (instrumented()) return;
  for (const Op operation : all_operations()) {
    if (operation != Op::cholesky) add(small_call(operation, DType::float32), "own", 65537);
  }
  for (const Op operation : all_operations()) {
    const Call call{operation, DType::float32, 3, 3};
    // For the others a GPU's vendor has only routines that take one matrix at a time.
    const bool batched = call.needs_square() ||
                         call.is(Op::lu_factor, Op::qr_r, Op::qr_reflectors, Op::svd, Op::svdvals);
    if (operation != Op::cholesky && (batched || on_cpu())) add(call, "vendor", 65537);
  }
  add_test("Huge", "far_strides", far_strides_in_each_operation);
  add_tests_beyond_32_bits();
  if (on_cpu()) return;
  for (const Op operation : {Op::cholesky, Op::solve, Op::qr_r, Op::eigh, Op::svd}) {
    add_test(
        "LargeBatch", text(name_of(operation), "_batched_routines"),
        [=] {
          large_batch_by_name({operation, DType::float32, 3, 3}, 65537);
        },
        "vendor");
  }
  // In double precision our kernel applies the vendor's reflectors, to all matrices at once.
  for (const Op operation : {Op::qr, Op::apply_q})
    add({operation, DType::float64, 3, 3}, "vendor", 65537);
  // More than one chunk, and more blocks than a grid's second dimension could count.
  for (const Op operation : {Op::cholesky, Op::solve, Op::qr, Op::lstsq, Op::eigh, Op::svd}) {
    add({operation, DType::float32, 41, 41}, "own", 65537);
  }
}

}  // namespace

void add_shape_tests() {
  if (scale() == Scale::sweep || scale() == Scale::emulator64) return;
  if (scale() != Scale::quick) add_large_batch_tests();
  if (scale() == Scale::sanitizer) return;
  for (const Op operation : all_operations()) {
    const std::string name(name_of(operation));
    // The type whose small call is tall, where the operation allows it.
    Call call = small_call(operation, DType::float64);
    for (const DType dtype : all_dtypes) {
      const Call other = small_call(operation, dtype);
      if (std::pair(other.m > other.n, other.k()) > std::pair(call.m > call.n, call.k()))
        call = other;
    }
    add_test("Empty", name, [=] { empty_shapes(operation); });
    add_test("Empty", name + "_among_batch_dimensions",
             [=] { empty_among_batch_dimensions(call); });
    if (scale() == Scale::full)
      add_test(
          "Thin", name, [=] { thinnest_shapes(operation); }, "vendor");
    add_test("Allocating", name, [=] { allocating_form(call); });
    add_test("Refusals", name, [=] { refusals(call); });
    if (on_cpu()) add_test("ReadOnly", name, [=] { read_only_inputs(call); });
  }
  add_test("Workspace", "million_small_eigenproblems", million_small_eigenproblems);
  if (!on_cpu()) add_test("Workspace", "own_is_bounded", own_workspace_is_bounded, "own");
  add_test("Workspace", "never_wraps", workspace_never_wraps);
}

}  // namespace solvent::conformance
