// The adjoint of a Map.
#pragma once

#include "backends/ir/passes/adjoint.h"
#include "vm/gradients/backward.h"

namespace cnum::gradients {

// The program may have several results. Each has a seed, or null for 0.
void pull_back(Backward& backward, const Map& map, const Arrays& seeds, Adjoints adjoints);

// Adds the slopes of those weights that have variables. `operand` and `seed` have one shape and precision.
void pull_weights(Backward& backward, const minivm::Stencil& taps, const minivm::Variables& variables, ArrayPtr operand,
                  const Boundary& boundary, const ArrayPtr& seed, double factor = 1);

}  // namespace cnum::gradients
