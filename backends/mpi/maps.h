// Work in which a cell needs only its neighbours, or nothing.
#pragma once

#include "backends/mpi/ranks.h"

namespace cnum::mpi {

ArrayPtr map(Ranks& ranks, Map operation);
double reduce(Ranks& ranks, const Map& cells, Reduction reduction);
ArrayPtr noise(Ranks& ranks, const Noise& operation);
// Null unless it moves only whole channels.
ArrayPtr rearrange_channels(Ranks& ranks, const Rearrangement& operation);

}  // namespace cnum::mpi
