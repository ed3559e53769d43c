// A count, a position, an index or an integer from outside is held exactly or refused, never rounded.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "backends/base/array.h"

namespace cnum {

// Cells hold every whole number up to this one.
constexpr Index exact_limit(Precision precision) {
  return Index{1} << (precision == Precision::f32 ? std::numeric_limits<float>::digits
                                                  : std::numeric_limits<double>::digits);
}

// Whether an item needs no check_exact() on its way into a cell. Real numbers are simply rounded.
template <class Cell, class Item>
constexpr bool is_safe_in(Item item) {
  constexpr int kDigits = std::numeric_limits<Cell>::digits;
  if constexpr (std::is_integral_v<Item> && std::numeric_limits<Item>::digits > kDigits) {
    constexpr Item kLimit = Item{1} << kDigits;
    return item <= kLimit && (std::is_unsigned_v<Item> || item >= -kLimit);
  }
  return true;
}

// For a number that the run's precision cannot hold, as in "cannot be held exactly in f32; use --precision f64".
std::string why_inexact(bool fits_f64);

// Throws Error, which starts with `subject` and the number, unless a cell holds it. A long double holds any integer of
// 64 bits.
void check_exact(Precision precision, long double whole, std::string_view subject);

// For whole numbers that were computed in cells: from exact_limit() on they may have been rounded already.
void check_unrounded(Precision precision, double largest, std::string_view subject);

// Throws Error unless cells can number so many rows or columns. `lines` is one of those two words.
void check_places(Precision precision, Index count, std::string_view lines);

}  // namespace cnum
