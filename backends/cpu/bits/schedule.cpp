#include "backends/cpu/bits/schedule.h"

#include <algorithm>

#include "backends/ir/bits/reach.h"

namespace cnum::cpu::bits {
namespace {

using ir::bits::Gate;
using ir::bits::kMajority;
using ir::bits::kParity;
using ir::bits::kSame;
using ir::bits::Span;
using ir::bits::Wire;

// The whole lines around it.
Span lines_around(const Span& span) {
  constexpr Index kMask = ~(kLineWords - 1);
  return {span.low & kMask, (span.high + kLineWords - 1) & kMask};
}

}  // namespace

Schedule::Schedule(const Rule& rule, const Pass& pass, const Layout& layout, const BitKernels& kernels) {
  constexpr Index kBlockWords = 768;
  const std::vector<Gate>& gates = rule.circuit.gates();
  const auto count = static_cast<int>(gates.size());
  const std::vector<Span> spans = spans_of(rule.circuit, pass, layout.pitch(), 1);
  const auto shift_of = [&](const Wire& wire) { return wire.down * layout.pitch() + wire.right; };

  std::vector<int> last_reader(count, -1);
  Index widest = 0;
  for (int id = 0; id < count; ++id) {
    if (spans[id].is_empty() || gates[id].plane >= 0) continue;
    for (const Wire& operand : gates[id].operands) last_reader[operand.gate] = id;
    widest = std::max(widest, lines_around(spans[id]).high - lines_around(spans[id]).low);
  }
  block_words_ = std::max(kBlockWords, 4 * widest);
  slot_words_ = block_words_ + widest + 2 * kLineWords;  // A reader may overrun by less than a line each way.

  // Where each gate's word for the block's start is. One that is only a result goes straight to its plane.
  std::vector<Place> homes(count);
  std::vector<bool> is_direct(count);
  Pass copies;
  for (int id = 0; id < count; ++id) homes[id].plane = gates[id].plane;
  for (const auto& [plane, wire] : pass) {
    const Span own{shift_of(wire), shift_of(wire)};
    if (homes[wire.gate].plane < 0 && last_reader[wire.gate] < 0 && spans[wire.gate] == own) {
      homes[wire.gate] = {plane, -own.low};
      is_direct[wire.gate] = true;
    } else {
      copies.emplace_back(plane, wire);
    }
  }
  for (const auto& [plane, wire] : copies) last_reader[wire.gate] = count;

  std::vector<Index> free_slots;
  std::vector<Index> slot_of(count, -1);
  const auto at = [&](int id, Index shift) { return Place{homes[id].plane, homes[id].offset + shift}; };
  const auto take_slot = [&](int id, const Span& span) {
    if (free_slots.empty()) free_slots.push_back(slots_++);
    slot_of[id] = free_slots.back();
    free_slots.pop_back();
    homes[id].offset = slot_of[id] * slot_words_ + kLineWords - span.low;
  };
  for (int id = 0; id < count; ++id) {
    const Gate& gate = gates[id];
    if (spans[id].is_empty() || gate.plane >= 0) continue;
    const bool is_adder = gate.table == kParity && id + 1 < count && gates[id + 1] == Gate{gate.operands, kMajority} &&
                          spans[id + 1] == spans[id] && !is_direct[id] && !is_direct[id + 1];
    const int last = is_adder ? id + 1 : id;
    const Span span = is_direct[id] ? spans[id] : lines_around(spans[id]);
    for (int made = id; made <= last && !is_direct[id]; ++made) take_slot(made, span);
    Instruction instruction{is_adder ? kernels.adder : kernels.gates[gate.table], {}, span.high - span.low};
    instruction.places.fill(at(id, span.low));  // The table ignores operands that the gate lacks.
    instruction.places[4] = at(last, span.low);
    for (std::size_t i = 0; i < gate.operands.size(); ++i) {
      const int operand = gate.operands[i].gate;
      instruction.places[i] = at(operand, span.low + shift_of(gate.operands[i]));
      if (last_reader[operand] <= last && slot_of[operand] >= 0) {
        free_slots.push_back(std::exchange(slot_of[operand], -1));
      }
    }
    instructions_.push_back(instruction);
    id = last;
  }
  for (const auto& [plane, wire] : copies) {
    const Place from = at(wire.gate, shift_of(wire));
    instructions_.push_back({kernels.gates[kSame], {from, from, from, Place{plane}, Place{plane}}, 0});
  }
}

double Schedule::gates_per_word() const {
  Index words = 0;
  for (const Instruction& instruction : instructions_) words += block_words_ + instruction.margin;
  return static_cast<double>(words) / static_cast<double>(block_words_);
}

void Schedule::run(Word* const* planes, Word* scratch, Index start, Index length) const {
  const auto address = [&](const Place& place) {
    return place.plane < 0 ? scratch + place.offset : planes[place.plane] + (start + place.offset);
  };
  for (const auto& [loop, places, margin] : instructions_) {
    loop(address(places[0]), address(places[1]), address(places[2]), address(places[3]), address(places[4]),
         length + margin);
  }
}

}  // namespace cnum::cpu::bits
