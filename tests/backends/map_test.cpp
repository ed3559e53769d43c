// Maps, reductions, noise and arrays on every back end, against `ref`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <limits>

#include "backends/base/error.h"
#include "backends/ir/minivm_builder.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using minivm::NodeId;
using minivm::Opcode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

bool is_rounded(Opcode opcode) {
  constexpr std::array kRounded{Opcode::exp,   Opcode::log,   Opcode::tanh,   Opcode::sigmoid,
                                Opcode::sin,   Opcode::cos,   Opcode::modulo, Opcode::power,
                                Opcode::atan2, Opcode::hypot, Opcode::normal};
  return std::ranges::find(kRounded, opcode) != kRounded.end();
}

double awkward_number(Dice& dice) {
  const double sign = dice.pick({-1.0, 1.0});
  if (dice.one_in(3)) return dice.real(-3, 3);
  if (dice.one_in(3)) return sign * std::pow(10, dice.real(-6, 8));
  if (dice.one_in(3)) return dice.whole(-20, 20) / 2.0;
  return sign * dice.pick({0.0, 1.0, 0.49999997, 0.49999999999999994, 8388609.0, 4503599627370497.0, 88.5, 95.0, 104.5,
                           708.0, 720.0, 1e-40, 1e-310, 1e30, 3e38, 1e300, kInfinity, kNan});
}

ArrayPtr apply_to(Backend& backend, Opcode opcode, const std::vector<ArrayPtr>& operands) {
  minivm::Builder builder;
  std::array<NodeId, 3> inputs{};
  for (int i = 0; i < operand_count(opcode); ++i) inputs[i] = builder.input(i);
  const NodeId result = builder.apply(opcode, inputs[0], inputs[1], inputs[2]);
  return backend.map({operands[0]->shape(), operands[0]->precision(), builder.extract(result), operands});
}

// On whole numbers, kept small, so that even its stencils are exact.
Map random_map(Backend& backend, Dice& dice, const Shape& shape, Observations& seen) {
  Map map{shape, dice.precision(), {}, {}, dice.boundary()};
  minivm::Builder builder;
  std::vector<NodeId> nodes{builder.constant(dice.whole(-2, 2))};
  for (int input = 0; input < 3; ++input) {
    const Shape own_shape = dice.operand_shape(shape);
    map.inputs.push_back(array_from(backend, own_shape, dice.precision(), [&] { return dice.whole(-4, 4); }));
    nodes.push_back(builder.input(input));
  }
  if (dice.one_in(3)) nodes.push_back(builder.apply(dice.pick({Opcode::row, Opcode::col})));
  const auto recent = [&] { return nodes[std::max(0, static_cast<int>(nodes.size()) - dice.whole(1, 5))]; };
  const auto any_input = [&] { return builder.input(dice.whole(0, 2)); };
  for (int count = dice.whole(0, 14); count > 0; --count) {
    const std::array operands{recent(), recent(), recent()};
    const int kind = dice.whole(0, 9);
    if (kind < 2) {
      Taps taps = dice.taps(dice.whole(0, 3), 1);
      for (Tap& tap : taps) tap.weight = dice.pick({-1.0, 1.0, 2.0});
      nodes.push_back(builder.apply(Opcode::modulo, builder.stencil(operands[0], taps), builder.constant(7)));
    } else if (kind == 2) {
      const Taps neighbour{{dice.whole(-9, 9), dice.whole(-20, 20)}};
      nodes.push_back(builder.stencil(operands[0], neighbour));
    } else if (kind == 3) {
      const Taps far{{dice.whole(-60, -1), dice.whole(-60, 60)}, {dice.whole(0, 5000), dice.whole(-1, 1), -1}};
      nodes.push_back(builder.stencil(any_input(), far));
    } else if (kind < 6) {
      nodes.push_back(builder.apply(Opcode::bounded, operands[0]));
    } else {
      const Opcode opcode = dice.pick({Opcode::add, Opcode::subtract, Opcode::subtract, Opcode::max, Opcode::less});
      nodes.push_back(kind == 6 ? builder.apply(Opcode::select, operands[0], operands[1], operands[2])
                                : builder.apply(opcode, operands[0], operands[1]));
    }
  }
  map.program = builder.extract(nodes.back());
  seen.describe(fmt::format("{}, boundary {}, {} nodes", to_string(shape), static_cast<int>(map.boundary.kind),
                            map.program.nodes.size()));
  return map;
}

void see_reductions(Backend& backend, const Map& map, Observations& seen, Observations::Tolerance of_sum) {
  seen.see("sum", backend.reduce(map, Reduction::sum), of_sum);
  seen.see("min", backend.reduce(map, Reduction::min), kExact);
  seen.see("max", backend.reduce(map, Reduction::max), kExact);
}

Map copy_of(const ArrayPtr& array) {
  minivm::Builder builder;
  return {array->shape(), array->precision(), builder.extract(builder.input(0)), {array}};
}

TEST_CASE("every cell function agrees on ordinary and awkward numbers") {
  for (const minivm::CellFunction& function : minivm::kCellFunctions) {
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      compare_with_ref(1, [&](Backend& backend, Dice& dice, Observations& seen) {
        const bool draws = function.opcode == Opcode::uniform || function.opcode == Opcode::normal;
        const auto operand = [&] {
          return array_from(backend, {3, 3001}, precision,
                            [&] { return draws ? dice.whole(0, (1 << 24) - 1) : awkward_number(dice); });
        };
        const ArrayPtr result = apply_to(backend, function.opcode, {operand(), operand(), operand()});
        // Near their zeros, sine and cosine are only as good as their argument's reduction.
        const bool periodic = function.opcode == Opcode::sin || function.opcode == Opcode::cos;
        const double floor = periodic ? 1 : precision == Precision::f32 ? 1e-31 : 1e-292;
        seen.see(std::string(function.name), result,
                 is_rounded(function.opcode) ? rounding(precision, 8, floor) : kExact);
      });
    }
  }
}

TEST_CASE("rounded functions are exact where the result is a small whole number") {
  struct Example {
    Opcode opcode;
    double a, b, result;
  };
  const std::vector<Example> examples{
      {Opcode::exp, 0, 0, 1},       {Opcode::exp, -1000, 0, 0},      {Opcode::log, 1, 0, 0},
      {Opcode::tanh, 0, 0, 0},      {Opcode::tanh, -50, 0, -1},      {Opcode::sigmoid, 50, 0, 1},
      {Opcode::sin, 0, 0, 0},       {Opcode::sigmoid, -1000, 0, 0},  {Opcode::cos, 0, 0, 1},
      {Opcode::power, -3, 5, -243}, {Opcode::power, 2, 20, 1048576}, {Opcode::power, 81, 0.5, 9},
      {Opcode::power, 0, 0, 1},     {Opcode::modulo, -7, 3, 2},      {Opcode::modulo, 7.5, -2.5, 0},
      {Opcode::hypot, -5, 12, 13},  {Opcode::atan2, 0, 3, 0}};
  for (const Subject& subject : subjects()) {
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      for (const Example& example : examples) {
        INFO(subject.name, ": ", cell_function(example.opcode).name, " of ", example.a, ", ", example.b);
        const auto cell = [&](double value) {
          return array_from(*subject.backend, {}, precision, [=] { return value; });
        };
        const ArrayPtr result = apply_to(*subject.backend, example.opcode, {cell(example.a), cell(example.b)});
        CHECK(read_cells(*result).front() == example.result);
      }
    }
  }
}

TEST_CASE("random programs give the same cells and reductions") {
  compare_with_ref(700, [](Backend& backend, Dice& dice, Observations& seen) {
    const Map map = random_map(backend, dice, dice.one_in(12) ? dice.long_shape() : dice.ragged_shape(), seen);
    seen.see("the map", backend.map(map), kExact);
    see_reductions(backend, map, seen, kExact);
  });
}

TEST_CASE("large maps and reductions do not depend on the threads") {
  compare_with_ref(3, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{301, 531, 2};
    minivm::Builder builder;
    const Map map{shape,
                  Precision::f64,
                  builder.extract(builder.stencil(builder.input(0), dice.taps(2, 1))),
                  {dice.array(backend, shape, Precision::f64, 1)},
                  dice.boundary()};
    seen.see("the map", backend.map(map), rounding(map.precision, 16));
    seen.see("sum", backend.reduce(map, Reduction::sum), {1e-10});
  });
}

TEST_CASE("a reduction notices one NaN or infinity, wherever it is") {
  compare_with_ref(200, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(8) ? dice.long_shape() : dice.ragged_shape();
    int countdown = dice.whole(0, static_cast<int>(shape.cells()) - 1);
    const double odd = dice.pick({kNan, kInfinity, -kInfinity, 1e6});
    const auto draw = [&] { return countdown-- == 0 ? odd : dice.real(1, 2); };
    see_reductions(backend, copy_of(array_from(backend, shape, dice.precision(), draw)), seen, {1e-12});
  });
}

TEST_CASE("a program may be long, hold many values at once, and look far") {
  compare_with_ref(3, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{3, 17};
    const std::vector inputs{array_from(backend, shape, Precision::f32, [&] { return dice.whole(-9, 9); })};
    minivm::Builder builder;
    const NodeId a = builder.input(0);
    std::vector<NodeId> terms;
    terms.reserve(25'000);
    for (int i = 0; i < 25'000; ++i) {
      const NodeId far = builder.neighbour(a, i % 400 * 40, -(i % 400));
      terms.push_back(builder.apply(Opcode::less, far, builder.constant(i / 2500.0 - 5)));
    }
    NodeId total = builder.neighbour(a, static_cast<int>(kMaxSide), static_cast<int>(-kMaxSide));
    for (const NodeId term : terms) total = builder.apply(Opcode::add, total, term);
    const Boundary boundary = dice.boundary();
    seen.see("the long map", backend.map({shape, Precision::f32, builder.extract(total), inputs, boundary}), kExact);

    constexpr int kLimit = minivm::kMaxMargin;
    const NodeId computed = builder.apply(Opcode::bounded, builder.apply(Opcode::abs, a));
    const NodeId wide = builder.stencil(computed, {{-kLimit, kLimit, 1}, {kLimit, -kLimit, 2}});
    seen.see("the wide map", backend.map({shape, Precision::f32, builder.extract(wide), inputs, boundary}), kExact);
  });
}

TEST_CASE("noise is the same everywhere") {
  compare_with_ref(30, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(5) ? Shape{201, 203, 2} : dice.ragged_shape();
    const auto distribution = dice.pick({Noise::Distribution::uniform, Noise::Distribution::normal});
    const Noise noise{shape, dice.precision(), distribution, random_key(dice.whole(0, 99), 0), dice.real(-1, 1), 3};
    const bool exact = distribution == Noise::Distribution::uniform;
    seen.see("noise", backend.noise(noise), exact ? kExact : rounding(noise.precision, 8));
  });
}

TEST_CASE("arrays are written and read by region") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{9, 21, 3};
    const auto region = [&] {
      return Region{dice.whole(0, 2), dice.whole(0, 4), dice.whole(0, 10), dice.whole(1, 5), dice.whole(1, 11)};
    };
    const auto array = std::const_pointer_cast<Array>(array_from(backend, shape, dice.precision(), [] { return 7; }));
    const Region written = region();
    std::vector<double> cells(written.cells());
    for (double& cell : cells) cell = dice.real(-1, 1);
    write_cells(*array, written, cells);
    seen.see("the array", array, kExact);
    for (const double cell : read_cells(*array, region())) seen.see("a cell of the region", cell, kExact);
  });
}

TEST_CASE("an array that cannot fit is an error, after which the back end still works") {
  for (const Subject& subject : subjects()) {
    INFO(subject.name);
    CHECK_THROWS_AS(subject.backend->allocate({1 << 20, 1 << 20}, Precision::f64), Error);
    const ArrayPtr ones = array_from(*subject.backend, {5, 5}, Precision::f32, [] { return 1; });
    CHECK(subject.backend->reduce(copy_of(ones), Reduction::sum) == 25);
  }
}

}  // namespace
}  // namespace cnum::test
