#pragma once

#include "tools/cnum/command_line.h"

namespace cnum {

// Reads entries from the terminal and runs each, until Ctrl-D.
void run_repl(const CommandLine& line, std::ostream& out, std::ostream& errors);

}  // namespace cnum
