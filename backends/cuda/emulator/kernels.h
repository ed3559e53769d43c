#pragma once

#include "backends/cuda/emulator/thread.h"
#include "backends/cuda/kernels/calls.h"

namespace cnum::cuda {

void run_emulated(const Call& call, const EmulatedThread& thread);

}  // namespace cnum::cuda
