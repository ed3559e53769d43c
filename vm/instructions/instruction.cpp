#include "vm/instructions/instruction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "backends/base/error.h"
#include "vm/values/names.h"

namespace cnum {
namespace {

std::string range_text(const Range& range) {
  const std::string least = to_string(Number{range.least});
  if (range.least == kPositive.least) return " above 0";
  if (range.least == Range().least) return "";
  if (range.most >= kCount.most) return " of at least " + least;
  return fmt::format(" from {} to {}", least, to_string(Number{range.most}));
}

bool fits(const Parameter& parameter, const Value& value) {
  const auto* text = std::get_if<Text>(&value);
  if (text != nullptr && word_for(parameter, text->text)) return true;
  const std::optional<double> number = number_in(value);
  switch (parameter.type) {
    case Type::image:
      return number || is_image(value);
    case Type::changed:
      return is_image(value);
    case Type::table:
      return text != nullptr ? !text->text.empty() : is_image(value) || is_unwritten(value);
    case Type::weights: {
      const std::optional<Shape> shape = shape_of(value);
      const auto is_side = [](Index side) { return side % 2 == 1 && side <= 2 * minivm::kMaxMargin + 1; };
      return number || (shape && is_side(shape->height) && is_side(shape->width) && shape->channels == 1);
    }
    case Type::whole:
      if (number && *number != std::floor(*number)) return false;
      [[fallthrough]];
    case Type::number:
      return number && *number >= parameter.range.least && *number <= parameter.range.most;
    case Type::word:
      return number && word_for(parameter, to_string(Number{*number}));
    case Type::text:
      return text != nullptr;
    case Type::file:
    case Type::label:
      return text != nullptr && !text->text.empty();
    default:
      return true;
  }
}

}  // namespace

const Parameter& Instruction::parameter(std::string_view parameter_name) const {
  for (const auto* list : {&operands, &options}) {
    const auto found = std::ranges::find(*list, parameter_name, &Parameter::name);
    if (found != list->end()) return *found;
  }
  throw std::logic_error(fmt::format("{} declares no parameter {}", name, parameter_name));
}

std::optional<std::string_view> word_for(const Parameter& parameter, std::string_view text) {
  for (const std::string_view word : parameter.words) {
    if (same_in_any_case(word, text)) return word;
  }
  return std::nullopt;
}

std::string expectation(const Parameter& parameter) {
  std::vector<std::string> choices;
  switch (parameter.type) {
    case Type::anything:
      return "a value";
    case Type::image:
      if (!parameter.words.empty())
        return fmt::format("a number, a matrix, or one of {}", fmt::join(parameter.words, ", "));
      return "an image or a number";
    case Type::weights:
      return fmt::format("a matrix with odd sides up to {}", 2 * minivm::kMaxMargin + 1);
    case Type::text:
      return "a string";
    case Type::file:
    case Type::label:
      return "a file's name";
    case Type::destination:
      return "a register to write";
    case Type::table:
      return "a file's name, or a register that is new or holds a table";
    case Type::changed:
      return "a register with an image";
    case Type::number:
    case Type::whole:
      choices.push_back((parameter.type == Type::whole ? "a whole number" : "a number") + range_text(parameter.range));
      break;
    case Type::word:
      break;
  }
  choices.insert(choices.end(), parameter.words.begin(), parameter.words.end());
  if (choices.size() == 1) return choices.front();
  return fmt::format("{} or {}", fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back());
}

void check_value(const Parameter& parameter, const Value& value) {
  if (fits(parameter, value)) return;
  const auto* text = std::get_if<Text>(&value);
  throw Error(fmt::format("{} must be {}, but is {}{}", parameter.name, expectation(parameter), describe(value),
                          text != nullptr ? suggestion(text->text, parameter.words) : ""));
}

std::string placeholder(const Parameter& operand) {
  std::string upper(operand.name);
  std::ranges::transform(upper, upper.begin(), [](char letter) { return std::toupper(letter); });
  return upper;
}

std::string usage(const Instruction& instruction, std::string_view name) {
  std::string text(name);
  for (const Parameter& operand : instruction.operands) {
    const std::string upper = placeholder(operand);
    if (operand.presence == Presence::required) text += " " + upper;
    if (operand.presence == Presence::optional) text += " [" + upper + "]";
    if (operand.presence == Presence::repeated) text += " " + upper + "...";
  }
  return text;
}

}  // namespace cnum
