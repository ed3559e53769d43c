#include "backends/ref/layers.h"

#include <cmath>
#include <limits>
#include <utility>

#include "backends/ref/grid.h"
#include "backends/ref/tensors.h"

namespace cnum::ref {
namespace {

double activated(Activation activation, double sum) {
  if (activation == Activation::sigmoid) return 1 / (1 + std::exp(-sum));
  if (activation == Activation::tanh) return std::tanh(sum);
  return activation == Activation::relu && sum < 0 ? 0 : sum;
}

class PlainLayer final : public Layer {
 public:
  explicit PlainLayer(Convolution layer) : layer_(std::move(layer)) {}

  ArrayPtr run(const ArrayPtr& input) override {
    const Shape shape = layer_.result_shape(input->shape());
    return array_of(shape, layer_.precision, [&](Index channel) {
      const Index output = channel % layer_.outputs;
      const Index first_input = channel / layer_.outputs * layer_.inputs + layer_.first_input_of(output);
      Grid sums(shape.height, shape.width, layer_.bias[output]);
      for (Index member = 0; member < layer_.inputs_per_group(); ++member) {
        if (!layer_.connects(output, member)) continue;
        add_correlation(channel_of(input, first_input + member), layer_.kernel(output, member), sums);
      }
      return Grid::of(shape.height, shape.width,
                      [&](Index row, Index col) { return activated(layer_.activation, sums.at(row, col)); });
    });
  }

 private:
  void add_correlation(const Grid& input, std::span<const double> kernel, Grid& sums) const {
    for (Index tap = 0; tap < std::ssize(kernel); ++tap) {
      const Index down = tap / layer_.cols.size;
      const Index right = tap % layer_.cols.size;
      for (Index row = 0; row < sums.height(); ++row) {
        for (Index col = 0; col < sums.width(); ++col) {
          sums.at(row, col) +=
              kernel[tap] * input.sample(layer_.rows.place(row, down), layer_.cols.place(col, right), Boundary());
        }
      }
    }
  }

  Convolution layer_;
};

double pooled(const Pooling& pooling, const Grid& input, Index row, Index col) {
  double sum = 0;
  double most = -std::numeric_limits<double>::infinity();
  double count = 0;
  for (Index down = 0; down < pooling.rows.size; ++down) {
    for (Index right = 0; right < pooling.cols.size; ++right) {
      const Index y = pooling.rows.place(row, down);
      const Index x = pooling.cols.place(col, right);
      if (y >= input.height() + pooling.rows.after || x >= input.width() + pooling.cols.after) continue;
      const bool inside = y >= 0 && y < input.height() && x >= 0 && x < input.width();
      if (inside || pooling.kind == Pooling::Kind::padded_mean) ++count;
      if (!inside) continue;
      sum += input.at(y, x);
      most = reduced(Reduction::max, most, input.at(y, x));
    }
  }
  if (pooling.kind == Pooling::Kind::max) return most;
  return count == 0 ? 0 : sum / count;
}

}  // namespace

std::unique_ptr<Layer> prepare(const Convolution& operation) { return std::make_unique<PlainLayer>(operation); }

ArrayPtr perform(const WeightGradient& operation) {
  const Convolution& layer = operation.layer;
  return array_of(operation.shape(), layer.precision, [&](Index kernel) {
    return Grid::of(layer.rows.size, layer.cols.size, [&](Index down, Index right) {
      double sum = 0;
      for (Index image = 0; image < operation.input->shape().channels / layer.inputs; ++image) {
        const Grid& input = channel_of(operation.input, image * layer.inputs + kernel % layer.inputs);
        const Grid& seed = channel_of(operation.seed, image * layer.outputs + kernel / layer.inputs);
        for (Index row = 0; row < seed.height(); ++row) {
          for (Index col = 0; col < seed.width(); ++col)
            sum +=
                seed.at(row, col) * input.sample(layer.rows.place(row, down), layer.cols.place(col, right), Boundary());
        }
      }
      return sum;
    });
  });
}

ArrayPtr perform(const Pooling& operation) {
  const Shape& shape = operation.shape;
  return array_of(shape, operation.input->precision(), [&](Index channel) {
    const Grid& input = channel_of(operation.input, channel);
    return Grid::of(shape.height, shape.width,
                    [&](Index row, Index col) { return pooled(operation, input, row, col); });
  });
}

}  // namespace cnum::ref
