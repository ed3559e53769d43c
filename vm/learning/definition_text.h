#pragma once

#include <map>
#include <string>

#include "backends/ir/networks.h"
#include "vm/learning/space.h"

namespace cnum::learning {

// A `def` that reads back to this gene with these weights, but for its mask and its bias image. `boundary` is
// its options of that kind.
std::string definition_text(const std::string& name, const Gene& gene, const Weights& weights, double dt, double time,
                            std::string_view binary, const std::map<std::string_view, Boundary>& boundary);

}  // namespace cnum::learning
