// Looks for a short program for a weighted sum, by finding what its terms have in common.
#pragma once

#include "backends/sim/analogue/program.h"
#include "backends/sim/specification.h"

namespace cnum::sim::analogue {

// The weight of each input, or other value, at each neighbour.
using Weights = std::map<std::pair<int, Shift>, double>;

// The shortest that is found with at most `registers`, or else the one with the fewest. The inputs count from 0, and
// the weights are finite and not 0. Every binary digit of theirs is kept.
Program program_for(const Weights& weights, const Analogue& analogue, int registers);

}  // namespace cnum::sim::analogue
