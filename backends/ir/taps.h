#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "backends/base/boundary.h"

namespace cnum {

// Names a number whose slope is being followed, and is 0 for any other. Back ends pay it no heed.
using Variable = std::uint64_t;

// A small table of numbers on the host, row by row.
struct Matrix {
  Index height = 1;
  Index width = 1;
  std::vector<double> entries{0.0};
  Variable first_variable = 0;  // Unless it is 0, the other entries have those that follow it.
};

// One weight of a template, and the neighbour that it weighs.
struct Tap {
  int down = 0;
  int right = 0;
  double weight = 1;

  auto operator<=>(const Tap&) const = default;
};

// A template's weights that are not zero, in reading order.
using Taps = std::vector<Tap>;

// Both sides of `matrix` are odd, and its middle entry weighs the cell itself.
Taps taps_of(const Matrix& matrix);
// Likewise, but with its zeros.
Taps all_taps_of(const Matrix& matrix);

// How far something extends on each side of a cell or an image; never negative.
struct Margin {
  int up = 0;
  int down = 0;
  int left = 0;
  int right = 0;

  int widest() const;
  bool operator==(const Margin&) const = default;
};

Margin reach_of(const Taps& taps);
Margin operator+(const Margin& a, const Margin& b);
Margin enclosing(const Margin& a, const Margin& b);
// `reach`, and as far the other way as a mirror may turn it: three up from the first row is two down.
Margin with_reflections(const Margin& reach, Boundary::Kind boundary);

}  // namespace cnum
