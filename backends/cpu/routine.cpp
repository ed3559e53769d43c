#include "backends/cpu/routine.h"

#include <algorithm>
#include <utility>

namespace cnum::cpu {
namespace {

// Links call each other, and only an optimising compiler makes those calls jumps.
constexpr std::size_t kMostLinks = 128;

Margin span_of(int down, int right, int rows = 1, int across = 0) {
  return enclosing({}, {-down, down + rows - 1, -right, right + across});
}

// Whether the value may be another's memory, which must then live as long.
bool is_alias(const Instruction& instruction) {
  return instruction.action == Action::shift || instruction.action == Action::bounded;
}

bool is_computed(const Instruction& instruction) {
  return instruction.action == Action::sum || instruction.action == Action::function;
}

// Whether the interpreter writes it between two chains.
bool is_filled(const Instruction& instruction) {
  return instruction.action == Action::bounded || instruction.action == Action::row ||
         instruction.action == Action::col;
}

// Calls visit(operand, how far from the cell it is read). The operand may be changed.
template <class Visit>
void for_each_operand(Routine& routine, Instruction& instruction, Visit visit) {
  const Margin shift = instruction.action == Action::shift ? span_of(instruction.down, instruction.right) : Margin{};
  for (Value& operand : instruction.operands) {
    if (operand != kNone) visit(operand, shift);
  }
  if (instruction.action != Action::sum) return;
  for (TapCluster& cluster : routine.sums[instruction.index]) {
    visit(cluster.value, span_of(cluster.down, cluster.right, cluster.rows, cluster.across));
  }
}

// Sets the margins, and tells which instructions an output needs.
std::vector<bool> trace_back(Routine& routine, Boundary::Kind boundary) {
  std::vector<Instruction>& code = routine.instructions;
  std::vector<bool> needed(code.size());
  for (std::size_t id = code.size(); id-- > 0;) {
    if (!needed[id] && code[id].output == kNone) continue;
    needed[id] = true;
    if (code[id].action == Action::bounded) code[id].margin = with_reflections(code[id].margin, boundary);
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

// The operand that an instruction can take from the registers, if those hold `last`.
Value held_operand(const Routine& routine, const Instruction& instruction, Value last) {
  if (std::ranges::count(instruction.operands, last) > 0) return last;
  if (instruction.action != Action::sum || instruction.operands[0] == kNone) return kNone;
  const std::vector<TapCluster>& clusters = routine.sums[instruction.index];
  return clusters.size() == 1 && clusters[0].value == last && clusters[0].is_own_cell() ? last : kNone;
}

// A value whose neighbours are read has a wider margin than its reader, and so is in an earlier chain.
void form_chains(Routine& routine) {
  std::vector<Instruction>& code = routine.instructions;
  Instruction* open = nullptr;  // The last of the chain that may still grow.
  Value last = kNone;
  std::int32_t chains = 0;
  std::size_t links = 0;
  for (Value id = 0; id < std::ssize(code); ++id) {
    Instruction& instruction = code[id];
    if (instruction.action < Action::sum) {
      if (is_filled(instruction)) open = nullptr;
      continue;
    }
    if (open != nullptr && open->margin == instruction.margin && links < kMostLinks) {
      open->ends_chain = false;
      instruction.held = held_operand(routine, instruction, last);
    } else {
      ++chains;
      links = 0;
    }
    links += 2 + (instruction.action == Action::sum ? routine.sums[instruction.index].size() : 1);
    instruction.chain = chains - 1;
    instruction.ends_chain = true;
    open = &instruction;
    last = instruction.action == Action::copy ? instruction.operands[0] : id;
  }
}

// How a value is read from memory.
struct Use {
  Value last = kNone;
  bool leaves_chain = false;
};

std::vector<Use> uses_of(Routine& routine) {
  std::vector<Instruction>& code = routine.instructions;
  std::vector<Use> uses(code.size());
  for (auto id = static_cast<Value>(code.size()); id-- > 0;) {
    const Value until = is_alias(code[id]) ? uses[id].last : id;
    Value held = code[id].held;
    for_each_operand(routine, code[id], [&](Value operand, const Margin&) {
      if (operand == held) {
        held = kNone;
        return;
      }
      uses[operand].last = std::max(uses[operand].last, until);
      uses[operand].leaves_chain |= code[operand].chain != code[id].chain;
    });
  }
  return uses;
}

std::int32_t take_from(std::vector<std::int32_t>& spare, int& count) {
  if (spare.empty()) return count++;
  const std::int32_t taken = spare.back();
  spare.pop_back();
  return taken;
}

void assign_scratch(Routine& routine) {
  std::vector<Instruction>& code = routine.instructions;
  std::vector<Use> uses = uses_of(routine);
  std::vector<std::int32_t> spare_temporaries;
  std::vector<std::int32_t> spare_slots;
  std::vector<std::int32_t> spent_slots;  // The chain's later groups still read them.
  for (Value id = 0; id < std::ssize(code); ++id) {
    Instruction& instruction = code[id];
    for_each_operand(routine, instruction, [&](Value value, const Margin&) {
      for (; value != kNone && uses[value].last == id;
           value = is_alias(code[value]) ? code[value].operands[0] : kNone) {
        uses[value].last = kNone;
        if (code[value].slot != kNone) spent_slots.push_back(code[value].slot);
        if (code[value].temporary != kNone) spare_temporaries.push_back(code[value].temporary);
      }
    });
    const bool waits = is_computed(instruction) && instruction.output == kNone && uses[id].last != kNone;
    if (is_filled(instruction) || (waits && uses[id].leaves_chain)) {
      instruction.slot = take_from(spare_slots, routine.slots);
    } else if (waits) {
      instruction.temporary = take_from(spare_temporaries, routine.temporaries);
    }
    if (!instruction.ends_chain) continue;
    spare_slots.insert(spare_slots.end(), spent_slots.begin(), spent_slots.end());
    spent_slots.clear();
  }
}

}  // namespace

Margin Routine::reach() const {
  Margin all;
  for (const Load& load : loads)
    all = enclosing(all, load.margin + Margin{-load.down, load.down, -load.right, load.right});
  return all;
}

void schedule(Routine& routine, Boundary::Kind boundary) {
  std::vector<bool> needed = trace_back(routine, boundary);
  elide_copies(routine.instructions, needed);
  keep_only(routine, needed);
  form_chains(routine);
  assign_scratch(routine);
  for (const Instruction& instruction : routine.instructions) {
    routine.margin = enclosing(routine.margin, instruction.margin);
    ++routine.operations;
    if (instruction.action != Action::sum) continue;
    for (const TapCluster& cluster : routine.sums[instruction.index]) {
      routine.operations += std::ranges::count_if(cluster.weights, [](ParameterId id) { return id != kZeroWeight; });
    }
  }
}

}  // namespace cnum::cpu
