// Convolutions on every back end against `ref`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

// Gives `layer` a precision, an activation, and weights that keep its sums near 1. About that share of its
// connections is absent.
Convolution weighted(Dice& dice, Convolution layer, double absent) {
  layer.precision = dice.precision();
  layer.activation =
      dice.pick({Activation::none, Activation::none, Activation::sigmoid, Activation::tanh, Activation::relu});
  const Index taps = layer.rows.size * layer.cols.size;
  const double scale = 2 / std::sqrt(static_cast<double>(taps * layer.inputs_per_group()));
  for (Index kernel = 0; kernel < layer.outputs * layer.inputs_per_group(); ++kernel) {
    const bool connects = dice.real(0, 1) >= absent;
    for (Index tap = 0; tap < taps; ++tap) layer.weights.push_back(connects ? dice.real(-scale, scale) : 0);
  }
  for (Index output = 0; output < layer.outputs; ++output) layer.bias.push_back(dice.real(-1, 1));
  return layer;
}

std::string text_of(const Window& window) {
  return fmt::format("{} taps {} apart by {}, padded {} and {}", window.size, window.dilation, window.stride,
                     window.before, window.after);
}

Observations::Tolerance tolerance_of(const Convolution& layer) {
  const auto terms = static_cast<double>(layer.rows.size * layer.cols.size * layer.inputs_per_group());
  return rounding(layer.precision, 8 + 2 * std::sqrt(terms));
}

// The channels of each shape count images. One prepared layer takes them all.
void see_convolved(Backend& backend, Dice& dice, Observations& seen, const Convolution& layer,
                   std::initializer_list<Shape> shapes) {
  seen.describe(fmt::format("{} to {} in {} groups; rows: {}; columns: {}", layer.inputs, layer.outputs, layer.groups,
                            text_of(layer.rows), text_of(layer.cols)));
  const std::unique_ptr<Layer> prepared = backend.prepare(layer);
  for (Shape shape : shapes) {
    shape.channels *= layer.inputs;
    const ArrayPtr input = dice.spoiled_array(backend, shape, layer.precision);
    seen.see("the layer on " + to_string(shape), prepared->run(input), tolerance_of(layer));
  }
}

double absent_share(Dice& dice) { return dice.pick({0.0, 0.0, 0.4, 0.85}); }

TEST_CASE("a convolution may have any window") {
  compare_with_ref(400, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.ragged_shape();
    const Convolution layer{.rows = dice.window(shape.height, 6),
                            .cols = dice.window(shape.width, 7),
                            .inputs = dice.whole(1, 3),
                            .outputs = dice.whole(1, 5)};
    see_convolved(backend, dice, seen, weighted(dice, layer, absent_share(dice)), {shape});
  });
}

TEST_CASE("the gradient of a layer's weights may have any window, channels and batch") {
  compare_with_ref(120, [](Backend& backend, Dice& dice, Observations& seen) {
    Shape shape = dice.one_in(3) ? dice.pick<Shape>({{4, 16}, {3, 32}, {70, 80}}) : dice.ragged_shape();
    const bool pointwise = dice.one_in(3);
    const int most = shape.plane_cells() > 200 ? 2 : 9;
    const Convolution layer{.precision = dice.precision(),
                            .rows = pointwise        ? Window{}
                                    : dice.one_in(3) ? Window{3, 1, 1, 1, 1}
                                                     : dice.window(shape.height, 4),
                            .cols = pointwise        ? Window{}
                                    : dice.one_in(3) ? Window{3, 1, 1, 1, 1}
                                                     : dice.window(shape.width, 5),
                            .inputs = dice.whole(1, most),
                            .outputs = dice.whole(1, most)};
    seen.describe(fmt::format("rows: {}; columns: {}", text_of(layer.rows), text_of(layer.cols)));
    shape.channels = layer.inputs * dice.whole(1, 3);
    const auto small_numbers = [&](const Shape& of) {
      return array_from(backend, of, layer.precision, [&] { return dice.whole(-3, 3); });
    };
    const WeightGradient gradient{layer, small_numbers(shape), small_numbers(layer.result_shape(shape))};
    seen.see("the gradient", backend.perform(gradient), kExact);
  });
}

TEST_CASE("a convolution may have 1 to 40 channels, and any table of connections") {
  compare_with_ref(150, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{dice.whole(1, 5), dice.pick<Index>({1, 3, 8, 19})};
    const bool pointwise = dice.one_in(3);
    const Convolution layer{.rows = pointwise ? Window{} : dice.window(shape.height, 3),
                            .cols = pointwise ? Window{} : dice.window(shape.width, 3),
                            .inputs = dice.whole(1, 40),
                            .outputs = dice.whole(1, 40)};
    see_convolved(backend, dice, seen, weighted(dice, layer, absent_share(dice)), {shape});
  });
}

TEST_CASE("a convolution may be in groups, or depthwise, and take a batch") {
  compare_with_ref(150, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{dice.whole(1, 9), dice.pick<Index>({2, 7, 18, 35}), dice.whole(1, 2)};
    const bool depthwise = dice.one_in(2);
    const Index groups = dice.whole(2, depthwise ? 20 : 4);
    const Convolution layer{.rows = dice.window(shape.height, 3),
                            .cols = dice.window(shape.width, 3),
                            .inputs = groups * (depthwise ? 1 : dice.whole(2, 4)),
                            .outputs = groups * (depthwise ? dice.pick({1, 1, 2}) : dice.whole(1, 10)),
                            .groups = groups};
    see_convolved(backend, dice, seen, weighted(dice, layer, absent_share(dice)), {shape});
  });
}

TEST_CASE("one layer with a common window takes tiny, wide and tall images in turn") {
  for (const Window& window : {Window{},
                               {1, 2},
                               {2, 2},
                               {3, 1, 1, 1, 1},
                               {3, 2, 1, 0, 1},
                               {3, 1, 2, 2, 2},
                               {5, 1, 1, 2, 2},
                               {6, 2, 1, 2, 3},
                               {7, 2, 1, 3, 3}}) {
    compare_with_ref(2, [&](Backend& backend, Dice& dice, Observations& seen) {
      const Convolution layer{.rows = window, .cols = window, .inputs = 2, .outputs = dice.whole(1, 4)};
      see_convolved(backend, dice, seen, weighted(dice, layer, 0), {{2, 2, 3}, {2, 1101}, {301, 2}, {19, 70}, {2, 2}});
    });
  }
}

TEST_CASE("a window may be far larger than a tile, and its taps or places far apart") {
  const std::vector<std::pair<Window, Window>> windows{{{35, 1, 1, 17, 17}, {19, 1, 1, 9, 2}},
                                                       {{1}, {130, 3, 1, 64, 64}},
                                                       {{3, 1, 18, 18, 18}, {3, 2, 700, 700, 700}},
                                                       {{2, 1000, 1, 3, 2000}, {11, 4, 3, 0, 9}},
                                                       {{9}, {40}}};
  for (const auto& pair : windows) {
    compare_with_ref(2, [&](Backend& backend, Dice& dice, Observations& seen) {
      const Convolution layer{.rows = pair.first, .cols = pair.second, .inputs = 1, .outputs = 2};
      see_convolved(backend, dice, seen, weighted(dice, layer, 0), {{9, 40}});
    });
  }
}

TEST_CASE("a convolution may be large enough to share among threads, and have many channels") {
  compare_with_ref(2, [](Backend& backend, Dice& dice, Observations& seen) {
    const Convolution grouped{.rows = {5}, .cols = {5}, .inputs = 6, .outputs = 20, .groups = 2};
    see_convolved(backend, dice, seen, weighted(dice, grouped, 0), {{34, 75}});
    const Convolution sparse{.rows = {6, 2}, .cols = {6, 2}, .inputs = 6, .outputs = 16};
    see_convolved(backend, dice, seen, weighted(dice, sparse, 0.4), {{46, 110}});
    see_convolved(backend, dice, seen, weighted(dice, {.inputs = 130, .outputs = 75}, 0), {{3, 5}});
  });
}

TEST_CASE("an absent connection passes no NaN on, and an output with none is its bias") {
  compare_with_ref(30, [](Backend& backend, Dice& dice, Observations& seen) {
    const Window window{dice.pick<Index>({1, 3}), dice.whole(1, 2)};
    const Convolution plain{.rows = window, .cols = window, .inputs = dice.whole(1, 6), .outputs = dice.whole(1, 20)};
    const Convolution layer = weighted(dice, plain, dice.pick({0.5, 0.5, 0.8, 1.0}));
    const Shape shape{4, 21, layer.inputs};
    const Index spoiled = dice.whole(0, static_cast<int>(layer.inputs) - 1);
    Index cell = 0;
    const ArrayPtr input = array_from(backend, shape, layer.precision, [&] {
      return cell++ / shape.plane_cells() == spoiled ? std::nan("") : dice.real(-1, 1);
    });
    seen.see("the layer", backend.prepare(layer)->run(input), tolerance_of(layer));
  });
}

TEST_CASE("an activation is right far from 0, and at infinity and NaN") {
  std::vector<double> sums{0, NAN};
  for (const double size : {1e-6, 0.3, 2.0, 9.0, 17.0, 40.0, 89.0, 104.0, 750.0, 1e30, HUGE_VAL}) {
    sums.insert(sums.end(), {size, -size});
  }
  for (const Activation activation : {Activation::sigmoid, Activation::tanh, Activation::relu}) {
    compare_with_ref(1, [&](Backend& backend, Dice&, Observations& seen) {
      for (const Precision precision : {Precision::f32, Precision::f64}) {
        const Convolution layer{.precision = precision, .weights = {1}, .bias = {0}, .activation = activation};
        const ArrayPtr input =
            array_from(backend, {1, std::ssize(sums)}, precision, [next = sums.begin()]() mutable { return *next++; });
        seen.see("the activation", backend.prepare(layer)->run(input), rounding(precision, 4));
      }
    });
  }
}

}  // namespace
}  // namespace cnum::test
