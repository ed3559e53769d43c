#pragma once

#include "backends/cuda/context.h"
#include "backends/interface/wide_stencils.h"

namespace cnum::cuda {

// For any Step. Its generated kernel takes several steps a launch. Until that is ready, or if there can be none, each
// stage is one sweep of the interpreter, with the same results.
Plan plan_steps(Backend& backend, Context& context, WideStencils& wide, const StepPtr& step);

}  // namespace cnum::cuda
