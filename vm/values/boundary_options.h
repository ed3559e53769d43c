#pragma once

#include <optional>

#include "backends/base/boundary.h"

namespace cnum {

// What a statement says of its boundary: left=, right=, top= and bottom= in the order of Sides, and then boundary=.
struct BoundaryOptions {
  static constexpr std::size_t kAllSides = 4;

  std::array<std::optional<Boundary>, 5> given;

  // Each of these options, or else that of `weaker`.
  BoundaryOptions over(const BoundaryOptions& weaker) const;
  Boundary of_side(std::size_t side) const { return given[side].value_or(given[kAllSides].value_or(Boundary())); }
  // Throws Error if a periodic side faces another kind.
  Sides sides() const;
};

}  // namespace cnum
