#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "backends/interface/backend.h"

namespace cnum::cuda {

std::unique_ptr<Run> start_dynamics(Context& context, const Dynamics& dynamics);

}  // namespace cnum::cuda
