#include "vm/gradients/tape.h"

#include <algorithm>
#include <atomic>

#include "backends/base/interrupts.h"
#include "backends/ir/passes/adjoint.h"

namespace cnum::gradients {
namespace {

// A round that makes no more than this is not run twice.
constexpr std::size_t kLeastSegmentBytes = std::size_t{256} << 20;

std::size_t bytes_of(const Adjoint& like) { return like.shape.cells() * cell_bytes(like.precision); }

}  // namespace

void Tape::clear() {
  // Registers keep their variables from round to round and from run to run, so no two rounds may share any.
  static std::atomic<Variable> rounds = 0;
  first_variable_ = ++rounds << 32;
  variables_ = segment_bytes_ = checkpoint_bytes_ = 0;
  slots_.clear();
  unknowns_.clear();
  segments_.assign(1, {});
}

Tape::SlotPtr Tape::find(const ArrayPtr& array) const {
  const auto known = slots_.find(array.get());
  const SlotPtr slot = known != slots_.end() ? known->second.lock() : nullptr;
  return slot && slot->value == array ? slot : nullptr;
}

bool Tape::varies(const ArrayPtr& array) const {
  const SlotPtr slot = find(array);
  return slot && slot->varies;
}

bool Tape::varies(const Map& map) const {
  ir::Unknowns unknowns;
  for (const ArrayPtr& input : map.inputs) unknowns.inputs.push_back(varies(input));
  for (const auto& [parameter, variable] : map.program.variables) {
    if (varies(variable)) unknowns.parameters.insert(parameter);
  }
  return varying_nodes(map.program, unknowns)[map.program.results.front()];
}

Variable Tape::new_variables(Index count) { return first_variable_ + std::exchange(variables_, variables_ + count); }

Tape::SlotPtr Tape::add_slot(const ArrayPtr& array, bool varies) {
  auto slot = std::make_shared<Slot>(Slot{array, {array->shape(), array->precision()}, varies});
  slots_[array.get()] = slot;
  return slot;
}

ArrayPtr Tape::new_unknown(const ArrayPtr& array) {
  // Another register may share the array, and is no unknown.
  ArrayPtr copy = backend_.map(cellwise({array}, [](auto cells) { return cells[0]; }));
  unknowns_.push_back(add_slot(copy, true));
  return copy;
}

std::vector<Tape::SlotPtr> Tape::slots_of(const Arrays& inputs) {
  std::vector<SlotPtr> slots;
  for (const ArrayPtr& array : inputs) {
    const SlotPtr known = find(array);
    slots.push_back(known || !array ? known : add_slot(array, false));
  }
  return slots;
}

Arrays Tape::values_of(const std::vector<SlotPtr>& slots) {
  Arrays values;
  for (const SlotPtr& slot : slots) values.push_back(slot ? slot->value : nullptr);
  return values;
}

bool Tape::Entry::is_needed() const {
  return outputs.empty() || std::ranges::any_of(outputs, [](const SlotPtr& slot) {
           return slot && (slot.use_count() > 1 || slot->value.use_count() > 1);
         });
}

// Such as the probes and the failed tries of a network's run.
void Tape::drop_unneeded() {
  for (std::vector<Entry>& entries = segments_.back(); !entries.empty() && !entries.back().is_needed();) {
    for (const SlotPtr& slot : entries.back().outputs) segment_bytes_ -= slot ? bytes_of(slot->adjoint) : 0;
    entries.pop_back();
  }
}

void Tape::record(const Arrays& inputs, const Arrays& outputs, Redo redo, Pull pull) {
  drop_unneeded();
  if (segment_bytes_ > std::max(kLeastSegmentBytes, checkpoint_bytes_)) end_segment();
  Entry entry{slots_of(inputs), {}, std::move(redo), std::move(pull)};
  for (const ArrayPtr& array : outputs) {
    const SlotPtr& slot = entry.outputs.emplace_back(array && !find(array) ? add_slot(array, !!entry.pull) : nullptr);
    if (slot) segment_bytes_ += bytes_of(slot->adjoint);
  }
  segments_.back().push_back(std::move(entry));
}

void Tape::record_numbers(const Arrays& inputs, Pull pull) {
  segments_.back().push_back({slots_of(inputs), {}, {}, std::move(pull)});
}

void Tape::end_segment() {
  std::vector<Entry> needed;
  for (std::vector<Entry>& entries = segments_.back(); !entries.empty(); entries.pop_back()) {
    if (entries.back().is_needed()) needed.push_back(std::move(entries.back()));
  }
  std::ranges::reverse(needed);
  for (const Entry& entry : needed) {
    for (const SlotPtr& slot : entry.outputs) {
      if (slot && entry.redo && slot->value.use_count() == 1) slot->value.reset();
      if (slot && slot->value) checkpoint_bytes_ += bytes_of(slot->adjoint);
    }
  }
  std::erase_if(slots_, [](const auto& known) { return known.second.expired() || !known.second.lock()->value; });
  segments_.back() = std::move(needed);
  segments_.emplace_back();
  segment_bytes_ = 0;
}

Backward Tape::pull_back(Variable loss) {
  Backward backward(backend_, first_variable_, variables_);
  backward.add(loss, 1);
  const auto is_dropped = [](const SlotPtr& slot) { return slot && !slot->value; };
  for (; !segments_.empty(); segments_.pop_back()) {
    std::vector<Entry>& entries = segments_.back();
    for (const Entry& entry : entries) {
      if (std::ranges::none_of(entry.outputs, is_dropped)) continue;
      check_interrupt();
      for (std::size_t i = 0; const ArrayPtr& array : entry.redo(values_of(entry.inputs))) {
        if (const SlotPtr& slot = entry.outputs[i++]; is_dropped(slot)) slot->value = array;
      }
    }
    for (; !entries.empty(); entries.pop_back()) {
      const Entry& entry = entries.back();
      Operands operands{values_of(entry.inputs), {}, values_of(entry.outputs)};
      for (const SlotPtr& slot : entry.inputs)
        operands.adjoints.push_back(slot && slot->varies ? &slot->adjoint : nullptr);
      for (const SlotPtr& slot : entry.outputs) operands.seeds.push_back(slot ? std::move(slot->adjoint.sum) : nullptr);
      if (!operands.seeds.empty() && std::ranges::count(operands.seeds, nullptr) == std::ssize(operands.seeds))
        continue;
      check_interrupt();
      entry.pull(backward, operands);
    }
  }
  segments_.emplace_back();
  return backward;
}

}  // namespace cnum::gradients
