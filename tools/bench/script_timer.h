#pragma once

#include <string>

#include "backends/interface/backend.h"

namespace cnum::bench {

struct Timing {
  double seconds = 0;
  double steps = 0;
};

// What the script's calls of `g` take in all, as its report has it: the best of `tries` runs.
Timing time_script(const std::string& script, Backend& backend, Precision precision = Precision::f32, int tries = 3);

}  // namespace cnum::bench
