// Householder QR as a step of other operations.
#pragma once

#include "ops/request.hpp"
#include "ops/steps.hpp"

namespace solvent::ops {

/// Room for the scalar factors of `a`, where the caller will not see the reflectors.
Matrices tau_for(Steps& steps, const Matrices& a);

/// Where to factor A for the outputs q and r.
Matrices qr_work(Steps& steps, const Problem& problem);
/// Stores those two, from the factors in `work`.
void store_q_and_r(Steps& steps, const Problem& problem, const Matrices& work, const Matrices& tau);

/// With the outputs q and r. `columns` are those of the caller's Q, if there is one.
Request qr_request(const Queue& queue, Operation operation, const ConstView& a,
                   std::optional<std::int64_t> columns, const Options& options);

}  // namespace solvent::ops
