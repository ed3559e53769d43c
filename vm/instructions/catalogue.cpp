#include "vm/instructions/catalogue.h"

#include <algorithm>
#include <iterator>

#include "vm/values/names.h"

namespace cnum {

const std::vector<Instruction>& instructions() {
  static const std::vector<Instruction> all = [] {
    std::vector<Instruction> list;
    for (const auto family : {file_instructions, creation_instructions, classic_instructions, array_instructions,
                              hopfield_instructions, layer_instructions, network_instructions, message_instructions}) {
      std::ranges::move(family(), std::back_inserter(list));
    }
    return list;
  }();
  return all;
}

const Instruction* find_instruction(std::string_view name) {
  for (const Instruction& instruction : instructions()) {
    if (same_in_any_case(instruction.name, name)) return &instruction;
  }
  return nullptr;
}

}  // namespace cnum
