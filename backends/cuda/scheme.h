#pragma once

#include <vector>

#include "backends/ir/operations.h"

namespace cnum::cuda {

// A step takes one rate k for each stage. The next rate is taken at x + lead k, and the step ends at x plus the sum of
// all share k. Both are in time units.
struct StageTimes {
  double lead;
  double share;
};

inline std::vector<StageTimes> stages_of(const Stepping& stepping) {
  const double h = stepping.step;
  if (stepping.method == Method::heun) return {{h, h / 2}, {0, h / 2}};
  if (stepping.method == Method::rk4) return {{h / 2, h / 6}, {h / 2, h / 3}, {h, h / 3}, {0, h / 6}};
  return {{0, h}};
}

}  // namespace cnum::cuda
