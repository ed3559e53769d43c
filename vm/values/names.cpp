#include "vm/values/names.h"

#include <algorithm>
#include <numeric>

namespace cnum {
namespace {

char in_lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Insertions, deletions, replacements and swaps of neighbours; case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  const auto same = [&](std::size_t i, std::size_t j) { return in_lower_case(a[i - 1]) == in_lower_case(b[j - 1]); };
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

std::string without_digits(std::string_view name) {
  std::string letters(name);
  std::erase_if(letters, [](char letter) { return letter >= '0' && letter <= '9'; });
  return letters;
}

}  // namespace

bool is_one_slip_apart(std::string_view a, std::string_view b) {
  if (without_digits(a) == without_digits(b)) return false;
  const auto alike = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(alike);
  b.remove_prefix(alike);
  if (a.size() != b.size()) return a.size() < b.size() ? a == b.substr(1) : a.substr(1) == b;
  return a.substr(1) == b.substr(1) || (a[0] == b[1] && a[1] == b[0] && a.substr(2) == b.substr(2));
}

bool same_in_any_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, in_lower_case, in_lower_case);
}

std::string suggestion(std::string_view typed, const std::vector<std::string_view>& candidates) {
  if (typed.size() > kLongestCompared) return {};
  std::string_view nearest;
  std::size_t least = (typed.size() + 1) / 3 + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate == typed || candidate.size() > kLongestCompared) continue;
    const std::size_t distance = edit_distance(typed, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? std::string() : "; did you mean '" + std::string(nearest) + "'?";
}

}  // namespace cnum
