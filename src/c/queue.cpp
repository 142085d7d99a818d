// The C API's plugins, queues, memory and copies, and what waits for a queue.
#include "c/arguments.hpp"
#include "c/boundary.hpp"
#include "ops/functions.hpp"
#include "ops/product_routes.hpp"
#include "ops/route_choice.hpp"
#include "solvent/plugin.h"
#include "solvent/plugin.hpp"

using namespace solvent;
using namespace solvent::c;

namespace {

using Transfer = void (Queue::*)(void*, const void*, std::size_t) const;

solvent_result transfer(const char* function, Transfer method, const solvent_queue* queue, void* to,
                        const void* from, std::size_t bytes) {
  return guarded(function, [&] {
    const Queue& checked = queue_of(queue);
    if (bytes > 0) (checked.*method)(required("to", to), required("from", from), bytes);
  });
}

bool waits_on(core::Stream& stream, const char* name, DType dtype, const char* route) {
  const auto expect = [&](bool fits) {
    if (fits) return;
    core::fail(ErrorCode::invalid_argument, "there is no {} of {}", name, name_of(dtype));
  };
  const std::optional<ProductOperation> product = product_named(required("operation", name));
  if (!product) {
    const std::optional<MatrixFunction> named = function_named(name);
    const Operation operation = named ? ops::basis_of(*named) : operation_of(name);
    const core::MatrixFunctionCall function{named.value_or(MatrixFunction{})};
    expect(is_matrix_type(dtype));
    return ops::route_waits(stream, operation, dtype, route, named ? &function : nullptr);
  }
  const bool converts =
      product == ProductOperation::csr2coo || product == ProductOperation::coo2csr;
  expect(converts
             ? is_integer(dtype)
             : is_matrix_type(dtype) || (product == ProductOperation::matmul && is_half(dtype)));
  return ops::route_waits(stream, *product, converts ? DType::float32 : dtype, route);
}

}  // namespace

solvent_result solvent_load_plugin(const char* path, const char** name) {
  return guarded(__func__, [&] {
    if (name != nullptr) *name = nullptr;
    // The view is of a whole string, so it ends in a null.
    const std::string_view loaded = load_plugin(required("path", path));
    if (name != nullptr) *name = loaded.data();
  });
}

solvent_result solvent_add_plugin(const solvent_plugin* plugin) {
  return guarded(__func__, [&] { add_plugin(*required("plugin", plugin)); });
}

solvent_result solvent_queue_create(const char* device, solvent_queue** queue) {
  return guarded(__func__, [&] {
    *required("queue", queue) = nullptr;
    *queue = new solvent_queue{Queue(required("device", device))};
  });
}

solvent_result solvent_queue_wrap(const char* device, void* native_stream, solvent_queue** queue) {
  return guarded(__func__, [&] {
    *required("queue", queue) = nullptr;
    *queue = new solvent_queue{Queue::wrap(required("device", device), native_stream)};
  });
}

void solvent_queue_destroy(solvent_queue* queue) { delete queue; }

solvent_result solvent_queue_device(solvent_queue* queue, const char** device) {
  return guarded(__func__, [&] { *required("device", device) = queue_of(queue).device().c_str(); });
}

solvent_result solvent_queue_native_stream(solvent_queue* queue, void** native_stream) {
  return guarded(__func__, [&] {
    *required("native_stream", native_stream) = queue_of(queue).native_stream();
  });
}

solvent_result solvent_queue_wait(solvent_queue* queue) {
  return guarded(__func__, [&] { queue_of(queue).wait(); });
}

solvent_result solvent_queue_follow(solvent_queue* queue, solvent_queue* earlier) {
  return guarded(__func__, [&] { queue_of(queue).follow(required("earlier", earlier)->queue); });
}

solvent_result solvent_route_waits(solvent_queue* queue, const char* operation, int32_t dtype,
                                   const char* route, int32_t* waits) {
  return guarded(__func__, [&] {
    *required("waits", waits) = waits_on(*queue_of(queue).stream(), operation,
                                         element_type("", dtype), required("route", route));
  });
}

solvent_result solvent_allocate(solvent_queue* queue, size_t bytes, void** memory) {
  return guarded(__func__, [&] {
    *required("memory", memory) = nullptr;
    core::Stream& stream = *queue_of(queue).stream();
    // Back ends round sizes up, which must not wrap.
    if (bytes > PTRDIFF_MAX) {
      core::fail(ErrorCode::out_of_memory, "{} bytes cannot be addressed", bytes);
    }
    if (bytes > 0) *memory = stream.allocate(bytes);
  });
}

solvent_result solvent_release(solvent_queue* queue, void* memory) {
  return guarded(__func__, [&] {
    core::Stream& stream = *queue_of(queue).stream();
    if (memory != nullptr) stream.release(memory);
  });
}

solvent_result solvent_upload(solvent_queue* queue, void* to, const void* from, size_t bytes) {
  return transfer(__func__, &Queue::upload, queue, to, from, bytes);
}

solvent_result solvent_download(solvent_queue* queue, void* to, const void* from, size_t bytes) {
  return transfer(__func__, &Queue::download, queue, to, from, bytes);
}

solvent_result solvent_copy(solvent_queue* queue, void* to, const void* from, size_t bytes) {
  return transfer(__func__, &Queue::copy, queue, to, from, bytes);
}
