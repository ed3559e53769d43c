// Programs that find cells by what they hold. Where the data decide how often a loop runs, the caller has counted that.
#pragma once

#include "backends/ir/operations.h"
#include "backends/ir/selection.h"
#include "backends/sim/processor.h"

namespace cnum::sim {

Cells run(Processor& pe, const Matching& operation);
Cells run(Processor& pe, const FirstTrue& operation);
Cells run(Processor& pe, const Selection& operation, Index tagged);
Cells run(Processor& pe, const Voting& operation, Index tagged);
Cells run(Processor& pe, const Scattering& operation);

struct RegionCounts {
  Index tagged = 0;
  Index regions = 0;
  Index longest_way = 0;  // In steps through a region, from its first cell.
};

// `labels` is the operation's result.
RegionCounts count_regions(const Labelling& operation, const Array& labels);
Cells run(Processor& pe, const Labelling& operation, const RegionCounts& counts);

}  // namespace cnum::sim
