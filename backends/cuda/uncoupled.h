#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "backends/interface/backend.h"

namespace cnum::cuda {

// For the gene of a standard ir::EulerCnn in which no cell weighs another's output.
std::unique_ptr<Run> start_uncoupled(Context& context, Gene gene);

}  // namespace cnum::cuda
