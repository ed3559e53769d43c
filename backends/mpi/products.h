// Tarkov's two ways to spread a layer of neurons: by the rows of its matrix, or by the columns.
#pragma once

#include "backends/mpi/ranks.h"

namespace cnum::mpi {

// Null unless it is a matrix times a vector, or the inner products of channels.
ArrayPtr multiply(Ranks& ranks, const Product& operation, Layout::Map map);

// By columns: a rank has the weights that its own cells feed. The recall is synchronous.
Recollection recall(Backend& backend, Ranks& ranks, const HopfieldRecall& operation);

}  // namespace cnum::mpi
