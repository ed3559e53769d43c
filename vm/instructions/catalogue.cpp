#include "vm/instructions/catalogue.h"

#include <algorithm>
#include <iterator>

#include "vm/instructions/layout.h"
#include "vm/values/names.h"

namespace cnum {

const std::vector<Instruction>& instructions() {
  static const std::vector<Instruction> all = [] {
    std::vector<Instruction> list;
    const auto add = [&](std::vector<Instruction> family) { std::ranges::move(family, std::back_inserter(list)); };
    add(file_instructions());
    add(table_instructions());
    add(creation_instructions());
    for (const auto family :
         {classic_instructions, array_instructions, movement_instructions, product_instructions,
          associative_instructions, hopfield_instructions, layer_instructions, network_instructions}) {
      std::vector<Instruction> computing = family();
      for (Instruction& instruction : computing) {
        instruction.options.push_back(word_bits_option());
        instruction.has_gradient |=
            family != associative_instructions && family != hopfield_instructions && family != network_instructions;
      }
      add(std::move(computing));
    }
    add(learning_instructions());
    add(drawing_instructions());
    add(message_instructions());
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
