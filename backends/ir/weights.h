// What a stencil's weights allow.
#pragma once

#include <optional>

#include "backends/base/array.h"
#include "backends/ir/taps.h"

namespace cnum {

// The largest power of two that divides every weight, if so few of them make up all weights that sums of whole numbers
// can be exact; else 0.
double unit_of(const Taps& taps, Precision precision);

// Two stencils that, applied one after the other, make a third.
struct Factors {
  Taps column;
  Taps row;
};

// If `taps`, which are finite, have such factors within rounding. Those of weights with a unit are exact.
std::optional<Factors> factors_of(const Taps& taps, Precision precision);

}  // namespace cnum
