#pragma once

#include <vector>

#include "backends/ir/minivm.h"
#include "backends/ref/grid.h"

namespace cnum::ref {

// Where a MiniVM program runs.
struct Domain {
  Index height;
  Index width;
  Precision precision;
  Boundary boundary;
  std::optional<Sides> sides;  // Of the inputs, in place of the boundary.
};

// The program's results on one channel.
std::vector<Grid> evaluate(const minivm::Program& program, const std::vector<const Grid*>& inputs,
                           const Domain& domain);

}  // namespace cnum::ref
