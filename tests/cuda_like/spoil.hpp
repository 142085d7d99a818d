// Faults for the stand-in's eigensolver and SVD. STAND_IN_FAULTS has a letter for each:
//
//   .  none                                 v  the values are too large by 40 eps
//   i  `info` is 1                          m  the values are mirrored, which keeps norm and trace
//   n  a value is NaN                       l  the (left) vectors are too long by 20 eps
//   x  the first and the last value's vectors change places
//   e  wherever it stands, every call returns an error status
#pragma once

#include "machine/matrices.hpp"

namespace solvent::imitation {

bool refuses_to_decompose();

/// The letter that the matrix's largest entry counts to, so that a matrix always gets the same.
char fault_for(const emulator::Matrices& a);

/// Returns the `info` to report. The operands are packed, and `vectors` may be empty.
int spoil(char fault, int info, const emulator::Matrices& values,
          const emulator::Matrices& vectors);

}  // namespace solvent::imitation
