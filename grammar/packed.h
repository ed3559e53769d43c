// A syntax tree as bytes, which are far quicker to read than its text is to parse. They serve only the build that made
// them.
#pragma once

#include <string>
#include <string_view>

#include "grammar/syntax.h"

namespace cnum::syntax {

std::string pack(Block script);
// `bytes` came from pack().
Block unpack(std::string_view bytes);

}  // namespace cnum::syntax
