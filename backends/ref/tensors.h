#pragma once

#include "backends/ir/tensor_operations.h"

namespace cnum::ref {

ArrayPtr rearrange(const Rearrangement& operation);
ArrayPtr reduce(const LineReduction& operation);
ArrayPtr resample(const Resampling& operation);
ArrayPtr multiply(const Product& operation);

// Joins a cell to a partial result. A NaN wins.
double reduced(Reduction reduction, double so_far, double cell);

}  // namespace cnum::ref
