// The tensor operations and pooling. The order of each sum depends on the operation's sizes alone.
#pragma once

#include "backends/cuda/context.h"
#include "vm/core/layers.h"
#include "vm/core/tensor_operations.h"

namespace cnum::cuda {

ArrayPtr rearrange(const Context& context, const Rearrangement& operation);
ArrayPtr reduce(const Context& context, const LineReduction& operation);
ArrayPtr resample(const Context& context, const Resampling& operation);
ArrayPtr multiply(const Context& context, const Product& operation);
ArrayPtr pool(const Context& context, const Pooling& operation);

}  // namespace cnum::cuda
