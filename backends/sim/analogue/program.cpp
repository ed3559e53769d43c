#include "backends/sim/analogue/program.h"

#include <algorithm>
#include <optional>

namespace cnum::sim::analogue {
namespace {

using Kind = Macro::Kind;

void append(std::vector<ValueId>& to, const std::vector<ValueId>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

Macro renamed(Macro macro, const std::vector<ValueId>& names) {
  for (ValueId& id : macro.operands) id = names[id];
  for (ValueId& id : macro.subtracted) id = names[id];
  return macro;
}

// `outer` doing the work of its operand `id` too, if one macro can.
std::optional<Macro> joined(Macro outer, ValueId id, const Macro& inner) {
  if (outer.kind != Kind::sum) return std::nullopt;
  const bool is_added = std::erase(outer.operands, id) > 0;
  const bool is_subtracted = std::erase(outer.subtracted, id) > 0;
  if (!inner.subtracted.empty() && outer.shift != Shift()) return std::nullopt;
  if (inner.shift != Shift() && (is_subtracted || !outer.operands.empty())) return std::nullopt;
  outer.shift = outer.shift + inner.shift;
  if (is_added) {
    append(outer.operands, inner.operands);
    append(outer.subtracted, inner.subtracted);
  }
  if (is_subtracted) {
    append(outer.subtracted, inner.operands);
    append(outer.operands, inner.subtracted);
  }
  const auto fits = [](std::vector<ValueId>& list, std::size_t most) {
    std::ranges::sort(list);
    return list.size() <= most && std::ranges::adjacent_find(list) == list.end();
  };
  const bool can =
      outer.shift.hops() <= kMostHops && fits(outer.operands, kMostAdded) && fits(outer.subtracted, kMostSubtracted);
  return can ? std::optional(outer) : std::nullopt;
}

// A sum is dropped if all that read it can do its work.
void join_sums(Program& program) {
  std::vector<std::set<ValueId>> readers(program.macros.size());
  for (ValueId id = 0; id < std::ssize(readers); ++id) {
    for (const ValueId read : program.macros[id].reads()) readers[read].insert(id);
  }
  for (ValueId id = 0; id < std::ssize(readers); ++id) {
    const Macro& inner = program.macros[id];
    if (inner.kind != Kind::sum || std::ranges::count(program.results, id) > 0) continue;
    std::vector<Macro> changed;
    for (const ValueId reader : readers[id]) {
      std::optional<Macro> macro = joined(program.macros[reader], id, inner);
      if (!macro) break;
      changed.push_back(std::move(*macro));
    }
    if (changed.size() < readers[id].size()) continue;
    for (std::size_t i = 0; const ValueId reader : readers[id]) program.macros[reader] = std::move(changed[i++]);
  }
}

// Depth first, and of several operands first the one that needs the most registers (Sethi and Ullman, 1970).
Program scheduled(const Program& program) {
  std::vector<int> needs;
  std::vector<std::vector<ValueId>> waiting;
  for (const Macro& macro : program.macros) {
    std::vector<ValueId>& reads = waiting.emplace_back(macro.reads());
    std::ranges::sort(reads, {}, [&](ValueId id) { return std::pair(needs[id], id); });
    reads.erase(std::unique(reads.begin(), reads.end()), reads.end());
    int need = macro.kind >= Kind::write ? 1 : 0;
    for (int i = 0; i < std::ssize(reads); ++i) {
      const int own = needs[reads[reads.size() - 1 - i]];
      if (own > 0) need = std::max(need, own + i);
    }
    needs.push_back(need);
  }
  Program made{.numbers = program.numbers};
  std::vector<ValueId> names(needs.size(), -1);
  for (const ValueId result : program.results) {
    for (std::vector<ValueId> path{result}; !path.empty();) {
      const ValueId id = path.back();
      if (!waiting[id].empty()) {
        path.push_back(waiting[id].back());
        waiting[id].pop_back();
        continue;
      }
      path.pop_back();
      if (names[id] >= 0) continue;
      names[id] = static_cast<ValueId>(made.macros.size());
      made.macros.push_back(renamed(program.macros[id], names));
    }
    made.results.push_back(names[result]);
  }
  return made;
}

bool is_condition(const Macro& reader, std::size_t operand) {
  using minivm::Opcode;
  return reader.opcode == Opcode::logical_not || reader.opcode == Opcode::logical_and ||
         reader.opcode == Opcode::logical_or || (reader.opcode == Opcode::select && operand == 0);
}

}  // namespace

std::vector<ValueId> Macro::reads() const {
  std::vector<ValueId> all = operands;
  append(all, subtracted);
  return all;
}

ValueId ProgramBuilder::add(const Macro& macro) {
  const auto [known, is_new] = known_.try_emplace(macro, program_.macros.size());
  if (is_new) program_.macros.push_back(macro);
  return known->second;
}

ValueId ProgramBuilder::number(double value) {
  program_.numbers.push_back(value);
  return add({.kind = Kind::number, .index = static_cast<int>(program_.numbers.size()) - 1});
}

ValueId ProgramBuilder::splice(const Program& program, std::span<const ValueId> inputs) {
  std::vector<ValueId> names;
  names.reserve(program.macros.size());
  for (const Macro& macro : program.macros)
    names.push_back(macro.kind == Kind::input ? inputs[macro.index] : add(renamed(macro, names)));
  return names[program.results.front()];
}

Program ProgramBuilder::finish(std::vector<ValueId> results) const {
  Program program = program_;
  program.results = std::move(results);
  join_sums(program);
  return scheduled(program);
}

Registers registers_of(const Program& program, const std::set<int>& spent) {
  const auto count = static_cast<ValueId>(program.macros.size());
  std::vector<ValueId> owners;  // Of each value's register.
  std::vector<ValueId> last_readers(count);
  std::vector<bool> is_bit;  // An input is taken for a truth until something computes with it.
  for (ValueId id = 0; id < count; ++id) {
    const Macro& macro = program.macros[id];
    owners.push_back(macro.kind == Kind::bounded ? owners[macro.operands.front()] : id);
    is_bit.push_back(macro.kind == Kind::input || macro.gives_truth());
    for (std::size_t i = 0; const ValueId read : macro.reads()) {
      last_readers[owners[read]] = std::max(last_readers[owners[read]], id);
      if (!is_condition(macro, i++) && program.macros[owners[read]].kind == Kind::input) is_bit[owners[read]] = false;
    }
    if (macro.kind == Kind::input && !spent.contains(macro.index)) last_readers[id] = count;
  }
  for (const ValueId result : program.results) last_readers[owners[result]] = count;

  Registers live{.analogue = 1};
  const auto hold = [&](ValueId id, int change) {
    const Kind kind = program.macros[id].kind;
    if (is_bit[id] || kind == Kind::input || kind >= Kind::write) (is_bit[id] ? live.bits : live.analogue) += change;
  };
  for (ValueId id = 0; id < count; ++id) {
    if (program.macros[id].kind == Kind::input) hold(id, 1);
  }
  Registers peak = live;
  for (ValueId id = 0; id < count; ++id) {
    const Macro& macro = program.macros[id];
    if (macro.kind == Kind::input || macro.kind == Kind::bounded) continue;
    // What only the first native operation reads may share its register with the result.
    std::set<ValueId> late;
    for (const ValueId read : macro.kind == Kind::halve ? macro.operands : macro.subtracted) late.insert(owners[read]);
    const auto release = [&](bool is_late) {
      for (const ValueId read : macro.reads()) {
        if (last_readers[owners[read]] != id || late.contains(owners[read]) != is_late) continue;
        hold(owners[read], -1);
        last_readers[owners[read]] = -1;
      }
    };
    release(false);
    hold(id, 1);
    peak = {std::max(peak.analogue, live.analogue), std::max(peak.bits, live.bits)};
    release(true);
  }
  return peak;
}

}  // namespace cnum::sim::analogue
