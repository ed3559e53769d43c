#pragma once

#include "backends/cpu/context.h"
#include "backends/ir/operations.h"

namespace cnum::cpu {

ArrayPtr perform(Context& context, const Labelling& operation);
ArrayPtr perform(Context& context, const Voting& operation);
ArrayPtr perform(Context& context, const Scattering& operation);

}  // namespace cnum::cpu
