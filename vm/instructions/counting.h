// Sums of ones and zeros are counts, which are exact or refused. Any other sum is a real number, and is rounded.
#pragma once

#include "vm/values/tracer.h"

namespace cnum {

// Performs an operation that adds up to `most_terms` terms into each cell. If `terms` hold only 1 and 0, it throws
// Error where a cell cannot hold its count. With too few terms for that to happen, the check costs nothing.
ArrayPtr perform_counting(Tracer& tracer, const Operation& operation, Index most_terms, const Arrays& terms);

}  // namespace cnum
