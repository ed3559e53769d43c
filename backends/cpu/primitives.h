#pragma once

#include "backends/cpu/workers.h"
#include "backends/ir/primitives.h"

namespace cnum::cpu {

ArrayPtr label(const Labelling& operation);
ArrayPtr vote(Workers& workers, const Voting& operation);
ArrayPtr scatter(const Scattering& operation);

}  // namespace cnum::cpu
