// A Step on the array.
#pragma once

#include <map>

#include "backends/ir/clock.h"
#include "backends/sim/processor.h"

namespace cnum::sim {

struct StepState {
  const ir::Step& step;
  const ir::Parameters& parameters;
  const ir::Clock& clock;
  std::map<ir::FieldId, Cells> fields;  // The lasting ones.
};

// Changes the layers of `state`.
void advance(Processor& pe, StepState& state, Index steps);

// Whether any cell's result reaches `limit` in size. The measure excuses no cells.
bool reaches(Processor& pe, StepState& state, const ir::Measure& measure, double limit);

}  // namespace cnum::sim
