#pragma once

#include "backends/cpu/machine.h"
#include "vm/core/selection.h"

namespace cnum::cpu {

ArrayPtr select(Machine& machine, const Selection& operation);

}  // namespace cnum::cpu
