#pragma once

#include "backends/cuda/context.h"
#include "backends/ir/operations.h"

namespace cnum::cuda {

ArrayPtr perform(Context& context, const Labelling& operation);
ArrayPtr perform(Context& context, const Voting& operation);
ArrayPtr perform(Context& context, const Scattering& operation);

}  // namespace cnum::cuda
