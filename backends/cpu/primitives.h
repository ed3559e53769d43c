#pragma once

#include "backends/cpu/context.h"
#include "backends/ir/operations.h"

namespace cnum::cpu {

ArrayPtr perform(Context& context, const Labelling& operation);
// Null where OpenCV would not be exact.
ArrayPtr distances_of(const DistanceTransform& operation);
ArrayPtr perform(Context& context, const Voting& operation);
ArrayPtr perform(Context& context, const Scattering& operation);

}  // namespace cnum::cpu
