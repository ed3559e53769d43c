#pragma once

#include "backends/cpu/context.h"
#include "backends/interface/backend.h"

namespace cnum::cpu {

Recollection recall(Backend& backend, Context& context, const HopfieldRecall& operation);

}  // namespace cnum::cpu
