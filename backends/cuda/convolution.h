#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "backends/ir/layers.h"

namespace cnum::cuda {

std::unique_ptr<Layer> prepare(const Context& context, const Convolution& operation);

}  // namespace cnum::cuda
