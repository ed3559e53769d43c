#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "vm/core/backend.h"

namespace cnum::cuda {

std::unique_ptr<Evolution> start_dynamics(Context& context, const Dynamics& dynamics);

}  // namespace cnum::cuda
