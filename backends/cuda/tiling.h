// How images are cut into the tiles that blocks work on.
#pragma once

#include "backends/cuda/device.h"

namespace cnum::cuda {

// The tiling of an image and `margin` by blocks of `threads` that reads least, if each tile reads `reach` around it.
Tiling tiling_of(const Shape& shape, const Margin& margin, int threads, const Margin& reach = {1, 1, 1, 1});

}  // namespace cnum::cuda
