#pragma once

#include "backends/interface/backend.h"
#include "backends/sim/ledger.h"

namespace cnum::sim {

ArrayPtr array_of(Backend& host, const Shape& shape, Precision precision, const Cells& cells);

// Runs a Step on the array, and charges the ledger. `maps` does its setup and its output, and charges those. If the
// ledger only counts, the results come from `host` instead, by that back end's own shortcuts.
Plan plan_on_array(Ledger& ledger, Backend& maps, Backend& host, const StepPtr& step);

}  // namespace cnum::sim
