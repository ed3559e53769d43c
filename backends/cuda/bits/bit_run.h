// Runs a loop of assignments on bit planes, if its images hold only a few different numbers.
#pragma once

#include "backends/cuda/context.h"
#include "backends/interface/run.h"

namespace cnum::cuda::bits {

// `ordinary` takes the steps that do not suit bits, and those that come before the rule's kernel is ready.
Plan plan_with_bits(Context& context, StepPtr step, Plan ordinary);

}  // namespace cnum::cuda::bits
