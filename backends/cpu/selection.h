#pragma once

#include "backends/cpu/machine.h"
#include "backends/ir/selection.h"

namespace cnum::cpu {

ArrayPtr select(Machine& machine, const Selection& operation);

}  // namespace cnum::cpu
