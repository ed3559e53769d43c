#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cnum {

// Longer names are taken for no slip of another.
inline constexpr std::size_t kLongestCompared = 64;

// How keywords and built-in names are compared. Only ASCII letters have a case here.
bool same_in_any_case(std::string_view a, std::string_view b);

// Whether one letter is inserted, dropped or changed, or two are swapped. Digits alone make no slip: out1 and out2.
bool is_one_slip_apart(std::string_view a, std::string_view b);

// "; did you mean 'NAME'?" for the candidate that `typed` is a slip away from, or nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string_view>& candidates);

}  // namespace cnum
