#include "vm/instructions/life_rule.h"

#include <fmt/format.h>

#include "backends/base/error.h"

namespace cnum {
namespace {

// The counts that give birth, and those that let a cell survive; nothing if it is no such rule.
std::optional<std::array<std::string_view, 2>> counts_in(std::string_view rule) {
  const std::size_t slash = rule.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  std::array parts{rule.substr(0, slash), rule.substr(slash + 1)};
  if (parts[0].find_first_of("Bb") != 0) std::swap(parts[0], parts[1]);
  if (parts[0].find_first_of("Bb") == 0 && parts[1].find_first_of("Ss") == 0) {
    for (std::string_view& part : parts) part.remove_prefix(1);
  }
  const auto has_counts = [](std::string_view part) {
    return part.find_first_not_of("012345678") == std::string_view::npos;
  };
  return std::ranges::all_of(parts, has_counts) ? std::optional(parts) : std::nullopt;
}

}  // namespace

Value life_rule(Tracer& tracer, std::span<const Value> operands) {
  using minivm::Opcode;
  const auto* rule = std::get_if<Text>(operands.data());
  const auto counts = rule != nullptr ? counts_in(rule->text) : std::nullopt;
  if (!counts) {
    throw Error(fmt::format("a rule has counts from 0 to 8 for birth and survival, as in \"B36/S23\", but this is {}",
                            describe(operands[0])));
  }
  const auto is_among = [&](std::string_view digits) {
    std::optional<Value> any;
    for (char digit = '0'; digit <= '8'; ++digit) {
      if (digits.find(digit) == std::string_view::npos) continue;
      const Value is_it = tracer.apply(Opcode::equal, {operands[2], Number{static_cast<double>(digit - '0')}});
      any = any ? tracer.apply(Opcode::logical_or, {*any, is_it}) : is_it;
    }
    return any.value_or(Number{0, true});
  };
  return tracer.apply(Opcode::select, {operands[1], is_among((*counts)[1]), is_among((*counts)[0])});
}

}  // namespace cnum
