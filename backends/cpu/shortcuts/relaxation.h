// An Euler step of a gene takes x to goal + (1 - h) (x - goal), where goal = sum(A * y) + w. If h <= 1, x ends between
// the two. So a cell with sat(goal) = sat(x) keeps its y for as long as its goal stays, and is said to be at rest.
#pragma once

#include <cstdint>

namespace cnum::cpu {

// (1 - h)^steps: the share of its distance from a constant goal that a cell keeps. Faster than std::pow.
constexpr double decay_over(std::int64_t steps, double h) {
  double decay = 1;
  for (double power = 1 - h; steps > 0; steps /= 2, power *= power) decay *= steps % 2 == 1 ? power : 1;
  return decay;
}

}  // namespace cnum::cpu
