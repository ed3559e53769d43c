// Bounds on the size of cells, which the host can tell without asking the device. They hold within rounding. An
// infinite one says nothing, not even that the cells are numbers.
#pragma once

#include "backends/ir/map.h"
#include "backends/ir/networks.h"

namespace cnum::cuda {

double bound_of_number(double number);
// `array` is a DeviceArray.
double bound_of(const Array& array);
// Of its first result.
double bound_of(const Map& map);
double bound_of(const Noise& noise);

// Euler steps of a gene with the standard output function move no cell out beyond this.
double bound_of_goal(const Gene& gene);

}  // namespace cnum::cuda
