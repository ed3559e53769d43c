// Equations as users write them, each with its plain C loop.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/base/shape.h"

namespace cnum::bench {

struct Equation {
  std::string label;
  Index side;          // Of its square image; 1 for numbers.
  std::string script;  // It takes $1 steps.
  Index steps;
  std::function<double(Index side, Index steps)> plain;
  Index plain_steps;
};

std::vector<Equation> equations();

}  // namespace cnum::bench
