#include "vm/onnx/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "backends/base/error.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

using Names = std::set<std::string>;

// ONNX keeps nodes in an order in which they can run, so this also finds cycles.
Names defined_names(const Model& model) {
  Names defined;
  for (const auto& [name, tensor] : model.constants) defined.insert(name);
  for (const auto& [name, kind] : model.unsupported) defined.insert(name);
  for (const Input& input : model.inputs) defined.insert(input.name);
  for (const Node& node : model.nodes) {
    for (const std::string& name : node.inputs) {
      if (name.empty() || defined.contains(name)) continue;
      throw Error(fmt::format("the model is damaged: a {} reads \"{}\", which nothing before it gives",
                              printable(node.type), printable(name)));
    }
    for (const std::string& name : node.outputs) {
      if (name.empty() || defined.insert(name).second) continue;
      throw Error(fmt::format("the model is damaged: \"{}\" is given twice", printable(name)));
    }
  }
  defined.erase("");
  return defined;
}

void keep_needed(Model& model) {
  Names needed{model.outputs.front()};
  for (auto node = model.nodes.rbegin(); node != model.nodes.rend(); ++node) {
    bool is_read = false;
    for (std::string& name : node->outputs) {
      if (!needed.contains(name)) name.clear();
      is_read = is_read || !name.empty();
    }
    if (is_read) {
      needed.insert(node->inputs.begin(), node->inputs.end());
    } else {
      node->outputs.clear();
    }
  }
  std::erase_if(model.nodes, [](const Node& node) { return node.outputs.empty(); });
  std::erase_if(model.inputs, [&](const Input& input) { return !needed.contains(input.name); });
  std::erase_if(model.constants, [&](const auto& entry) { return !needed.contains(entry.first); });
  std::erase_if(model.unsupported, [&](const auto& entry) { return !needed.contains(entry.first); });
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::string value_text(const Attribute& attribute) {
  if (const auto* word = std::get_if<std::string>(&attribute)) return printable(*word);
  const std::vector<double>& values = *std::get<Tensor>(attribute).known;
  return values.size() == 1 ? fmt::format("{}", values.front()) : "[...]";
}

// Empty if the operator has it.
std::string lack_in(const Operator& declared, const std::string& name, const Attribute& attribute) {
  for (const std::string_view entry : split_at(declared.attributes, ' ')) {
    if (entry.substr(0, entry.find('=')) != name) continue;
    if (const auto* unsupported = std::get_if<Unsupported>(&attribute)) return unsupported->kind;
    if (entry == name) return "";
    const std::string value = value_text(attribute);
    if (std::ranges::count(split_at(entry.substr(name.size() + 1), '|'), value) > 0) return "";
    return fmt::format("{} with {}={} (only {})", declared.type, name, value, entry.substr(name.size() + 1));
  }
  return fmt::format("{} with the attribute {}", declared.type, printable(name));
}

// 0 if the node has no window, or does not tell yet.
Index window_axes(const Model& model, const Node& node) {
  if (const auto stated = node.attributes.find("kernel_shape"); stated != node.attributes.end()) {
    const auto* list = std::get_if<Tensor>(&stated->second);
    return list != nullptr ? std::ssize(*list->known) : 0;
  }
  if (!node.type.starts_with("Conv") || node.inputs.size() < 2) return 0;
  const auto weights = model.constants.find(node.inputs[1]);
  return weights != model.constants.end() ? weights->second.rank() - 2 : 0;
}

void add_lacks(const Model& model, const Node& node, Names& lacks) {
  const Operator* declared = find_operator(node.type);
  if (declared == nullptr) {
    lacks.insert("the operator " + printable(node.type));
    return;
  }
  for (const auto& [name, attribute] : node.attributes) lacks.insert(lack_in(*declared, name, attribute));
  if (const Index axes = window_axes(model, node); axes > 2) {
    lacks.insert(fmt::format("{} in {} dimensions", node.type, axes));
  }
  if (node.inputs.size() > declared->most_inputs) {
    lacks.insert(fmt::format("{} with {} inputs", node.type, node.inputs.size()));
  }
  for (std::size_t i = declared->most_outputs; i < node.outputs.size(); ++i) {
    if (!node.outputs[i].empty()) lacks.insert(fmt::format("output {} of {}", i + 1, node.type));
  }
}

void check_support(const Model& model) {
  Names lacks;
  if (model.opset < 1 || model.opset > kNewestOpset) {
    lacks.insert(fmt::format("opset {} (only up to {})", model.opset, kNewestOpset));
  }
  for (const auto& [name, unsupported] : model.unsupported) lacks.insert(unsupported.kind);
  for (const Node& node : model.nodes) add_lacks(model, node, lacks);
  lacks.erase("");
  if (lacks.empty()) return;
  std::string list;
  for (const std::string& lack : lacks) list += (list.empty() ? "" : "; ") + lack;
  throw Error("the model needs what cnum does not have: " + list);
}

}  // namespace

std::string name_list(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += fmt::format("{}\"{}\"", i == 0 ? "" : i + 1 == names.size() ? " and " : ", ", printable(names[i]));
  }
  return text;
}

Model part_for(Model model, std::string output) {
  if (model.outputs.empty()) throw Error("the model has no output");
  if (output.empty() && model.outputs.size() > 1) {
    throw Error(fmt::format("the model has the outputs {}: choose one with output=", name_list(model.outputs)));
  }
  if (output.empty()) output = model.outputs.front();
  if (!defined_names(model).contains(output)) {
    throw Error(fmt::format("nothing in the model gives \"{}\"; it declares the output{} {}", printable(output),
                            model.outputs.size() == 1 ? "" : "s", name_list(model.outputs)));
  }
  model.outputs = {std::move(output)};
  keep_needed(model);
  check_support(model);
  return model;
}

}  // namespace cnum::onnx
