// The options that say how a statement is laid on a simulated machine.
#pragma once

#include "vm/instructions/call.h"

namespace cnum {

const Parameter& word_bits_option();

// From wordbits=, map= and patch=, as far as they are given.
Layout layout_of(const Call& call);

}  // namespace cnum
