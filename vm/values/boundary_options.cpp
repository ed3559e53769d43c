#include "vm/values/boundary_options.h"

#include <fmt/format.h>

#include "backends/base/error.h"

namespace cnum {

BoundaryOptions BoundaryOptions::over(const BoundaryOptions& weaker) const {
  BoundaryOptions both = *this;
  for (std::size_t option = 0; option < given.size(); ++option) {
    if (!given[option]) both.given[option] = weaker.given[option];
  }
  return both;
}

Sides BoundaryOptions::sides() const {
  Sides sides;
  for (std::size_t side = 0; side < sides.of.size(); ++side) {
    sides.of[side] = of_side(side);
    const std::size_t opposite = side ^ 1U;
    if (sides.of[side].kind != Boundary::Kind::periodic || of_side(opposite).kind == Boundary::Kind::periodic) continue;
    throw Error(fmt::format(
        "the {0} side is periodic and the {1} is not, but periodic sides come in pairs; give {1}=periodic too, "
        "or {0}= another rule",
        Sides::kNames[side], Sides::kNames[opposite]));
  }
  return sides;
}

}  // namespace cnum
