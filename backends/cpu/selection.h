#pragma once

#include "backends/cpu/context.h"
#include "backends/ir/selection.h"

namespace cnum::cpu {

ArrayPtr perform(Context& context, const Selection& operation);

}  // namespace cnum::cpu
