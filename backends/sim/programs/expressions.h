// MiniVM on the array: maps, their sums, and the steps of networks.
#pragma once

#include "backends/sim/processor.h"

namespace cnum::sim {

Cells run(Processor& pe, const Map& operation);
double reduce(Processor& pe, const Map& operation, Reduction reduction);

// `inputs` has the cells of each of the network's inputs. Those of its layers change.
void advance(Processor& pe, const Dynamics& network, std::vector<Cells>& inputs, Index steps);
bool settled(Processor& pe, const Dynamics& network, std::vector<Cells>& inputs, double tolerance);

}  // namespace cnum::sim
