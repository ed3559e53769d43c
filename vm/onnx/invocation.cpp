#include "vm/onnx/invocation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"

namespace cnum::onnx {

const Tensor& Invocation::input(std::size_t position) const {
  if (!has(position)) throw Error(fmt::format("its input number {} is missing", position + 1));
  return *inputs[position];
}

const Tensor& Invocation::known_input(std::size_t position, std::string_view name) const {
  if (!input(position).known) throw Error(fmt::format("{} must be constant, but is computed in the run", name));
  return input(position);
}

const Tensor* Invocation::setting(std::string_view name, std::size_t position) const {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return has(position) ? &known_input(position, name) : nullptr;
  if (has(position)) throw Error(fmt::format("{} is both an attribute and an input", name));
  const auto* tensor = std::get_if<Tensor>(&found->second);
  if (tensor == nullptr) throw Error(fmt::format("{} is text, but must be numeric", name));
  return tensor;
}

std::optional<Dims> Invocation::optional_wholes(std::string_view name, std::size_t position) const {
  const Tensor* tensor = setting(name, position);
  if (tensor == nullptr) return std::nullopt;
  Dims list;
  for (const double value : *tensor->known) {
    if (value != std::trunc(value)) throw Error(fmt::format("{} holds {}, which is no whole number", name, value));
    list.push_back(static_cast<Index>(std::clamp(value, -0x1p53, 0x1p53)));
  }
  return list;
}

Dims Invocation::wholes(std::string_view name, std::size_t position) const {
  std::optional<Dims> list = optional_wholes(name, position);
  if (!list) throw Error(fmt::format("{} is missing", name));
  return std::move(*list);
}

Index Invocation::whole(std::string_view name, std::optional<Index> fallback) const {
  if (fallback && setting(name) == nullptr) return *fallback;
  const Dims list = wholes(name);
  if (list.size() != 1) throw Error(fmt::format("{} is {}, but must be one number", name, list_text(list)));
  return list.front();
}

double Invocation::real(std::string_view name, double fallback, std::size_t position) const {
  const Tensor* tensor = setting(name, position);
  if (tensor == nullptr) return fallback;
  if (tensor->known->size() != 1) {
    throw Error(fmt::format("{} has {} values, but must be one number", name, tensor->known->size()));
  }
  return tensor->known->front();
}

std::string_view Invocation::word(std::string_view name, std::string_view fallback) const {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return fallback;
  const auto* text = std::get_if<std::string>(&found->second);
  if (text == nullptr) throw Error(fmt::format("{} is numeric, but must be text", name));
  return *text;
}

Dims Invocation::sizes(std::string_view name, Index count, Index least) const {
  Dims list = optional_wholes(name).value_or(Dims(count, least));
  if (std::ssize(list) != count || std::ranges::any_of(list, [&](Index n) { return n < least || n > kMaxSide; })) {
    throw Error(fmt::format("{} is {}, but must be {} number{} from {} to 2^30", name, list_text(list), count,
                            count == 1 ? "" : "s", least));
  }
  return list;
}

}  // namespace cnum::onnx
