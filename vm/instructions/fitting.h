// `fit` is a loop, and the compiler writes it with these instructions.
#pragma once

#include "vm/instructions/instruction.h"

namespace cnum {

// Before the loop. It takes the name of each register and all options but `rate`, and gives `rounds`.
const Instruction& fit_instruction();
// Each `register` becomes an unknown, and the tape starts.
const Instruction& begin_round_instruction();
// It gives each `gradient`.
const Instruction& minimize_instruction();
// It takes `rate`, and moves each `register`.
const Instruction& end_round_instruction();
// After the loop, however that is left.
const Instruction& end_fit_instruction();

// The register that holds grad(name).
inline std::string gradient_register(std::string_view name) { return "grad(" + std::string(name) + ")"; }

}  // namespace cnum
