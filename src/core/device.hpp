// The first of a back end's two interfaces: memory, streams and copies.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/route.hpp"
#include "solvent/system.hpp"

namespace solvent::core {

class FusedOperations;
class OwnRoutines;
class Products;
class Routines;
class Utilities;
class Workers;

enum class Direction { host_to_device, device_to_host, device_to_device };

/// An ordered stream of work on one device. Thread-safe.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual const std::string& device_name() const = 0;
  virtual void* native() const = 0;
  /// Whether the host can read this device's memory, with all work done when a call returns.
  virtual bool is_host() const = 0;
  /// Whether work is being recorded into a graph, so that nothing may wait for it.
  virtual bool capturing() const = 0;

  /// Stream-ordered and aligned to 256 bytes. Throws out_of_memory, naming the size.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// Host memory is read, or written, by the time this returns.
  virtual void copy(void* to, const void* from, std::size_t bytes, Direction direction) = 0;
  virtual void wait() = 0;
  /// Orders later work after what `earlier`, a stream of the same device, has so far.
  virtual void follow(Stream& earlier) { earlier.wait(); }
  /// Host memory at an address that the device can use too; null if it has none.
  virtual std::shared_ptr<void> allocate_mapped(std::size_t /*bytes*/) { return nullptr; }

  virtual std::span<const RouteRule> route_table() const = 0;
  virtual Routines& routines() = 0;
  /// Null if the device has none (no kernel compiler, say): the host's then serve, through copies.
  virtual Utilities* utilities() = 0;
  /// Null if the device has none.
  virtual FusedOperations* fused() = 0;
  /// Each is null if the device has none.
  virtual OwnRoutines* own_routines() { return nullptr; }
  virtual Products* own_products() { return nullptr; }
  virtual Products* vendor_products() { return nullptr; }
  /// As route_table, for ProductOperations. A size is matmul's largest, or a sparse product's k.
  virtual std::span<const RouteRule> product_table() const { return {}; }
  /// Null unless it is the host's threads that run the routines.
  virtual Workers* workers() { return nullptr; }
};

/// A family of devices. Lives until the process ends, and loads its libraries at first use.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The part of a device's name before the colon.
  virtual std::string_view name() const = 0;
  /// A new stream, or the caller's. Throws `unavailable`, saying why.
  virtual std::shared_ptr<Stream> open(int index, std::optional<void*> native_stream) = 0;
  virtual BackendReport diagnose() = 0;
  /// Compiles kernels for those of the architectures that are its own; nothing if there is none.
  virtual std::optional<WarmReport> warm(const WarmRequest& /*request*/) { return std::nullopt; }
};

/// In the order in which "auto" tries them; the CPU is last.
std::span<Backend* const> backends();

}  // namespace solvent::core
