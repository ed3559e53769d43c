// MiniVM on the array: maps and their sums.
#pragma once

#include "backends/sim/processor.h"

namespace cnum::sim {

Cells run(Processor& pe, const Map& operation);
double reduce(Processor& pe, const Map& operation, Reduction reduction);

}  // namespace cnum::sim
