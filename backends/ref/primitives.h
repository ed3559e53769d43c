#pragma once

#include "backends/ir/primitives.h"

namespace cnum::ref {

ArrayPtr label(const Labelling& operation);
ArrayPtr vote(const Voting& operation);
ArrayPtr scatter(const Scattering& operation);

}  // namespace cnum::ref
