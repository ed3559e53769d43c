#pragma once

#include <span>

#include "vm/bytecode/program.h"
#include "vm/instructions/call.h"

namespace cnum {

// Before a run, finds what is bound to fail among the files and options that are literal or come from the command line.
// Throws ScriptError for the first; for a statement that an `if` or a jump may pass by, it gives a warning's text.
std::vector<std::string> preflight(const Program& program, std::span<const std::string> arguments, Context& context);

}  // namespace cnum
