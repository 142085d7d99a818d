#pragma once

#include <vector>

#include "core/problem.hpp"
#include "ops/operands.hpp"
#include "solvent/linalg.hpp"

namespace solvent::ops {

/// One call of a function of linalg.hpp or functions.hpp, which either of its forms then runs.
class Request : public Operands {
 public:
  Request(const Queue& queue, Operation operation, const Options& options);
  /// `function` must outlive the request.
  Request(const Queue& queue, const core::MatrixFunctionCall& function, const Options& options);

  /// Checks `rcond` and `atol`, and gives rcond its default.
  void read_tolerances();

  /// The form that only enqueues, with a view for each output.
  void run(std::initializer_list<const View*> outputs);
  /// The allocating form.
  std::vector<Array> run_allocating();

 private:
  void check_options() const;
  void dispatch(const View& status);
  void throw_first_failure(const Array& statuses) const;

  const Queue& queue_;
  Operation operation_;
  const core::MatrixFunctionCall* function_ = nullptr;
  double rcond_ = 0;
};

/// A square system's: the matrix `name`, its right-hand sides and the output x.
Request system_request(const Queue& queue, Operation operation, const char* name,
                       const ConstView& a, const ConstView& b, const Options& options);

/// The size of a dimension counted from the end, or -1 if the view has too few.
inline std::int64_t size_from_end(const View& view, int place) {
  return view.shape().size() < place ? -1 : *(view.shape().end() - place);
}

}  // namespace solvent::ops
