#pragma once

#include <antlr4-runtime.h>

#include "grammar/syntax.h"

namespace cnum::syntax {

// In the language's own words: what was found, and what would fit where the parser stands.
Fault complaint(antlr4::Parser& parser, const antlr4::Token& found);

}  // namespace cnum::syntax
