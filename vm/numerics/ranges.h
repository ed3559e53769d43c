#pragma once

#include <cmath>

#include "backends/interface/backend.h"

namespace cnum::numerics {

// Half the distance between neighbouring numbers, as a share of their size: what one rounding can lose.
constexpr double rounding_of(Precision precision) { return precision == Precision::f32 ? 0x1p-24 : 0x1p-53; }

// The values that a layer was seen to take.
struct Range {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  double width() const { return most - least; }
  double magnitude() const { return std::max(most, -least); }
};

// One for each layer.
class Ranges : public std::vector<Range> {
 public:
  void include(Backend& backend, std::span<const ArrayPtr> layers);
  double magnitude() const;
};

}  // namespace cnum::numerics
