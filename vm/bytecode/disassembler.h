#pragma once

#include <string>

#include "vm/bytecode/program.h"

namespace cnum {

// The script's bytecode, then that of each routine that it can reach.
std::string disassemble(const Program& program);

}  // namespace cnum
