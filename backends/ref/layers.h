#pragma once

#include <memory>

#include "vm/core/layers.h"

namespace cnum::ref {

std::unique_ptr<Layer> prepare(const Convolution& operation);
ArrayPtr pool(const Pooling& operation);

}  // namespace cnum::ref
