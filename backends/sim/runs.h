#pragma once

#include "backends/interface/backend.h"
#include "backends/sim/ledger.h"

namespace cnum::sim {

ArrayPtr array_of(Backend& host, const Shape& shape, Precision precision, const Cells& cells);

// Warns if the values do not fit the analogue registers.
void check_range(Ledger& ledger, Backend& host, const ArrayPtr& values);

// Runs a Step on the array, and charges the ledger. `maps` does its setup and its output, and charges those. If the
// ledger only counts, the results come from `host` instead, by that back end's own shortcuts. On an analogue
// machine the host says when a run has settled, as the noise would never let it.
Plan plan_on_array(Ledger& ledger, Backend& maps, Backend& host, const StepPtr& step);

}  // namespace cnum::sim
