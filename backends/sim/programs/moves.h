// Copies and shifts of whole images.
#pragma once

#include "backends/ir/operations.h"
#include "backends/ir/tensor_operations.h"
#include "backends/sim/processor.h"

namespace cnum::sim {

Cells run(Processor& pe, const Overlay& operation);

// Whether it only joins and splits runs of cells, which stay in their PEs. Any other is the host's work.
bool keeps_runs(const Rearrangement& operation);
Cells run(Processor& pe, const Rearrangement& operation);

}  // namespace cnum::sim
