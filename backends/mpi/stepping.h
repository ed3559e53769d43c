#pragma once

#include "backends/mpi/ranks.h"

namespace cnum::mpi {

// Runs a Step in rounds of several steps. While the halos of a round travel, a rank steps its part as if that were the
// whole image. It then steps a strip around each border that this got wrong, and mends the part from those.
Plan plan_rounds(Backend& cluster, Ranks& ranks, StepPtr step);

}  // namespace cnum::mpi
