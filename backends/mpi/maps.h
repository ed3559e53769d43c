// Work in which a cell needs only its neighbours, or nothing.
#pragma once

#include "backends/mpi/crew.h"

namespace cnum::mpi {

ArrayPtr map(Crew& crew, Map operation);
double reduce(Crew& crew, const Map& cells, Reduction reduction);
ArrayPtr noise(Crew& crew, const Noise& operation);
// Null unless it moves only whole channels.
ArrayPtr rearrange_channels(Crew& crew, const Rearrangement& operation);

}  // namespace cnum::mpi
