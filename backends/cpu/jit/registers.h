#pragma once

#include <functional>

#include "backends/cpu/jit/vector_code.h"

namespace cnum::cpu::jit {

// Gives vector registers to the nodes of one round, in order. When none is free, the value whose next use is furthest
// away makes room. Carries, and the most used numbers that fit, keep theirs for the whole loop.
class Registers {
 public:
  static constexpr int kAbsent = -1;

  // fetch(node, register) brings a value from its place in memory, and spill(node, register) puts it in its slot.
  using Move = std::function<void(Vector, int)>;
  Registers(const VectorCode& code, Move fetch, Move spill);

  bool is_needed(Vector id) const { return !uses_[id].empty(); }
  // The numbers to fetch before the loop.
  const std::vector<Vector>& kept_numbers() const { return kept_numbers_; }
  static int of_carry(int index) { return index; }
  // Two that hold nothing between rounds.
  int spare(int which) const { return first_free_ + which; }
  int slots() const { return slots_; }
  // On the stack; kAbsent if it has never been spilled.
  int slot_of(Vector id) const { return slot_of_[id]; }
  int of(Vector id) const { return register_of_[id]; }

  // Goes on to the node at that place.
  void begin(Vector place);
  // Whether this is the value's last use, and its register may be overwritten.
  bool dies(Vector id) const { return uses_[id].back() <= place_ && register_of_[id] >= first_free_; }
  // Whether it is better read from memory than fetched.
  bool stays_in_memory(Vector id) const { return register_of_[id] == kAbsent && uses_[id].back() <= place_; }
  // These hold their register until the next begin().
  int fetched(Vector id);
  int temporary();
  // The register for the node's result: that of `heir` if it dies, or else one that holds nothing still needed.
  int result(Vector heir = kAbsent);

 private:
  void assign(Vector id, int reg);
  Vector next_use(Vector id) const;

  const VectorCode& code_;
  Move fetch_;
  Move spill_;
  std::vector<std::vector<Vector>> uses_;
  std::vector<Vector> kept_numbers_;
  int first_free_ = 0;
  std::vector<int> register_of_;
  std::vector<int> slot_of_;
  int slots_ = 0;
  std::vector<Vector> held_;  // By register.
  std::uint32_t locked_ = 0;
  Vector place_ = 0;
};

}  // namespace cnum::cpu::jit
