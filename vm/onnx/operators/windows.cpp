// Convolution and pooling.
#include "vm/onnx/operators/windows.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/error.h"

namespace cnum::onnx {
namespace {

// By how much padding may be wider than the image. Without a limit, a few bytes could ask for years of work on zeros.
constexpr Index kMostLayerOverhang = 1024;
constexpr Index kMostPoolOverhang = 64;

Index spatial_axes(const Invocation& call) { return input_of_rank(call, 3, 4).rank() - 2; }

std::array<Window, 2> padded_windows(const Invocation& call, const Tensor& image, std::array<Index, 2> kernel) {
  std::array<Window, 2> windows = stated_windows(call, kernel);
  const std::string_view rule = call.word("auto_pad", "NOTSET");
  if (!rule.starts_with("SAME")) return windows;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    Window& window = windows[axis];
    const Index side = image.dims[2 + axis];
    const Index total = std::max<Index>((side - 1) / window.stride * window.stride + window.span() - side, 0);
    window.before = rule == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.after = total - window.before;
  }
  return windows;
}

// Also tames the numbers that have no effect, as a back end may size its buffers by them.
void fit_window(Window& window, const Tensor& image, Index axis, Index most_overhang) {
  const Index side = image.dims[axis];
  if (std::max(window.before, window.after) > side + most_overhang) {
    throw Error(fmt::format("it pads a side of {} by {}; the limit is {}", side, std::max(window.before, window.after),
                            side + most_overhang));
  }
  if (!window.fits(side)) {
    throw Error(fmt::format("its input is {}, but the window needs at least {} {}", to_text(image.dims),
                            window.span() - window.before - window.after, axis == 2 ? "rows" : "columns"));
  }
  if (window.size == 1) window.dilation = 1;
  window.stride = std::min(window.stride, window.before + side + window.after);
}

Tensor convolution(const Invocation& call) {
  const Tensor kernels = kernels_of(call);
  const Tensor image = as_image(call.input());
  const Index groups = call.sizes("group", 1, 1).front();
  const Index outputs = kernels.dims[0];
  if (outputs % groups != 0) throw Error(fmt::format("{} outputs do not make {} groups", outputs, groups));
  if (image.dims[1] != kernels.dims[1] * groups) {
    throw Error(fmt::format("its input is {}, but its weights, of {}, are for {} channels", to_text(call.input().dims),
                            to_text(call.input(1).dims), kernels.dims[1] * groups));
  }
  const auto [rows, cols] = padded_windows(call, image, {kernels.dims[2], kernels.dims[3]});
  return like_input(call, convolve(call.recipe, image,
                                   {.rows = rows,
                                    .cols = cols,
                                    .inputs = image.dims[1],
                                    .outputs = outputs,
                                    .groups = groups,
                                    .weights = *kernels.known,
                                    .bias = bias_of(call, outputs)}));
}

Tensor pool(const Invocation& call, Pooling::Kind kind) {
  if (call.setting("kernel_shape") == nullptr) throw Error("kernel_shape is missing");
  const std::array<Index, 2> kernel = axis_sizes(call, "kernel_shape", 1);
  const Tensor image = as_image(call.input());
  std::array<Window, 2> windows = padded_windows(call, image, kernel);
  const bool rounds_up = call.whole("ceil_mode", 0) != 0 && call.word("auto_pad", "NOTSET") == "NOTSET";
  Dims dims = image.dims;
  for (Index axis = 2; axis < 4; ++axis) {
    Window& window = windows[axis - 2];
    const Index side = image.dims[axis];
    const Index spare = window.before + side + window.after - window.span();
    // Rounding up may give a place to a window that is larger than the image.
    if (rounds_up && spare < 0 && spare > -window.stride && kind != Pooling::Kind::padded_mean) window.after -= spare;
    fit_window(window, image, axis, kMostPoolOverhang);
    dims[axis] = window.positions(side);
    if (rounds_up && spare > 0 && spare % window.stride != 0 && window.place(dims[axis], 0) < side) ++dims[axis];
  }
  return like_input(call,
                    call.recipe.add({dims, {image}, Pooling{.rows = windows[0], .cols = windows[1], .kind = kind}}));
}

Tensor max_pool(const Invocation& call) { return pool(call, Pooling::Kind::max); }

Tensor average_pool(const Invocation& call) {
  return pool(call, call.whole("count_include_pad", 0) != 0 ? Pooling::Kind::padded_mean : Pooling::Kind::mean);
}

}  // namespace

Tensor as_image(const Tensor& tensor) {
  const Dims& dims = tensor.dims;
  return dims.size() == 3 ? reshaped(tensor, {dims[0], dims[1], 1, dims[2]}) : tensor;
}

Tensor like_input(const Invocation& call, const Tensor& image) {
  return spatial_axes(call) == 1 ? reshaped(image, {image.dims[0], image.dims[1], image.dims[3]}) : image;
}

std::array<Index, 2> axis_sizes(const Invocation& call, std::string_view name, Index least) {
  const Dims list = call.sizes(name, spatial_axes(call), least);
  return {list.size() == 2 ? list.front() : least, list.back()};
}

std::array<Window, 2> stated_windows(const Invocation& call, std::array<Index, 2> kernel) {
  Dims pads = call.sizes("pads", 2 * spatial_axes(call), 0);
  if (call.word("auto_pad", "NOTSET") != "NOTSET" && std::ranges::max(pads) > 0) {
    throw Error("it has both pads and auto_pad");
  }
  if (pads.size() == 2) pads = {0, pads[0], 0, pads[1]};
  const std::array<Index, 2> strides = axis_sizes(call, "strides", 1);
  const std::array<Index, 2> dilations = axis_sizes(call, "dilations", 1);
  return {Window{kernel[0], strides[0], dilations[0], pads[0], pads[2]},
          Window{kernel[1], strides[1], dilations[1], pads[1], pads[3]}};
}

Tensor kernels_of(const Invocation& call) {
  const Tensor& weights = call.known_input(1, "the weights' tensor");
  if (weights.rank() != spatial_axes(call) + 2 || weights.known->empty()) {
    throw Error(
        fmt::format("weights of {} do not fit an input of {}", to_text(weights.dims), to_text(call.input().dims)));
  }
  const std::optional<Dims> stated = call.optional_wholes("kernel_shape");
  if (stated && *stated != Dims(weights.dims.begin() + 2, weights.dims.end())) {
    throw Error(fmt::format("kernel_shape is {}, but the weights are {}", list_text(*stated), to_text(weights.dims)));
  }
  return as_image(weights);
}

std::vector<double> bias_of(const Invocation& call, Index outputs) {
  if (!call.has(2)) return std::vector(outputs, 0.0);
  const Tensor& bias = call.known_input(2, "the bias");
  if (std::ssize(*bias.known) != outputs) {
    throw Error(fmt::format("the bias has {} values, but there are {} outputs", bias.known->size(), outputs));
  }
  return *bias.known;
}

Tensor convolve(Recipe& recipe, const Tensor& image, Convolution layer) {
  recipe.spend(std::ssize(layer.weights));
  fit_window(layer.rows, image, 2, kMostLayerOverhang);
  fit_window(layer.cols, image, 3, kMostLayerOverhang);
  Dims dims{image.dims[0], layer.outputs, layer.rows.positions(image.dims[2]), layer.cols.positions(image.dims[3])};
  return recipe.add({std::move(dims), {image}, std::move(layer)});
}

std::vector<Operator> window_operators() {
#define CNUM_WINDOW "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER kernel_shape pads strides "
  return {
      {"AveragePool", average_pool, 1, CNUM_WINDOW "ceil_mode count_include_pad dilations"},
      {"Conv", convolution, 3, CNUM_WINDOW "dilations group"},
      {"ConvTranspose", transposed_convolution, 3, CNUM_WINDOW "dilations group output_padding output_shape"},
      {"MaxPool", max_pool, 1, CNUM_WINDOW "ceil_mode dilations storage_order"},  // The order is that of output 2.
  };
#undef CNUM_WINDOW
}

}  // namespace cnum::onnx
