#pragma once

#include "backends/cuda/context.h"
#include "backends/interface/backend.h"

namespace cnum::cuda {

Recollection recall(Backend& backend, Context& context, const HopfieldRecall& operation);

}  // namespace cnum::cuda
