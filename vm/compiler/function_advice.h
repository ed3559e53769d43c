#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cnum::compiler {

// What to add to the error for a function that does not exist; perhaps nothing. `known` are those that do.
std::string function_advice(std::string_view typed, const std::vector<std::string_view>& known);

}  // namespace cnum::compiler
