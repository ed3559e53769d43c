#include "backends/cpu/jit/registers.h"

#include <algorithm>
#include <limits>

namespace cnum::cpu::jit {

Registers::Registers(const VectorCode& code, Move fetch, Move spill)
    : code_(code),
      fetch_(std::move(fetch)),
      spill_(std::move(spill)),
      uses_(uses_of(code)),
      first_free_(static_cast<int>(code.carries.size())),
      register_of_(code.nodes.size(), kAbsent),
      slot_of_(code.nodes.size(), kAbsent),
      held_(code.target.registers(), kAbsent) {
  int most_operands = 0;
  for (Vector id = 0; id < std::ssize(code.nodes); ++id) {
    const Node& node = code.nodes[id];
    if (node.op == Op::carried) register_of_[id] = of_carry(node.at[0]);
    if (node.op == Op::number && is_needed(id)) kept_numbers_.push_back(id);
    most_operands = std::max(most_operands, operand_count(node.op));
  }
  std::ranges::stable_sort(kept_numbers_, std::greater(), [&](Vector id) { return uses_[id].size(); });
  // A node needs its operands, its result and perhaps a temporary at once.
  const int room = code.target.registers() - first_free_ - most_operands - 2;
  int fitting = std::min(room, code.target.registers() - first_free_ - pressure_of(code, uses_, true) - 1);
  if (fitting < std::ssize(kept_numbers_)) --fitting;  // The others pass through one.
  kept_numbers_.resize(std::clamp<std::ptrdiff_t>(fitting, 0, std::ssize(kept_numbers_)));
  for (const Vector id : kept_numbers_) register_of_[id] = first_free_++;
}

void Registers::begin(Vector place) {
  place_ = place;
  locked_ = 0;
  for (int reg = first_free_; reg < std::ssize(held_); ++reg) {
    if (held_[reg] == kAbsent || uses_[held_[reg]].back() >= place) continue;
    register_of_[std::exchange(held_[reg], kAbsent)] = kAbsent;
  }
  if (place == std::ssize(code_.nodes)) return;
  for (const Vector operand : code_.nodes[place].inputs()) {
    if (register_of_[operand] != kAbsent) locked_ |= 1U << register_of_[operand];
  }
}

Vector Registers::next_use(Vector id) const { return *std::ranges::lower_bound(uses_[id], place_); }

int Registers::temporary() {
  int best = kAbsent;
  std::int64_t best_worth = -1;
  for (int reg = first_free_; reg < std::ssize(held_); ++reg) {
    if ((locked_ >> reg & 1) != 0) continue;
    const Vector id = held_[reg];
    if (id == kAbsent) {
      best = reg;
      break;
    }
    // What is in memory already costs no store.
    const bool is_cheap = code_.nodes[id].is_in_memory() || slot_of_[id] != kAbsent;
    const std::int64_t worth = std::int64_t{next_use(id) - place_} * (is_cheap ? 4 : 1);
    if (worth > best_worth) std::tie(best, best_worth) = std::pair(reg, worth);
  }
  if (const Vector id = std::exchange(held_[best], kAbsent); id != kAbsent) {
    if (!code_.nodes[id].is_in_memory() && slot_of_[id] == kAbsent) {
      slot_of_[id] = slots_++;
      spill_(id, best);
    }
    register_of_[id] = kAbsent;
  }
  locked_ |= 1U << best;
  return best;
}

void Registers::assign(Vector id, int reg) {
  held_[reg] = id;
  register_of_[id] = reg;
}

int Registers::fetched(Vector id) {
  if (register_of_[id] == kAbsent) {
    assign(id, temporary());
    fetch_(id, register_of_[id]);
  }
  return register_of_[id];
}

int Registers::result(Vector heir) {
  const int reg = heir != kAbsent && dies(heir) ? register_of_[heir] : temporary();
  assign(place_, reg);
  return reg;
}

}  // namespace cnum::cpu::jit
