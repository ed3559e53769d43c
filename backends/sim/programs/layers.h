// Windows that slide over a folded image.
#pragma once

#include "backends/sim/processor.h"

namespace cnum::sim {

Block activated(Processor& pe, Activation activation, const Block& sum);

Cells run(Processor& pe, const Pooling& operation);

}  // namespace cnum::sim
