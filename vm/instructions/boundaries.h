// The options boundary=, left=, right=, top= and bottom=.
#pragma once

#include "vm/instructions/call.h"

namespace cnum {

// In the order of BoundaryOptions::given.
const std::array<Parameter, 5>& boundary_options();
// `own`, and then those.
std::vector<Parameter> with_boundary_options(std::vector<Parameter> own);

// Throws Error unless the value fits that option.
Boundary boundary_of(std::size_t option, const Value& value);
// The call's own, but for those that a proc's call replaces.
BoundaryOptions boundary_of(const Call& call);

}  // namespace cnum
