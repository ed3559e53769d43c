#pragma once

#include "backends/cuda/context.h"
#include "backends/ir/selection.h"

namespace cnum::cuda {

// Replaces each number with the sum of those before it, and gives a buffer that holds the sum of all.
Buffer running_sums(Context& context, const Buffer& numbers, Index count);

ArrayPtr perform(Context& context, const Selection& operation);

}  // namespace cnum::cuda
