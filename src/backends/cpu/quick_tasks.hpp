// Shorter ways through the two utility tasks that cost a real matrix of middle size most, beside
// its LAPACK call. They take contiguous columns in vectors, and give the same results.
#pragma once

#include "kernels/utilities/transfer.hpp"

namespace solvent::cpu {

/// Does a piece that is neither rescaled nor failed, and adds to what was `seen`. Returns false,
/// with nothing done, for one that needs the general way.
template <class Real>
bool transfer_quickly(const kernels::Treatment<Real>& treatment, const kernels::Piece& piece,
                      kernels::Seen& seen);

/// Likewise.
template <class Real>
bool fix_sign_quickly(const kernels::Signs& task, const kernels::Piece& piece);

}  // namespace solvent::cpu
