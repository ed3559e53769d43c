#pragma once

#include <string_view>

#include "grammar/syntax.h"

namespace cnum::syntax {

// The thesis's postfix MiniVM, which starts at `start`, as an expression of `x`. Blank text gives an empty expression.
// Throws Fault unless the stack always suffices and ends with one value.
Expression parse_postfix(std::string_view text, Position start);

// Throws Fault unless all of `text` is a decimal number that a double can hold.
double number_of(std::string_view text, Position position);

}  // namespace cnum::syntax
