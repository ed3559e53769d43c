// What the operators with a sliding window share. They see a signal, N x C x L, as an image of one row.
#pragma once

#include <array>

#include "vm/onnx/operators/operators.h"

namespace cnum::onnx {

// With four axes.
Tensor as_image(const Tensor& tensor);
// An image with as many axes as the node's input.
Tensor like_input(const Invocation& call, const Tensor& image);

// A per-axis attribute for the rows and the columns; see Invocation::sizes.
std::array<Index, 2> axis_sizes(const Invocation& call, std::string_view name, Index least);

// Down and across, with the node's explicit padding.
std::array<Window, 2> stated_windows(const Invocation& call, std::array<Index, 2> kernel);

// The second input as an image, checked against kernel_shape.
Tensor kernels_of(const Invocation& call);
std::vector<double> bias_of(const Invocation& call, Index outputs);

// Throws Error unless the layer's windows fit the image.
Tensor convolve(Recipe& recipe, const Tensor& image, Convolution layer);

Tensor transposed_convolution(const Invocation& call);

}  // namespace cnum::onnx
