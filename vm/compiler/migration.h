// Brings genes that an earlier release saved up to date.
#pragma once

#include <string>

namespace cnum::compiler {

// A script's text as it is, unless LEARN saved it in an older format. Lines and columns stay where they were.
std::string migrated(std::string text);

}  // namespace cnum::compiler
