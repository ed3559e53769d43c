#pragma once

#include <memory>

#include "backends/cuda/transforms.h"

namespace cnum::cuda {

// Stands in for cuFFT. It rounds in the cells' own precision, and leaves NaN in all that cuFFT may overwrite. Each
// transform adds one to `count`.
std::unique_ptr<Transforms> plan_plain_transforms(const TransformSize& size, std::size_t& count);

}  // namespace cnum::cuda
