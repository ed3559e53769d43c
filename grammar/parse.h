#pragma once

#include <array>
#include <string_view>

#include "grammar/syntax.h"

namespace cnum::syntax {

// Of blocks, and of brackets and operators within one expression.
inline constexpr int kMaxNesting = 200;

// The words that open a statement of their own, in any case. Nothing of such a name could be called.
inline constexpr std::array<std::string_view, 15> kKeywords{"break", "def",    "dynamics", "else",    "elsewhere",
                                                            "end",   "frames", "if",       "include", "jump",
                                                            "param", "proc",   "repeat",   "where",   "while"};

// `text` has no byte-order mark. Throws Fault at the first error.
Block parse(std::string_view text);

// A script that assigns the expression `text` to the register `name`.
Block parse_expression(std::string_view text, const std::string& name);

// With ASCII letters in lower case, which is how keywords and built-in names are compared.
std::string lower_case(std::string_view word);

}  // namespace cnum::syntax
