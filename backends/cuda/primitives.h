#pragma once

#include "backends/cuda/context.h"
#include "backends/ir/primitives.h"

namespace cnum::cuda {

ArrayPtr label(Context& context, const Labelling& operation);
ArrayPtr vote(Context& context, const Voting& operation);
ArrayPtr scatter(Context& context, const Scattering& operation);

}  // namespace cnum::cuda
