#pragma once

#include "backends/cpu/machine.h"
#include "backends/interface/backend.h"

namespace cnum::cpu {

Recollection recall(Backend& backend, Machine& machine, const HopfieldRecall& operation);

}  // namespace cnum::cpu
