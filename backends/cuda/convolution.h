#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "vm/core/layers.h"

namespace cnum::cuda {

std::unique_ptr<Layer> prepare(const Context& context, const Convolution& operation);

}  // namespace cnum::cuda
