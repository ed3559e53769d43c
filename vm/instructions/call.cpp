#include "vm/instructions/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"

namespace cnum {

const Value* Call::find(std::string_view name) const {
  for (const Binding& input : inputs_) {
    if (input.parameter->name == name) return &input.value;
  }
  return nullptr;
}

bool Call::comes_before(std::string_view first, std::string_view second) const {
  const auto name_of = [](const Binding& input) { return input.parameter->name; };
  return std::ranges::find(inputs_, first, name_of) < std::ranges::find(inputs_, second, name_of);
}

std::vector<Value> Call::all(std::string_view name) const {
  std::vector<Value> values;
  for (const Binding& input : inputs_) {
    if (input.parameter->name == name) values.push_back(input.value);
  }
  return values;
}

std::optional<double> Call::optional_number(std::string_view name) const {
  const Value* value = find(name);
  return value != nullptr ? number_in(*value) : instruction_.parameter(name).fallback;
}

std::pair<Index, Index> Call::pair(std::string_view name, Range range) const {
  const Value& value = (*this)[name];
  if (shape_of(value).value_or(Shape()).cells() != 2) {
    throw Error(fmt::format("{} must be two numbers, as in {}=[10 20], but is {}", name, name, describe(value)));
  }
  const std::vector<double> entries = tracer().matrix(value).entries;
  const std::string each = fmt::format("each number of {}", name);
  for (const double entry : entries) check_value({.name = each, .type = Type::whole, .range = range}, Number{entry});
  return {static_cast<Index>(entries[0]), static_cast<Index>(entries[1])};
}

Image Call::plane(std::string_view name) const {
  const Value& value = (*this)[name];
  if (tracer().shape(value).channels != 1) {
    throw Error(fmt::format("{} is {}, but must have one channel; CHANNEL and REDUCE give one", name, describe(value)));
  }
  return tracer().image(value);
}

std::string_view Call::word(std::string_view name) const {
  const Parameter& parameter = instruction_.parameter(name);
  const Value* value = find(name);
  if (value == nullptr) return parameter.type == Type::word ? parameter.words.front() : "";
  const std::optional<double> number = number_in(*value);
  if (number && parameter.type != Type::word) return "";
  return word_for(parameter, number ? to_string(Number{*number}) : text(name)).value();
}

bool Call::wants(std::string_view name) const {
  return std::ranges::any_of(outputs_, [&](const Binding& output) { return output.parameter->name == name; });
}

void Call::give(std::string_view name, Value value) {
  const auto output = std::ranges::find_if(outputs_, [&](const Binding& candidate) {
    return candidate.parameter->name == name && std::holds_alternative<std::monostate>(candidate.value);
  });
  if (output != outputs_.end()) output->value = std::move(value);
}

}  // namespace cnum
