// The formulas of a machine's file: expressions of CDO on numbers, with names from the file.
#pragma once

#include <functional>
#include <string_view>

#include "backends/ir/minivm_builder.h"

namespace cnum::sim {

// Adds the formula to `builder`, with `named` giving the node of each name. Throws syntax::Fault.
minivm::NodeId add_formula(minivm::Builder& builder, std::string_view text,
                           const std::function<minivm::NodeId(const std::string& name)>& named);

}  // namespace cnum::sim
