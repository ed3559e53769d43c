// From MiniVM to a program for analogue registers.
#pragma once

#include "backends/interface/account.h"
#include "backends/ir/map.h"
#include "backends/sim/analogue/program.h"
#include "backends/sim/specification.h"

namespace cnum::sim::analogue {

struct Target {
  Analogue analogue;
  Precision precision = Precision::f32;
  int weight_bits = 8;       // Of the largest weight in a sum.
  bool keeps_dyadic = true;  // Then weights that have only some more digits than that are not rounded.
  std::set<int> spent;       // Inputs whose registers may be used again.
  int others = 0;            // Registers that hold something else meanwhile.
};

struct Lowered {
  Program program;
  Registers registers;  // With the others.
  Rounding rounding;
};

// It trades length for registers, as far as it must and can.
Lowered lower(const minivm::Program& program, const Target& target);

}  // namespace cnum::sim::analogue
