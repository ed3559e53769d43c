// ConvTranspose. Tap k takes input cell i to output cell i * stride + k * dilation, so the outputs of one remainder
// modulo the stride meet only some taps. Each such phase is a plain convolution with those taps, and the results are
// interleaved. No zeros are inserted, and so none is multiplied.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backends/base/error.h"
#include "vm/onnx/operators/windows.h"

namespace cnum::onnx {
namespace {

// Along one axis.
struct Phase {
  Window window;
  Dims taps;           // Of the whole kernel, for each of the window's.
  Index skipped = 0;   // Results before the first that is wanted.
  Index count = 0;     // Wanted results.
  Index position = 0;  // Of the first in the output.
};

// `spread.before` cells are cropped from the output's start.
std::vector<Phase> phases_of(const Window& spread, Index side, Index output_side) {
  const Index common = std::gcd(spread.stride, spread.dilation);
  const Index period = spread.stride / common;
  std::vector<Phase> phases;
  for (Index first_tap = 0; first_tap < std::min(period, spread.size); ++first_tap) {
    Phase phase;
    for (Index tap = first_tap; tap < spread.size; tap += period) phase.taps.push_back(tap);
    std::ranges::reverse(phase.taps);
    phase.window = {.size = std::ssize(phase.taps), .dilation = spread.dilation / common};
    // With full padding, result j of side + reach would land at origin + j * stride.
    const Index reach = phase.window.span() - 1;
    const Index origin = first_tap * spread.dilation - spread.before;
    if (origin >= output_side) break;
    const Index first = origin >= 0 ? 0 : (spread.stride - 1 - origin) / spread.stride;
    const Index last = std::min(side + reach - 1, (output_side - 1 - origin) / spread.stride);
    if (last < first) continue;
    phase.window.before = std::max<Index>(reach - first, 0);
    phase.window.after = std::max<Index>(last - (side - 1), 0);
    phase.skipped = std::max<Index>(first - reach, 0);
    phase.count = last - first + 1;
    phase.position = origin + first * spread.stride;
    phases.push_back(std::move(phase));
  }
  return phases;
}

// Also sets the cropping, where the node leaves that open.
Index output_side(const Invocation& call, Index axis, Index side, Window& spread) {
  const Index full = (side - 1) * spread.stride + spread.span() + axis_sizes(call, "output_padding", 0)[axis];
  const std::string_view rule = call.word("auto_pad", "NOTSET");
  const bool is_stated = call.setting("output_shape") != nullptr;
  if (!is_stated && !rule.starts_with("SAME")) return full - spread.before - spread.after;
  const Index wanted = is_stated ? axis_sizes(call, "output_shape", 1)[axis] : side * spread.stride;
  const Index total = std::max<Index>(full - wanted, 0);
  spread.before = rule == "SAME_UPPER" ? total / 2 : total - total / 2;
  return wanted;
}

// The node's kernels are in the order input, output of its group, row, column.
std::vector<double> phase_weights(const Convolution& layer, const Tensor& kernels, const Phase& down,
                                  const Phase& across) {
  const Dims& dims = kernels.dims;
  std::vector<double> weights;
  for (Index output = 0; output < layer.outputs; ++output) {
    for (Index member = 0; member < layer.inputs_per_group(); ++member) {
      const Index kernel = (layer.first_input_of(output) + member) * dims[1] + output % dims[1];
      for (const Index row : down.taps) {
        for (const Index col : across.taps)
          weights.push_back((*kernels.known)[(kernel * dims[2] + row) * dims[3] + col]);
      }
    }
  }
  return weights;
}

}  // namespace

Tensor transposed_convolution(const Invocation& call) {
  const Tensor kernels = kernels_of(call);
  const Tensor image = as_image(call.input());
  Convolution layer{.inputs = kernels.dims[0], .groups = call.sizes("group", 1, 1).front()};
  if (layer.inputs % layer.groups != 0) {
    throw Error(fmt::format("{} inputs do not make {} groups", layer.inputs, layer.groups));
  }
  if (image.dims[1] != layer.inputs) {
    throw Error(fmt::format("its input is {}, but its weights, of {}, are for {} channels", to_text(call.input().dims),
                            to_text(call.input(1).dims), layer.inputs));
  }
  layer.outputs = kernels.dims[1] * layer.groups;
  layer.bias = bias_of(call, layer.outputs);
  auto [rows, cols] = stated_windows(call, {kernels.dims[2], kernels.dims[3]});
  const Dims dims{image.dims[0], layer.outputs, output_side(call, 0, image.dims[2], rows),
                  output_side(call, 1, image.dims[3], cols)};
  Index unreached = cells_of(dims);
  const Dims strides = strides_of(dims);

  std::vector<Recipe::Piece> pieces;
  for (const Phase& down : phases_of(rows, image.dims[2], dims[2])) {
    for (const Phase& across : phases_of(cols, image.dims[3], dims[3])) {
      layer.rows = down.window;
      layer.cols = across.window;
      layer.weights = phase_weights(layer, kernels, down, across);
      const Tensor part = convolve(call.recipe, image, layer);
      pieces.push_back(
          {part,
           {dims[0], dims[1], down.count, across.count},
           {down.skipped * part.dims[3] + across.skipped, strides_of(part.dims)},
           {down.position * dims[3] + across.position, {strides[0], strides[1], rows.stride * dims[3], cols.stride}}});
      unreached -= cells_of(pieces.back().sides);
    }
  }
  if (unreached > 0) {
    pieces.insert(pieces.begin(), {constant({layer.outputs}, layer.bias), dims, {0, {0, 1, 0, 0}}, {0, strides}});
  }
  const Tensor result = call.recipe.rearrange(dims, std::move(pieces));
  if (unreached == 0 && !result.known) call.recipe.task_of(result).interleaves = true;
  return like_input(call, result);
}

}  // namespace cnum::onnx
