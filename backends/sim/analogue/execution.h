// Carries out a program on every PE, with the errors of analogue registers.
#pragma once

#include "backends/ir/rect.h"
#include "backends/sim/analogue/program.h"
#include "backends/sim/processor.h"

namespace cnum::sim::analogue {

// One channel of each input.
struct Planes {
  Rect image;
  Precision precision = Precision::f32;
  Boundary boundary;
  std::vector<std::span<const double>> inputs;
  bool are_on_host = false;  // Then nothing errs or overflows.
};

// Each result on `wanted`, row by row. The cells around the image are as the boundary has them.
std::vector<Cells> execute(Processor& pe, const Program& program, const Planes& planes, const Rect& wanted);

// Warns if a value of that size does not fit a register.
void check_range(const Analogue& analogue, double largest, Account& account);

}  // namespace cnum::sim::analogue
