#pragma once

#include "backends/cpu/machine.h"
#include "vm/core/backend.h"

namespace cnum::cpu {

Recollection recall(Backend& backend, Machine& machine, const HopfieldRecall& operation);

}  // namespace cnum::cpu
