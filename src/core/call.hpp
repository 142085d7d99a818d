#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/device.hpp"
#include "core/matrices.hpp"
#include "solvent/options.hpp"

namespace solvent::core {

/// What routines share during one call: the stream, the chosen variant and scratch memory.
class Call {
 public:
  Call(Stream& stream, const Options& options, std::string_view variant = {});
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  Stream& stream() const { return stream_; }
  /// The NAME of a "vendor:NAME" route, or empty.
  std::string_view variant() const { return variant_; }
  /// In a size query nothing may be enqueued or read, and scratch memory is null.
  bool is_query() const { return query_; }

  /// The matrices whose results from the next routine are not needed: those with this rank.
  struct Settled {
    Matrices ranks;
    int rank = 0;
  };
  const Settled& settled() const { return settled_; }
  void settle(const Settled& settled) { settled_ = settled; }

  /// Uninitialised device memory, aligned to 256 bytes, until the innermost Scope or the call ends.
  void* scratch(std::size_t bytes);
  Matrices scratch(DType dtype, std::int64_t batch, std::int64_t rows, std::int64_t cols);
  /// The size of workspace that everything so far would need.
  std::size_t peak_bytes() const;

  /// Gives back the scratch memory that was taken during its life.
  class Scope {
   public:
    explicit Scope(Call& call) : call_(call), blocks_(call.blocks_.size()), used_(call.used_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { call_.rewind(blocks_, used_); }

   private:
    Call& call_;
    std::size_t blocks_, used_;
  };

 private:
  void rewind(std::size_t blocks, std::size_t used) noexcept;

  Stream& stream_;
  std::string_view variant_;
  Workspace workspace_;
  Allocator allocator_;
  bool query_;
  Settled settled_;
  std::vector<void*> blocks_;
  std::size_t used_ = 0, peak_ = 0;
};

}  // namespace solvent::core
