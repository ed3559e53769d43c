#pragma once

#include <memory>

#include "backends/ir/layers.h"

namespace cnum::ref {

std::unique_ptr<Layer> prepare(const Convolution& operation);
ArrayPtr perform(const Pooling& operation);

}  // namespace cnum::ref
