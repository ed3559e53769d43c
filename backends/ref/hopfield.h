#pragma once

#include "vm/core/hopfield.h"

namespace cnum::ref {

ArrayPtr train(const HopfieldTraining& operation);
Recollection recall(const HopfieldRecall& operation);

}  // namespace cnum::ref
