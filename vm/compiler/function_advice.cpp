#include "vm/compiler/function_advice.h"

#include <algorithm>
#include <array>

#include "grammar/parse.h"
#include "vm/values/names.h"

namespace cnum::compiler {
namespace {

// What other languages have, and how it is written here.
constexpr std::array<std::array<std::string_view, 2>, 22> kSpellings{{
    {"acos", "atan2(sqrt(1 - a ^ 2), a)"},
    {"acosh", "log(a + sqrt(a ^ 2 - 1))"},
    {"arctan", "atan(a)"},
    {"arctan2", "atan2(y, x)"},
    {"asin", "atan2(a, sqrt(1 - a ^ 2))"},
    {"asinh", "log(a + hypot(a, 1))"},
    {"atanh", "log((1 + a) / (1 - a)) / 2"},
    {"clip", "clamp(a, low, high)"},
    {"cot", "1 / tan(a)"},
    {"heaviside", "a > 0"},
    {"laplacian", "laplace(e)"},
    {"ln", "log(a)"},
    {"log10", "log(a) / log(10)"},
    {"log2", "log(a) / log(2)"},
    {"mod", "a % b"},
    {"pow", "a ^ b"},
    {"rand", "random()"},
    {"randn", "normal()"},
    {"relu", "max(a, 0)"},
    {"sech", "1 / cosh(a)"},
    {"sqr", "a ^ 2, or sqrt(a) for the root"},
    {"var", "std(a) ^ 2"},
}};

}  // namespace

// One letter more, less or other often makes a short name that of an unrelated function, as with sinc and sin.
std::string function_advice(std::string_view typed, const std::vector<std::string_view>& known) {
  constexpr std::size_t kShortestWithSlips = 6;
  const std::string name = syntax::lower_case(typed);
  for (const auto& [foreign, own] : kSpellings) {
    if (name == foreign) return "; write " + std::string(own);
  }
  std::vector<std::string_view> near;
  std::ranges::copy_if(known, std::back_inserter(near), [&](std::string_view other) {
    const std::string lower = syntax::lower_case(other);
    if (name.size() > kLongestCompared || (name != lower && !is_one_slip_apart(name, lower))) return false;
    return std::max(name.size(), lower.size()) >= kShortestWithSlips || std::ranges::is_permutation(name, lower);
  });
  return suggestion(typed, near);
}

}  // namespace cnum::compiler
