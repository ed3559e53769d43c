#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace cnum::minivm {

// Gives each distinct number, told by its bits, one place in a list. A wide stencil brings thousands in each round of a
// loop, so this is a flat hash table.
class NumberIndex {
 public:
  // Appends the number if no earlier call has. Every call is given the same list.
  std::int32_t place_of(double number, std::vector<double>& list) {
    if (4 * used_ >= slots_.size()) grow(list);
    std::int32_t& slot = slot_for(number, list);
    if (slot == kFree) {
      slot = static_cast<std::int32_t>(list.size());
      list.push_back(number);
      ++used_;
    }
    return slot;
  }

 private:
  static constexpr std::int32_t kFree = -1;

  std::int32_t& slot_for(double number, const std::vector<double>& list) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const auto bits = std::bit_cast<std::uint64_t>(number);
    const std::size_t last = slots_.size() - 1;
    std::size_t slot = (bits * kGoldenRatio) >> std::countl_zero(last);
    while (slots_[slot] != kFree && std::bit_cast<std::uint64_t>(list[slots_[slot]]) != bits) slot = (slot + 1) & last;
    return slots_[slot];
  }

  void grow(const std::vector<double>& list) {
    std::vector<std::int32_t> old(slots_.empty() ? 64 : 4 * slots_.size(), kFree);
    slots_.swap(old);
    for (const std::int32_t place : old) {
      if (place != kFree) slot_for(list[place], list) = place;
    }
  }

  std::vector<std::int32_t> slots_;
  std::size_t used_ = 0;
};

}  // namespace cnum::minivm
