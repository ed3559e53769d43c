#include "vm/onnx/lowering.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"
#include "backends/base/interrupts.h"
#include "vm/onnx/channels.h"
#include "vm/onnx/fusion.h"
#include "vm/onnx/operators/operators.h"
#include "vm/onnx/ties.h"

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

std::string place_of(const Node& node, std::size_t output) {
  return fmt::format("the {} that gives \"{}\"", node.type, printable(node.outputs[output]));
}

struct NodeFault : Error {
  NodeFault(const Node& node, std::size_t output, std::string_view cause)
      : Error(fmt::format("at {}, {}", place_of(node, output), cause)), place(place_of(node, output)) {}

  std::string place;
};

Invocation invocation_of(const Node& node, const Model& model, const Tensors& tensors, Recipe& recipe) {
  Invocation call{node, model.opset, {}, 0, recipe};
  for (const std::string& name : node.inputs) call.inputs.push_back(name.empty() ? nullptr : &tensors.at(name));
  return call;
}

Tensors trace(const Model& model, std::span<const Dims> inputs, Recipe& recipe, bool channels_last = false) {
  Tensors tensors = model.constants;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Dims& dims = inputs[i];
    const Tensor fed =
        recipe.add({channels_last ? Dims{dims[0], dims[3], dims[1], dims[2]} : dims, {}, Feed{static_cast<int>(i)}});
    tensors[model.inputs[i].name] = channels_last ? recipe.transposed(fed, {0, 2, 3, 1}) : fed;
  }
  for (const Node& node : model.nodes) {
    check_interrupt();
    Invocation call = invocation_of(node, model, tensors, recipe);
    for (; call.output < node.outputs.size(); ++call.output) {
      if (node.outputs[call.output].empty()) continue;
      try {
        tensors[node.outputs[call.output]] = find_operator(node.type)->lower(call);
      } catch (const Error& error) {
        throw NodeFault(node, call.output, error.what());
      }
    }
  }
  return tensors;
}

// With the given sides where the model leaves them free.
std::vector<Dims> declared_dims(const Model& model, std::span<const Dims> inputs, bool channels_last) {
  std::vector<Dims> all(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::optional<Dims>& declared = model.inputs[i].dims;
    if (!declared) continue;
    if (declared->size() != all[i].size()) throw Error("the numbers of axes differ");
    for (std::size_t axis = 0; axis < all[i].size(); ++axis) {
      if ((*declared)[axis] >= 0) all[i][axis] = (*declared)[axis];
    }
    if (all[i].size() != 4) continue;
    const std::size_t channels = channels_last || takes_channels_last(model, layout_of(inputs[i])) ? 3 : 1;
    if (all[i][channels] != inputs[i][channels]) throw Error("the numbers of channels differ");
  }
  return all;
}

// Throws Error with the first node that does not follow the change to those sides.
void check_follows(const Model& model, const Tensors& declared, std::span<const Dims> larger_inputs) {
  Recipe unused(allowance_for(model));
  const Tensors larger = trace(model, larger_inputs, unused);
  for (const Node& node : model.nodes) {
    for (std::size_t output = 0; output < node.outputs.size(); ++output) {
      const std::string& name = node.outputs[output];
      if (!name.empty() && is_tied(invocation_of(node, model, declared, unused), declared.at(name),
                                   invocation_of(node, model, larger, unused), larger.at(name))) {
        throw NodeFault(node, output, "the size is fixed");
      }
    }
  }
}

// Each side that differs is tried alone, so that 14 x 56 cannot pass for 28 x 28. It is at least doubled, so that the
// change outlasts strides, and grows by a multiple of the difference, so that it suits them as the given side does.
void check_ties(const Model& model, std::span<const Dims> inputs, const std::vector<Dims>& declared_inputs) {
  Tensors declared;
  try {
    Recipe unused(allowance_for(model));
    declared = trace(model, declared_inputs, unused);
  } catch (const Error&) {
    return;  // The declared size is a placeholder.
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t axis = 0; axis < inputs[i].size(); ++axis) {
      std::vector<Dims> larger = declared_inputs;
      Index& side = larger[i][axis];
      const Index difference = std::abs(inputs[i][axis] - side);
      if (difference == 0) continue;
      side += divide_up(side, difference) * difference;
      try {
        check_follows(model, declared, larger);
      } catch (const NodeFault& fault) {
        throw Error(fmt::format("{} is made for that size; size=any runs the model all the same", fault.place));
      }
    }
  }
}

// An image has its channels first.
Tensor as_channels_first(Recipe& recipe, const Tensor& result) {
  if (result.rank() == 4) return recipe.transposed(result, {0, 3, 1, 2});
  // 1 x H x W has lost its channels, as to an ArgMax.
  return result.rank() == 3 && result.dims[0] > 1 ? recipe.transposed(result, {2, 0, 1}) : result;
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

Lowered lower(const Model& model, std::span<const Dims> inputs, Feeding feeding) {
  try {
    const std::vector<Dims> declared = declared_dims(model, inputs, feeding.channels_last);
    Recipe recipe(allowance_for(model));
    Tensor result = trace(model, inputs, recipe, feeding.channels_last).at(model.outputs.front());
    if (!feeding.any_size && !std::ranges::equal(declared, inputs)) check_ties(model, inputs, declared);
    if (feeding.channels_last && gives_channels_last(model)) result = as_channels_first(recipe, result);
    Lowered lowered{recipe.take_tasks(), result};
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
