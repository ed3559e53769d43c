// `ref`'s tensor operations and layers against answers worked out without it.
#include <doctest/doctest.h>

#include <cmath>

#include "backends/ref/ref.h"
#include "tests/backends/dice.h"

namespace cnum::test {
namespace {

class OnRef {
 protected:
  using Numbers = std::vector<double>;
  static constexpr Precision kWide = Precision::f64;

  ArrayPtr array(const Shape& shape, const Numbers& cells, Precision precision = kWide) const {
    return array_from(*backend, shape, precision, [next = cells.begin()]() mutable { return *next++; });
  }

  const std::unique_ptr<Backend> backend = make_ref_backend();
  const ArrayPtr six = array({2, 3}, {1, 2, 3, 4, 5, 6});
};

TEST_CASE_FIXTURE(OnRef, "a rearrangement transposes, reverses, repeats, overwrites and fills") {
  const Rearrangement::Piece turned{six, {3, 2}, {0, {1, 3}}, {0, {2, 1}}};
  CHECK(read_cells(*backend->perform(Rearrangement{{3, 2}, kWide, {turned}})) == Numbers{1, 4, 2, 5, 3, 6});
  const Rearrangement::Piece reversed{six, {3}, {5, {-1}}, {1, {1}}};
  const Rearrangement::Piece repeated{six, {2}, {0, {0}}, {3, {2}}};
  CHECK(read_cells(*backend->perform(Rearrangement{{1, 7}, kWide, {reversed, repeated}, 9})) ==
        Numbers{9, 6, 5, 1, 9, 1, 9});
}

TEST_CASE_FIXTURE(OnRef, "lines are reduced along or across rows, in doubles, and NaN wins") {
  CHECK(read_cells(*backend->perform(LineReduction{{2, 1}, kWide, {six, 2, 3, 1}, Reduction::sum, 3})) ==
        Numbers{2, 5});
  CHECK(read_cells(*backend->perform(LineReduction{{1, 3}, kWide, {six, 1, 2, 3}, Reduction::max})) ==
        Numbers{4, 5, 6});
  const Numbers least = read_cells(
      *backend->perform(LineReduction{{2, 1}, kWide, {array({2, 2}, {NAN, 1, 3, 2}), 2, 2}, Reduction::min}));
  CHECK(std::isnan(least[0]));
  CHECK(least[1] == 2);
  const ArrayPtr cancelling = array({1, 3}, {1e8, 1, -1e8}, Precision::f32);
  CHECK(read_cells(*backend->perform(LineReduction{{}, Precision::f32, {cancelling, 1, 3}})) == Numbers{1});
}

TEST_CASE_FIXTURE(OnRef, "a resampling weighs its places, and reads none of weight 0") {
  CHECK(read_cells(*backend->perform(Resampling{{2, 2}, kWide, {six, 2, 3, 1}, 2, {0, 1, 2, 0}, {0.5, 0.5, 2, -1}})) ==
        Numbers{1.5, 5, 4.5, 8});
  CHECK(read_cells(*backend->perform(Resampling{{1, 3}, kWide, {six, 1, 2, 3}, 2, {0, 1}, {1, 10}})) ==
        Numbers{41, 52, 63});
  CHECK(read_cells(*backend->perform(Resampling{{}, kWide, {array({1, 2}, {NAN, 3}), 1, 2}, 2, {0, 1}, {0, 2}})) ==
        Numbers{6});
}

TEST_CASE_FIXTURE(OnRef, "a product follows its factors' strides") {
  const Product::Factor rows{six, 0, 3, 1};
  const Product::Factor cols{six, 0, 1, 3};
  CHECK(read_cells(*backend->perform(Product{{2, 2}, kWide, 1, 2, 2, 3, rows, rows})) == Numbers{14, 32, 32, 77});
  CHECK(read_cells(*backend->perform(Product{{2, 3}, kWide, 1, 2, 3, 2, cols, cols})) ==
        Numbers{17, 22, 27, 22, 29, 36});
  const Product::Factor each_row{six, 3, 0, 1};
  const Product::Factor shared{array({1, 3}, {100, 10, 1}, Precision::f32)};
  CHECK(read_cells(*backend->perform(Product{{2, 1}, kWide, 2, 1, 1, 3, each_row, shared})) == Numbers{123, 456});
}

TEST_CASE_FIXTURE(OnRef, "a pool counts padding only in a padded mean, and nothing past it") {
  const ArrayPtr line = array({1, 4}, {-2, -4, -6, -8});
  const auto pooled = [&](Pooling::Kind kind, const Window& cols) {
    return read_cells(*backend->perform(Pooling{{1, 3}, line, {}, cols, kind}));
  };
  const Window padded{2, 2, 1, 1, 0};
  CHECK(pooled(Pooling::Kind::max, padded) == Numbers{-2, -4, -8});
  CHECK(pooled(Pooling::Kind::mean, padded) == Numbers{-2, -5, -8});
  CHECK(pooled(Pooling::Kind::padded_mean, padded) == Numbers{-1, -5, -8});
  const Window dilated{2, 2, 2, 3, 0};
  CHECK(pooled(Pooling::Kind::max, dilated) == Numbers{-INFINITY, -4, -4});
  CHECK(pooled(Pooling::Kind::mean, dilated) == Numbers{0, -4, -6});
  CHECK(read_cells(*backend->perform(Pooling{{1, 2}, six, {2}, {2}, Pooling::Kind::mean})) == Numbers{3, 4});
}

TEST_CASE_FIXTURE(OnRef, "a convolution does not flip its kernel, and pads with zeros") {
  Convolution layer{.precision = kWide, .rows = {2}, .cols = {2}, .weights = {1000, 100, 10, 1}, .bias = {0.5}};
  CHECK(read_cells(*backend->prepare(layer)->run(six)) == Numbers{1245.5, 2356.5});
  layer.cols = {.size = 2, .stride = 3, .dilation = 2, .before = 1, .after = 2};
  CHECK(read_cells(*backend->prepare(layer)->run(six)) == Numbers{205.5, 3060.5});
}

TEST_CASE_FIXTURE(OnRef, "an output reads its group's connected inputs, in each image of a batch") {
  const Convolution layer{
      .precision = kWide, .inputs = 4, .outputs = 2, .groups = 2, .weights = {10, 1, 0, 2}, .bias = {0, 100}};
  const ArrayPtr batch = array({1, 1, 8}, {1, 2, NAN, 4, 5, 6, INFINITY, 8});
  CHECK(read_cells(*backend->prepare(layer)->run(batch)) == Numbers{12, 108, 56, 116});
}

TEST_CASE_FIXTURE(OnRef, "the activation follows the bias") {
  const auto activated = [&](Activation activation, double cell) {
    const Convolution layer{.precision = kWide, .weights = {1}, .bias = {-1}, .activation = activation};
    return read_cells(*backend->prepare(layer)->run(array({}, {cell}))).front();
  };
  CHECK(activated(Activation::relu, 0.5) == 0);
  CHECK(activated(Activation::relu, 3) == 2);
  CHECK(activated(Activation::sigmoid, 1 + std::log(3)) == doctest::Approx(0.75));
  CHECK(activated(Activation::tanh, 1 + std::log(2)) == doctest::Approx(0.6));
}

}  // namespace
}  // namespace cnum::test
