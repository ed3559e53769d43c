#include "vm/onnx/lowering.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"
#include "vm/onnx/fusion.h"
#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {
namespace {

using Tensors = std::map<std::string, Tensor>;

// Room to rework each weight a few times, and for tables besides.
Index allowance_for(const Model& model) {
  constexpr Index kTables = Index{1} << 26;
  Index weights = 0;
  for (const auto& [name, tensor] : model.constants) weights += cells_of(tensor.dims);
  for (const Node& node : model.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute)) weights += cells_of(tensor->dims);
    }
  }
  return kTables + 16 * weights;
}

std::string fault_in(const Node& node, std::size_t output, std::string_view cause) {
  return fmt::format("at the {} that gives \"{}\", {}", node.type, printable(node.outputs[output]), cause);
}

Tensors trace(const Model& model, std::span<const Dims> inputs, Recipe& recipe) {
  Tensors tensors = model.constants;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    tensors[model.inputs[i].name] = recipe.add({inputs[i], {}, Feed{static_cast<int>(i)}});
  }
  for (const Node& node : model.nodes) {
    Invocation call{node, model.opset, {}, 0, recipe};
    for (const std::string& name : node.inputs) call.inputs.push_back(name.empty() ? nullptr : &tensors.at(name));
    for (; call.output < node.outputs.size(); ++call.output) {
      if (node.outputs[call.output].empty()) continue;
      try {
        tensors[node.outputs[call.output]] = find_operator(node.type)->lower(call);
      } catch (const Error& error) {
        throw Error(fault_in(node, call.output, error.what()));
      }
    }
  }
  return tensors;
}

// With the given sides where the model leaves them free.
std::vector<Dims> declared_dims(const Model& model, std::span<const Dims> inputs) {
  std::vector<Dims> all(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::optional<Dims>& declared = model.inputs[i].dims;
    if (!declared) continue;
    if (declared->size() != all[i].size()) throw Error("the numbers of axes differ");
    for (std::size_t axis = 0; axis < all[i].size(); ++axis) {
      if ((*declared)[axis] >= 0) all[i][axis] = (*declared)[axis];
    }
    if (all[i].size() == 4 && all[i][1] != inputs[i][1]) throw Error("the numbers of channels differ");
  }
  return all;
}

bool rearranges_axes(const Node& node) { return node.type == "Reshape" || node.type == "Flatten"; }

// A Reshape that gives the same sides from another size of image, such as [-1 256] or the flattening of 14 x 56 in
// place of 28 x 28, would run and give nonsense.
void check_reshapes(const Model& model, const Tensors& given, std::span<const Dims> declared_inputs) {
  if (std::ranges::none_of(model.nodes, rearranges_axes)) return;
  Tensors declared;
  try {
    Recipe unused(allowance_for(model));
    declared = trace(model, declared_inputs, unused);
  } catch (const Error&) {
    return;  // The declared size is a placeholder.
  }
  const auto agree = [&](const std::string& name) {
    const Dims& a = given.at(name).dims;
    const Dims& b = declared.at(name).dims;
    return a.size() == b.size() && (a.empty() || std::equal(a.begin() + 1, a.end(), b.begin() + 1));
  };
  for (const Node& node : model.nodes) {
    if (!rearranges_axes(node) || agree(node.inputs[0]) || !agree(node.outputs[0])) continue;
    if (given.at(node.outputs[0]).rank() < 2) continue;
    throw Error(fault_in(node, 0,
                         fmt::format("the model is made for {} and meets {}", to_text(declared.at(node.inputs[0]).dims),
                                     to_text(given.at(node.inputs[0]).dims))));
  }
}

// Empty if the inputs are as declared.
std::string mismatch(const Model& model, std::span<const Dims> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Dims>& declared = model.inputs[i].dims;
    const auto fits = [](Index wanted, Index side) { return wanted < 0 || wanted == side; };
    if (!declared || std::ranges::equal(*declared, inputs[i], fits)) continue;
    return fmt::format("the input is {}, where the model declares {}: ", to_text(inputs[i]), to_text(*declared));
  }
  return "";
}

}  // namespace

Lowered lower(const Model& model, std::span<const Dims> inputs) {
  try {
    const std::vector<Dims> declared = declared_dims(model, inputs);
    Recipe recipe(allowance_for(model));
    const Tensors tensors = trace(model, inputs, recipe);
    if (!std::ranges::equal(declared, inputs)) check_reshapes(model, tensors, declared);
    Lowered lowered{recipe.take_tasks(), tensors.at(model.outputs.front())};
    if (cells_of(lowered.result.dims) == 0) {
      throw Error(fmt::format("the output, of {}, has no cells", to_text(lowered.result.dims)));
    }
    fuse_layers(lowered);
    return lowered;
  } catch (const Error& error) {
    throw Error(mismatch(model, inputs) + error.what());
  }
}

}  // namespace cnum::onnx
