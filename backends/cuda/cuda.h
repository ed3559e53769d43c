// The CUDA back end. One host code drives a GPU or the emulator; docs/cuda.md has the design.
#pragma once

#include <memory>

#include "backends/cuda/device.h"
#include "backends/interface/backend.h"

namespace cnum {

std::unique_ptr<Backend> make_cuda_backend(std::shared_ptr<cuda::Device> device);

}  // namespace cnum
