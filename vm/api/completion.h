#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "vm/compiler/compiler.h"

namespace cnum {

// The names, sorted, that start as the last word of `line` does and could stand in its place. Functions end with their
// bracket, and options with their =.
std::vector<std::string> completions(std::string_view line, const std::vector<std::string>& registers,
                                     const KnownDefinitions& known);

}  // namespace cnum
