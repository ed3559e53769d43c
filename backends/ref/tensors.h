#pragma once

#include "backends/ir/tensor_operations.h"

namespace cnum::ref {

ArrayPtr perform(const Rearrangement& operation);
ArrayPtr perform(const LineReduction& operation);
ArrayPtr perform(const Resampling& operation);
ArrayPtr perform(const Product& operation);

// Joins a cell to a partial result. A NaN wins.
double reduced(Reduction reduction, double so_far, double cell);

}  // namespace cnum::ref
