// Tensor operations and pooling on every back end against `ref`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using Sides = std::vector<Index>;

ArrayPtr run_of(Backend& backend, Dice& dice, Index cells) {
  return dice.spoiled_array(backend, {1, cells}, dice.precision());
}

// The box lies in an array with its axes in any order, some of them backward or with gaps. Gives the array's cells.
Index lay_out(Dice& dice, const Sides& sides, bool may_repeat, Walk& walk) {
  std::vector<int> order(sides.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (dice.one_in(2)) {
    for (int i = 1; i < std::ssize(order); ++i) std::swap(order[i], order[dice.whole(0, i)]);
  }
  const int rarity = 3 * static_cast<int>(sides.size()) + 1;
  walk = {dice.whole(0, 2), Sides(sides.size())};
  Index cells = 1;
  for (const int axis : order) {
    if (may_repeat && dice.one_in(rarity)) continue;
    if (dice.one_in(rarity)) ++cells;
    const bool backward = dice.one_in(rarity);
    walk.strides[axis] = backward ? -cells : cells;
    if (backward) walk.offset += (sides[axis] - 1) * cells;
    cells *= sides[axis];
  }
  return cells + 2;
}

void see_rearranged(Backend& backend, Dice& dice, Observations& seen, const std::vector<Sides>& boxes) {
  Rearrangement operation{.precision = dice.precision(), .fill = 0.1};
  for (const Sides& sides : boxes) {
    Rearrangement::Piece& piece = operation.pieces.emplace_back();
    piece.sides = sides;
    piece.source = run_of(backend, dice, lay_out(dice, sides, true, piece.from));
    operation.shape.width = std::max(operation.shape.width, lay_out(dice, sides, false, piece.to));
  }
  seen.see("the rearrangement", backend.perform(operation), kExact);
}

TEST_CASE("boxes are copied in any order of their axes, and a later one overwrites an earlier") {
  compare_with_ref(300, [](Backend& backend, Dice& dice, Observations& seen) {
    std::vector<Sides> boxes(dice.whole(0, 3));
    for (Sides& sides : boxes) {
      sides.resize(dice.whole(0, 4));
      for (Index& side : sides) side = dice.whole(1, 5);
      if (dice.one_in(3)) sides = dice.pick<Sides>({{17, 33}, {2, 67, 16}, {65, 9}, {3, 600}, {4100}, {700, 7}});
      if (dice.one_in(12)) sides.assign(11, 2);
    }
    see_rearranged(backend, dice, seen, boxes);
  });
}

TEST_CASE("a box may be large, and boxes may be thousands") {
  compare_with_ref(1, [](Backend& backend, Dice& dice, Observations& seen) {
    const ArrayPtr source = run_of(backend, dice, Index{3} * 290 * 301);
    const Rearrangement::Piece turned{source, {3, 301, 290}, {0, {87'290, 1, 301}}, {0, {87'290, 290, 1}}};
    seen.see("the transposes", backend.perform(Rearrangement{source->shape(), Precision::f32, {turned}}), kExact);
    Rearrangement reversal{{1, 2000}, Precision::f64};
    for (Index cell = 0; cell < 2000; ++cell) reversal.pieces.push_back({source, {}, {cell}, {1999 - cell}});
    seen.see("the reversal", backend.perform(reversal), kExact);
  });
}

Lines lines_of(Backend& backend, Dice& dice, Observations& seen, const Sides& sides) {
  seen.describe(fmt::format("{} x {} x {}", sides[0], sides[1], sides[2]));
  return {run_of(backend, dice, sides[0] * sides[1] * sides[2]), sides[0], sides[1], sides[2]};
}

Sides small_lines(Dice& dice) {
  return {dice.whole(1, 5), dice.pick<Index>({1, 2, 5, 15, 16, 17, 70}), dice.pick<Index>({1, 1, 2, 3, 9, 16, 33})};
}

void see_reduced_lines(Backend& backend, Dice& dice, Observations& seen, const Sides& sides) {
  const Lines lines = lines_of(backend, dice, seen, sides);
  for (const Reduction reduction : {Reduction::sum, Reduction::min, Reduction::max}) {
    const LineReduction operation{
        {lines.outer, lines.inner}, dice.precision(), lines, reduction, dice.pick({1.0, 7.0})};
    // Rounding to f32 hides what a sum in doubles loses.
    const double floor = operation.precision == Precision::f32 ? 1 : static_cast<double>(lines.length);
    seen.see("the reduction", backend.perform(operation),
             reduction == Reduction::sum ? rounding(operation.precision, 4, floor) : kExact);
  }
}

TEST_CASE("lines are reduced, whether many and short or few and long") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    see_reduced_lines(backend, dice, seen, small_lines(dice));
  });
  compare_with_ref(1, [](Backend& backend, Dice& dice, Observations& seen) {
    for (const Sides& sides : {Sides{2, 130'001, 1}, {2, 4100, 3}, {1, 300, 37}, {1500, 3, 1}, {2, 9, 1030}}) {
      see_reduced_lines(backend, dice, seen, sides);
    }
  });
}

void see_resampled(Backend& backend, Dice& dice, Observations& seen, const Sides& sides, Index length, Index taps) {
  const Lines lines = lines_of(backend, dice, seen, sides);
  Resampling operation{{length, lines.inner, lines.outer}, dice.precision(), lines, taps};
  for (Index tap = 0; tap < length * taps; ++tap) {
    operation.places.push_back(dice.whole(0, static_cast<int>(lines.length) - 1));
    operation.weights.push_back(dice.one_in(3) ? 0 : dice.real(-1, 1));
  }
  seen.see("the new lines", backend.perform(operation), rounding(operation.precision, 4, static_cast<double>(taps)));
}

TEST_CASE("lines are resampled, and a tap of weight 0 passes no NaN on") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    const Sides sides = small_lines(dice);
    const Index length = dice.whole(1, 40);
    see_resampled(backend, dice, seen, sides, length, dice.whole(1, 4));
  });
  compare_with_ref(1, [](Backend& backend, Dice& dice, Observations& seen) {
    see_resampled(backend, dice, seen, {3, 50, 3}, 4100, 7);
    see_resampled(backend, dice, seen, {2, 5, 1030}, 11, 13);
  });
}

// Along the depth or across it, with gaps at times, and perhaps the same for the whole batch.
Product::Factor factor_for(Backend& backend, Dice& dice, const Product& product, Index lines) {
  Product::Factor factor;
  const Index step = dice.one_in(8) ? 2 : 1;
  const bool along_depth = dice.one_in(2);
  factor.stride = along_depth ? product.depth * step + dice.whole(0, 1) : step;
  factor.depth_stride = along_depth ? step : lines * step + dice.whole(0, 1);
  if (dice.one_in(20)) factor.stride = 0;
  const Index cells = (lines - 1) * factor.stride + (product.depth - 1) * factor.depth_stride + 1;
  factor.batch_stride = dice.one_in(3) ? 0 : cells;
  const Shape shape{1, (product.batch - 1) * factor.batch_stride + cells};
  const Precision precision = dice.one_in(3) ? dice.precision() : product.precision;
  // One NaN would spoil the whole of a thin product.
  factor.array = lines > 4 ? dice.spoiled_array(backend, shape, precision)
                           : array_from(backend, shape, precision, [&] { return dice.real(-1, 1); });
  return factor;
}

void see_product(Backend& backend, Dice& dice, Observations& seen, const Sides& sides) {
  seen.describe(fmt::format("{} of {} x {} x {}", sides[0], sides[1], sides[2], sides[3]));
  Product product{{sides[1], sides[2], sides[0]}, dice.precision(), sides[0], sides[1], sides[2], sides[3]};
  product.left = factor_for(backend, dice, product, product.rows);
  product.right = factor_for(backend, dice, product, product.cols);
  seen.see("the product", backend.perform(product), rounding(product.precision, 4, static_cast<double>(product.depth)));
}

TEST_CASE("matrices are multiplied in either orientation and any mix of precisions") {
  compare_with_ref(400, [](Backend& backend, Dice& dice, Observations& seen) {
    const auto side = [&] { return dice.pick<Index>({1, 1, 2, 3, 5, 9, 16, 17, 33, 67}); };
    see_product(backend, dice, seen, {dice.pick<Index>({1, 1, 1, 3}), side(), side(), side()});
  });
}

TEST_CASE("a product may be longer than a block in each direction") {
  const std::vector<Sides> products{{1, 195, 17, 131}, {1, 17, 259, 5}, {1, 1, 1100, 19},
                                    {1, 1030, 2, 35},  {2, 2, 3, 8300}, {1, 9, 17, 4200}};
  for (const Sides& sides : products) {
    compare_with_ref(
        6, [&](Backend& backend, Dice& dice, Observations& seen) { see_product(backend, dice, seen, sides); });
  }
}

void see_pooled(Backend& backend, Observations& seen, Pooling operation) {
  for (const auto kind : {Pooling::Kind::max, Pooling::Kind::mean, Pooling::Kind::padded_mean}) {
    operation.kind = kind;
    seen.see("the pool", backend.perform(operation),
             kind == Pooling::Kind::max ? kExact : rounding(operation.input->precision(), 4));
  }
}

TEST_CASE("windows are pooled, also those in the padding and past it") {
  compare_with_ref(250, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(15) ? Shape{2, 1100} : dice.ragged_shape();
    const bool whole = dice.one_in(8);
    const Window rows = whole ? Window{shape.height} : dice.window(shape.height, 4);
    const Window cols = whole ? Window{shape.width} : dice.window(shape.width, 9);
    const int past = !whole && dice.one_in(3) ? 1 : 0;
    const Shape pooled{rows.positions(shape.height) + past, cols.positions(shape.width) + past, shape.channels};
    see_pooled(backend, seen, {pooled, dice.spoiled_array(backend, shape, dice.precision()), rows, cols});
  });
  compare_with_ref(1, [](Backend& backend, Dice& dice, Observations& seen) {
    const ArrayPtr input = dice.spoiled_array(backend, {70, 500, 3}, Precision::f32);
    see_pooled(backend, seen, {{34, 249, 3}, input, {3, 2}, {3, 2}});
  });
}

}  // namespace
}  // namespace cnum::test
