#pragma once

#include "backends/ir/hopfield.h"

namespace cnum::ref {

ArrayPtr perform(const HopfieldTraining& operation);
Recollection recall(const HopfieldRecall& operation);

}  // namespace cnum::ref
