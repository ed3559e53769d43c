// The layers of convolutional networks. An input has its layer's precision, and at least one window fits in it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/base/array.h"

namespace cnum {

// How a window slides down the rows, or along the columns.
struct Window {
  Index size = 1;
  Index stride = 1;
  Index dilation = 1;  // From one tap to the next.
  Index before = 0;    // Padding; not negative.
  Index after = 0;

  constexpr Index span() const { return (size - 1) * dilation + 1; }
  constexpr bool fits(Index side) const { return before + side + after >= span(); }
  constexpr Index positions(Index side) const { return (before + side + after - span()) / stride + 1; }
  // The row or column under a tap; outside the image where that is padding.
  constexpr Index place(Index position, Index tap) const { return position * stride + tap * dilation - before; }
  bool operator==(const Window&) const = default;
};

enum class Activation : std::uint8_t { none, sigmoid, tanh, relu };

// out[o] = activation(bias[o] + the sum over the inputs i of o's group of kernel(o, i) correlated with in[i]), with
// zeros for padding. A kernel whose weights are all 0 is an absent connection, and its input is not read.
struct Convolution {
  Precision precision = Precision::f32;
  Window rows;
  Window cols;
  Index inputs = 1;
  Index outputs = 1;
  Index groups = 1;             // Divides both. Group g has the g-th part of the inputs and of the outputs.
  std::vector<double> weights;  // Output, input of its group, row, column.
  std::vector<double> bias;     // One for each output.
  Activation activation = Activation::none;

  Index inputs_per_group() const { return inputs / groups; }
  Index first_input_of(Index output) const { return output / (outputs / groups) * inputs_per_group(); }
  // `member` counts within the output's group.
  std::span<const double> kernel(Index output, Index member) const;
  bool connects(Index output, Index member) const;
  // The input's channels are a multiple of `inputs`: several images, one after the other.
  Shape result_shape(const Shape& input) const;
};

// A Convolution with its weights in the form that its back end wants. It must not outlive that back end.
class Layer {
 public:
  virtual ~Layer() = default;

  virtual ArrayPtr run(const ArrayPtr& input) = 0;
};

// The slope of a loss by each weight of a layer, as (outputs, inputs, height, width): the sum, over all images and
// windows, of the output's seed times the input under that tap.
struct WeightGradient {
  Convolution layer;  // Of one group. Its numbers and activation do not count.
  ArrayPtr input;
  ArrayPtr seed;  // Of the result's shape and precision.

  Shape shape() const { return {layer.rows.size, layer.cols.size, layer.outputs * layer.inputs, layer.outputs}; }
  ArraySlots arrays() { return {&input, &seed}; }
};

// Each channel alone. Padding never wins a maximum, and NaN always does. A window that meets no cell of the image
// gives minus infinity or 0.
struct Pooling {
  enum class Kind : std::uint8_t {
    max,
    mean,         // Of the window's cells in the image.
    padded_mean,  // Padding counts as zeros.
  };

  Shape shape;  // A last window may run past the padding; what lies there never counts.
  ArrayPtr input;
  Window rows;
  Window cols;
  Kind kind = Kind::max;
  ArraySlots arrays() { return {&input}; }
};

}  // namespace cnum
