// Rewrites parts of a Step as plain MiniVM, for back ends that have nothing better for masks, updates or measures.
#pragma once

#include "backends/ir/step.h"

namespace cnum::ir {

// Whether a stage after stage `index` needs what is in the field then. For a layer, always.
bool is_needed_after(const Step& step, std::size_t index, FieldId field);

// Stage `index`, with the mask applied by its own graph.
Stage masked(const Step& step, std::size_t index);

// Likewise, with no updates and no result that is not needed.
Stage flattened(const Step& step, std::size_t index);

// What each cell adds to the measure, before the division by its unit: an absolute value, or 0.
Expression magnitude(const Step& step, const Measure& measure);

}  // namespace cnum::ir
