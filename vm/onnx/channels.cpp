#include "vm/onnx/channels.h"

#include <algorithm>

namespace cnum::onnx {
namespace {

bool needs_channels_first(const Node& node) {
  return node.type.starts_with("Conv") || node.type.ends_with("Pool") || node.type == "DepthToSpace" ||
         node.type == "SpaceToDepth";
}

// Where a Transpose takes that axis.
Index axis_after(const Node& transpose, Index axis) {
  const auto found = transpose.attributes.find("perm");
  const Tensor* order = found != transpose.attributes.end() ? std::get_if<Tensor>(&found->second) : nullptr;
  if (order == nullptr) return 3 - axis;
  return std::ranges::find(*order->known, static_cast<double>(axis)) - order->known->begin();
}

// By tensor, the axis that the input's `axis` has become. A Reshape ends the trail, as it may mix axes. With
// `restarts`, each layer begins one at its channels.
std::map<std::string, Index> trail_of(const Model& model, Index axis, bool restarts) {
  std::map<std::string, Index> trail{{model.inputs.front().name, axis}};
  for (const Node& node : model.nodes) {
    const auto source =
        std::ranges::find_if(node.inputs, [&](const std::string& name) { return trail.contains(name); });
    std::optional<Index> place;
    if (needs_channels_first(node)) {
      if (restarts) place = 1;
    } else if (source != node.inputs.end() && node.type != "Reshape" && node.type != "Shape") {
      place = node.type == "Transpose" ? axis_after(node, trail.at(*source)) : trail.at(*source);
    }
    for (const std::string& name : node.outputs) {
      if (place && !name.empty()) trail[name] = *place;
    }
  }
  return trail;
}

// Whether some layer takes that axis of the input for its channels.
bool feeds_channels(const Model& model, Index axis) {
  const std::map<std::string, Index> trail = trail_of(model, axis, false);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    const auto found = needs_channels_first(node) && !node.inputs.empty() ? trail.find(node.inputs[0]) : trail.end();
    return found != trail.end() && found->second == 1;
  });
}

}  // namespace

bool takes_channels_last(const Model& model, const Shape& image) {
  constexpr Index kMostColours = 4;
  const Dims declared = model.inputs.front().dims.value_or(Dims(4, -1));
  if (declared.size() != 4 || feeds_channels(model, 1)) return false;
  if (feeds_channels(model, 3)) return true;
  const auto fits = [&](const Dims& sides) {
    return std::ranges::equal(std::span(declared).subspan(1), sides,
                              [](Index wanted, Index side) { return wanted < 0 || wanted == side; });
  };
  const bool fits_last = fits({image.height, image.width, image.channels});
  if (fits_last != fits({image.channels, image.height, image.width})) return fits_last;
  const auto counts_colours = [&](Index side) { return side > 0 && side <= kMostColours; };
  return counts_colours(declared[3]) && !counts_colours(declared[1]) && declared[1] != image.channels;
}

bool gives_channels_last(const Model& model) {
  const std::map<std::string, Index> trail = trail_of(model, 3, true);
  const auto found = trail.find(model.outputs.front());
  return found == trail.end() || found->second > 1;
}

}  // namespace cnum::onnx
