// Turns sums of powers of two into halvings, moves and sums.
#pragma once

#include "backends/sim/analogue/program.h"

namespace cnum::sim::analogue {

// sign * 2^exponent * (the node at that neighbour)
struct Digit {
  int node = 0;
  Shift at;
  int exponent = 0;
  int sign = 1;

  auto operator<=>(const Digit&) const = default;
};

// The nodes are the inputs and then the sums, each of earlier nodes. The last is the result, and needs them all.
struct DigitSums {
  int inputs = 0;
  std::vector<std::vector<Digit>> sums;
};

// Where halving sooner can do it, no value on the way passes `headroom` times the largest input. If all inputs
// are first halved `shrinking` times, fewer halves of them are kept at once.
Program emit(const DigitSums& sums, double headroom, int shrinking);

}  // namespace cnum::sim::analogue
