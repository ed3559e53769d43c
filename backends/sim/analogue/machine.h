#pragma once

#include <memory>

#include "backends/sim/machine.h"

namespace cnum::sim {

// Its expressions, networks and layers are lowered to halvings, moves and sums. `specification` has analogue registers.
std::unique_ptr<Machine> make_analogue_machine(Specification specification);

}  // namespace cnum::sim
