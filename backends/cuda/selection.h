#pragma once

#include "backends/cuda/context.h"
#include "vm/core/selection.h"

namespace cnum::cuda {

ArrayPtr select(Context& context, const Selection& operation);

}  // namespace cnum::cuda
