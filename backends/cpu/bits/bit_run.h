// Runs a loop of assignments on bit planes, if its images hold only a few different numbers.
#pragma once

#include "backends/cpu/bits/bit_kernels.h"
#include "backends/cpu/workers.h"
#include "backends/interface/run.h"

namespace cnum::cpu::bits {

// Each run looks at its cells and parameters, and is left to `ordinary` unless bits give the same result sooner.
Plan plan_with_bits(Workers& workers, const BitKernels& kernels, StepPtr step, Plan ordinary);

}  // namespace cnum::cpu::bits
