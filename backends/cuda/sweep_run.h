#pragma once

#include "backends/cuda/context.h"
#include "backends/interface/backend.h"

namespace cnum::cuda {

// For any Step: each stage, with its mask and its updates, is one sweep with several results.
Plan plan_sweeps(Backend& backend, Context& context, StepPtr step);

}  // namespace cnum::cuda
