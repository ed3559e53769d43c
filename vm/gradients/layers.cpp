#include "vm/gradients/layers.h"

#include <algorithm>

#include "vm/gradients/moves.h"

namespace cnum::gradients {
namespace {

Window transposed(const Window& window) {
  const auto padding = [&](Index own) { return std::max<Index>(window.span() - 1 - own, 0); };
  return {window.size, 1, window.dilation, padding(window.before), padding(window.after)};
}

// With a stride of 1, and each kernel turned by half a circle.
Convolution transposed(const Convolution& layer) {
  Convolution made{layer.precision, transposed(layer.rows), transposed(layer.cols), layer.outputs, layer.inputs};
  made.bias.resize(made.outputs);
  made.weights.reserve(layer.weights.size());
  for (Index input = 0; input < layer.inputs; ++input) {
    for (Index output = 0; output < layer.outputs; ++output)
      std::ranges::reverse_copy(layer.kernel(output, input), std::back_inserter(made.weights));
  }
  return made;
}

// The seed of the sums, from that of the activation's result.
ArrayPtr before_activation(Backend& backend, Activation activation, const ArrayPtr& seed, const ArrayPtr& result) {
  using minivm::Opcode;
  if (activation == Activation::none) return seed;
  return backend.map(cellwise({seed, result}, [&](auto of) {
    if (activation == Activation::relu) return choose(of[1], of[0], 0);
    return of[0] * slopes_of(activation == Activation::tanh ? Opcode::tanh : Opcode::sigmoid, 0, 0, of[1])[0];
  }));
}

}  // namespace

ArrayPtr TrainedLayer::run(Tape& tape, const ArrayPtr& input, const ArrayPtr& weights, const ArrayPtr& bias) {
  const Tape::Redo redo = [self = shared_from_this()](const Arrays& inputs) {
    return Arrays{self->forward_->run(inputs[0])};
  };
  Tape::Pull pull;
  if (tape.varies(input) || tape.varies(weights) || tape.varies(bias))
    pull = std::bind_front(&TrainedLayer::pull_back, shared_from_this());
  const Arrays outputs = redo({input});
  tape.record({input, weights, bias}, outputs, redo, pull);
  return outputs.front();
}

void TrainedLayer::pull_back(const Backward& backward, const Tape::Operands& operands) {
  Backend& backend = backward.backend();
  const ArrayPtr seed = before_activation(backend, layer_.activation, operands.seeds[0], operands.outputs[0]);
  if (operands.adjoints[0] != nullptr) pull_to_input(backward, seed, *operands.adjoints[0]);
  if (operands.adjoints[1] != nullptr) {
    const Convolution outline{layer_.precision, layer_.rows, layer_.cols, layer_.inputs, layer_.outputs};
    backward.add(*operands.adjoints[1], backend.perform(WeightGradient{outline, operands.inputs[0], seed}));
  }
  if (Adjoint* bias = operands.adjoints[2]) {
    const Index channels = seed->shape().channels;
    const ArrayPtr sums =
        backend.perform(LineReduction{{channels, 1}, Precision::f64, {seed, channels, seed->shape().plane_cells(), 1}});
    const Index count = bias->shape.cells();
    backward.add(*bias,
                 backend.perform(LineReduction{bias->shape, bias->precision, {sums, 1, channels / count, count}}));
  }
}

void TrainedLayer::pull_to_input(const Backward& backward, ArrayPtr seed, Adjoint& adjoint) {
  Backend& backend = backward.backend();
  const Window& rows = layer_.rows;
  const Window& cols = layer_.cols;
  // The seeds go to where their windows would be at a stride of 1.
  Shape spread = seed->shape();
  spread.height = rows.before + adjoint.shape.height + rows.after - rows.span() + 1;
  spread.width = cols.before + adjoint.shape.width + cols.after - cols.span() + 1;
  if (const Shape& own = seed->shape(); own != spread) {
    const std::vector sides{own.channels, own.height, own.width};
    const Walk places{0, {spread.plane_cells(), rows.stride * spread.width, cols.stride}};
    seed = backend.perform(Rearrangement{spread, seed->precision(), {{seed, sides, dense_walk(sides), places}}, 0});
  }
  if (!transposed_) transposed_ = backend.prepare(transposed(layer_));
  ArrayPtr slopes = transposed_->run(seed);
  if (slopes->shape().plane_cells() != adjoint.shape.plane_cells()) {
    const auto corner = [](const Window& window) { return std::min<Index>(window.span() - 1 - window.before, 0); };
    slopes = backend.perform(Overlay{adjoint.shape, slopes, nullptr, corner(rows), corner(cols)});
  }
  backward.add(adjoint, slopes);
}

}  // namespace cnum::gradients
