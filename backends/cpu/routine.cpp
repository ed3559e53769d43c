#include "backends/cpu/routine.h"

#include <algorithm>
#include <utility>

namespace cnum::cpu {
namespace {

Margin span_of(int top, int bottom, int right) { return enclosing({}, {-top, bottom, -right, right}); }

// Whether the value may be another's memory, which must then live as long.
bool is_alias(const Instruction& instruction) {
  return instruction.action == Action::shift || instruction.action == Action::bounded;
}

bool is_computed(const Instruction& instruction) {
  return instruction.action == Action::sum || instruction.action == Action::function;
}

// Calls visit(operand, how far from the cell it is read). The operand may be changed.
template <class Visit>
void for_each_operand(Routine& routine, Instruction& instruction, Visit visit) {
  const Margin shift =
      instruction.action == Action::shift ? span_of(instruction.down, instruction.down, instruction.right) : Margin{};
  for (Value& operand : instruction.operands) {
    if (operand != kNone) visit(operand, shift);
  }
  if (instruction.action != Action::sum) return;
  for (TapColumn& column : routine.sums[instruction.index]) {
    visit(column.value, span_of(column.down, column.down + column.taps - 1, column.right));
  }
}

// Sets the margins, and tells which instructions an output needs.
std::vector<bool> trace_back(Routine& routine) {
  std::vector<Instruction>& code = routine.instructions;
  std::vector<bool> needed(code.size());
  for (std::size_t id = code.size(); id-- > 0;) {
    if (!needed[id] && code[id].output == kNone) continue;
    needed[id] = true;
    for_each_operand(routine, code[id], [&](Value operand, const Margin& distance) {
      needed[operand] = true;
      code[operand].margin = enclosing(code[operand].margin, code[id].margin + distance);
    });
  }
  return needed;
}

void elide_copies(std::vector<Instruction>& code, std::vector<bool>& needed) {
  for (std::size_t id = 0; id < code.size(); ++id) {
    if (code[id].action != Action::copy) continue;
    Instruction& source = code[code[id].operands[0]];
    if (!is_computed(source) || source.output != kNone || source.margin != Margin{}) continue;
    source.output = code[id].output;
    needed[id] = false;
  }
}

void keep_only(Routine& routine, const std::vector<bool>& needed) {
  std::vector<Instruction>& code = routine.instructions;
  std::vector<Value> renumbered(code.size());
  std::vector<Load> loads;
  Value kept = 0;
  for (std::size_t id = 0; id < code.size(); ++id) {
    if (!needed[id]) continue;
    Instruction& instruction = code[kept] = code[id];
    renumbered[id] = kept++;
    for_each_operand(routine, instruction, [&](Value& operand, const Margin&) { operand = renumbered[operand]; });
    if (instruction.action != Action::load) continue;
    loads.emplace_back(routine.loads[instruction.index]).margin = instruction.margin;
    instruction.index = static_cast<std::int32_t>(loads.size()) - 1;
  }
  code.resize(kept);
  routine.loads = std::move(loads);
}

std::vector<Value> last_uses(Routine& routine) {
  std::vector<Value> last_use(routine.instructions.size(), kNone);
  for (auto id = static_cast<Value>(last_use.size()); id-- > 0;) {
    const Value until = is_alias(routine.instructions[id]) ? last_use[id] : id;
    for_each_operand(routine, routine.instructions[id],
                     [&](Value operand, const Margin&) { last_use[operand] = std::max(last_use[operand], until); });
  }
  return last_use;
}

void assign_slots(Routine& routine) {
  std::vector<Instruction>& code = routine.instructions;
  std::vector<Value> last_use = last_uses(routine);
  std::vector<std::int32_t> free_slots;
  for (Value id = 0; id < static_cast<Value>(code.size()); ++id) {
    const auto release = [&](Value value, const Margin&) {
      for (; value != kNone && last_use[value] == id; value = is_alias(code[value]) ? code[value].operands[0] : kNone) {
        last_use[value] = kNone;
        if (code[value].slot != kNone) free_slots.push_back(code[value].slot);
      }
    };
    Instruction& instruction = code[id];
    // A function may overwrite an operand that it reads cell for cell, which keeps fewer slots in the cache.
    const auto shifted = [&](Value operand) { return operand != kNone && is_alias(code[operand]); };
    if (instruction.action == Action::function && std::ranges::none_of(instruction.operands, shifted)) {
      for (const Value operand : instruction.operands) {
        if (operand != kNone && is_computed(code[operand])) release(operand, {});
      }
    }
    if (instruction.output == kNone && instruction.action != Action::load && instruction.action != Action::shift) {
      if (free_slots.empty()) free_slots.push_back(routine.slots++);
      instruction.slot = free_slots.back();
      free_slots.pop_back();
    }
    for_each_operand(routine, instruction, release);
  }
}

}  // namespace

Margin Routine::reach() const {
  Margin all;
  for (const Load& load : loads)
    all = enclosing(all, load.margin + Margin{-load.down, load.down, -load.right, load.right});
  return all;
}

void schedule(Routine& routine) {
  std::vector<bool> needed = trace_back(routine);
  elide_copies(routine.instructions, needed);
  keep_only(routine, needed);
  assign_slots(routine);
  for (const Instruction& instruction : routine.instructions) {
    routine.margin = enclosing(routine.margin, instruction.margin);
    ++routine.operations;
    if (instruction.action != Action::sum) continue;
    for (const TapColumn& column : routine.sums[instruction.index]) routine.operations += column.taps;
  }
}

}  // namespace cnum::cpu
