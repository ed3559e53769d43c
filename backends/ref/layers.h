#pragma once

#include <memory>

#include "backends/ir/layers.h"

namespace cnum::ref {

std::unique_ptr<Layer> prepare(const Convolution& operation);
ArrayPtr perform(const Pooling& operation);
ArrayPtr perform(const WeightGradient& operation);

}  // namespace cnum::ref
