// The loops that one would write in C, compiled for this very processor with -O3 and -ffast-math. Each takes that many
// steps on a square periodic image, and gives a number that depends on them.
#pragma once

#include "backends/base/shape.h"

namespace cnum::bench::plain {

double gray_scott(Index side, Index steps);
double oscillators(Index side, Index steps);
double leapfrog(Index side, Index steps);
// With a byte a cell.
double life(Index side, Index steps);
// Tap by tap.
double lenia(Index radius, Index side, Index steps);
double arithmetic(Index rounds);

}  // namespace cnum::bench::plain
