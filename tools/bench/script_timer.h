#pragma once

#include <string>

#include "backends/interface/backend.h"
#include "tools/bench/figure.h"

namespace cnum::bench {

struct Timing {
  Figure seconds;
  double steps = 0;
};

// What the script's calls of `g` take in all, as its report has it.
Timing time_script(const std::string& script, Backend& backend, Precision precision = Precision::f32);

// One run of the whole script, with that count as $1. It has no report, which would slow a loop on numbers.
double script_seconds(const std::string& script, Backend& backend, Index count);

}  // namespace cnum::bench
