// The adjoints of operations.
#pragma once

#include "vm/gradients/backward.h"

namespace cnum::gradients {

// `adjoints` are in the order of the operation's arrays(). Throws Error if it has no gradient. Of cells that tie for a
// maximum or a minimum, each gets an equal share.
void pull_back(const Backward& backward, const Operation& operation, const ArrayPtr& result, const ArrayPtr& seed,
               Adjoints adjoints);

}  // namespace cnum::gradients
