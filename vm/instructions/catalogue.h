#pragma once

#include <string_view>
#include <vector>

#include "vm/instructions/instruction.h"

namespace cnum {

// All that a script can call by a built-in name.
const std::vector<Instruction>& instructions();

// In any case; null if there is none.
const Instruction* find_instruction(std::string_view name);

// What a call of any `def` runs, of any `dynamics`, and of a .tem file that no gene can hold.
const Instruction& gene_instruction();
const Instruction& dynamics_instruction();
const Instruction& tem_instruction();

// The families that instructions() is made of, each in the file of its name.
std::vector<Instruction> file_instructions();
std::vector<Instruction> table_instructions();
std::vector<Instruction> creation_instructions();
std::vector<Instruction> classic_instructions();
std::vector<Instruction> array_instructions();
std::vector<Instruction> movement_instructions();
std::vector<Instruction> product_instructions();
std::vector<Instruction> associative_instructions();
std::vector<Instruction> hopfield_instructions();
std::vector<Instruction> layer_instructions();
std::vector<Instruction> network_instructions();
std::vector<Instruction> learning_instructions();
std::vector<Instruction> drawing_instructions();
std::vector<Instruction> message_instructions();

// One of the drawing instructions, in plot.cpp.
Instruction plot_instruction();

}  // namespace cnum
