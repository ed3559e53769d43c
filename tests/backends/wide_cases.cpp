#include "tests/backends/wide_cases.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "backends/ir/minivm_builder.h"
#include "backends/ref/ref.h"
#include "tests/backends/subjects.h"

namespace cnum::test::wide {
namespace {

using minivm::NodeId;
using minivm::Opcode;

ArrayPtr wide_operand(Backend& backend, Dice& dice, const Shape& shape, Precision precision, Cells kind) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  const double odd = dice.pick({std::numeric_limits<double>::quiet_NaN(), kInfinite, -kInfinite});
  const int rarity = dice.pick({0, 0, 1500});
  const double extreme = dice.pick({1e-30, 1e33});
  const Index spike = dice.whole(0, static_cast<int>(shape.cells()) - 1);
  const auto plain = [&](Index cell) -> double {
    const Index col = cell % shape.width;
    if (kind == Cells::constant) return 0.7;
    if (kind == Cells::whole) return dice.whole(-3, 3);
    if (kind == Cells::large_whole) return dice.whole(0, 1500);
    if (kind == Cells::mostly_whole) return cell == spike ? 0.3 : dice.whole(0, 3);
    if (kind == Cells::patch) return col < 9 && cell % shape.plane_cells() < 9 * shape.width ? dice.real(0, 1) : 0;
    if (kind == Cells::spike) return cell == spike ? 1e15 : dice.real(0, 1);
    if (kind == Cells::fading) return std::exp(-0.3 * static_cast<double>(col));
    return dice.real(-1, 1) * (kind == Cells::extreme ? extreme : 1);
  };
  Index cell = 0;
  return array_from(backend, shape, precision, [&] {
    const double value = plain(cell++);
    return rarity != 0 && dice.one_in(rarity) ? odd : value;
  });
}

Shape wide_shape(Dice& dice) {
  return dice.pick<Shape>({{64, 64}, {90, 96}, {67, 83}, {50, 61, 2}, {40, 160}, {173, 41}, {20, 160, 2}});
}

}  // namespace

Taps wide_taps(Dice& dice, Weights kind, int least) {
  const auto side = [&] { return least + dice.whole(0, 3); };
  const Margin reach{side(), side(), side(), side()};
  const bool is_separable = kind >= Weights::separable;
  const auto draw = [&] {
    if (kind == Weights::whole || kind == Weights::whole_separable) return dice.pick({-2.0, 1.0, 3.0, 7.0});
    return static_cast<double>(static_cast<float>(dice.real(kind == Weights::signed_ ? -0.1 : 0.001, 0.1)));
  };
  std::vector<double> across(reach.left + reach.right + 1);
  std::ranges::generate(across, draw);
  Taps taps;
  for (int down = -reach.up; down <= reach.down; ++down) {
    const double factor = draw();
    for (int right = -reach.left; right <= reach.right; ++right) {
      if (!is_separable && dice.one_in(9)) continue;
      taps.push_back({down, right, is_separable ? factor * across[right + reach.left] : draw()});
    }
  }
  return taps;
}

Map stencil_map(const Taps& taps, const ArrayPtr& operand, const Boundary& boundary) {
  minivm::Builder builder;
  const NodeId sum = builder.stencil(builder.input(0), taps);
  return {operand->shape(), operand->precision(), builder.extract(sum), {operand}, boundary};
}

SumCase::SumCase(int number, Weights of_weights, Cells of_cells, std::optional<Shape> given)
    : seed(number), weights(of_weights), kind(of_cells), dice_(seed) {
  shape = given.value_or(wide_shape(dice_));
  precision = dice_.precision();
  boundary = dice_.boundary();
  taps = wide_taps(dice_, weights);
}

std::string SumCase::description() const {
  return fmt::format("seed {}, {}, {} bytes, boundary {}, weights {}, cells {}", seed, to_string(shape),
                     cell_bytes(precision), static_cast<int>(boundary.kind), static_cast<int>(weights),
                     static_cast<int>(kind));
}

Map SumCase::map_on(Backend& backend) const {
  Dice dice = dice_;
  return stencil_map(taps, wide_operand(backend, dice, shape, precision, kind), boundary);
}

std::function<void(const std::vector<double>&)> SumCase::checker() const {
  const std::unique_ptr<Backend> ref = make_ref_backend();
  const Map map = map_on(*ref);
  const std::vector<double> expected = read_cells(*ref->map(map));
  const auto over_terms = [&](auto weigh, auto of_cell) {
    Taps weighed = taps;
    for (Tap& tap : weighed) tap.weight = weigh(tap.weight);
    const std::vector<double> cells = read_cells(*map.inputs.front());
    auto next = cells.begin();
    const ArrayPtr array = array_from(*ref, shape, Precision::f64, [&] { return of_cell(*next++); });
    return read_cells(*ref->map(stencil_map(weighed, array, {boundary.kind, of_cell(boundary.value)})));
  };
  const auto size = [](double number) { return std::abs(number); };
  const auto fraction = [](double number) { return number - std::floor(number); };
  const std::vector<double> sizes = over_terms(size, size);
  const bool are_whole = weights == Weights::whole || weights == Weights::whole_separable;
  const std::vector<double> fractions = are_whole ? over_terms(size, fraction) : sizes;

  const bool is_uneven = kind == Cells::patch || kind == Cells::fading || kind == Cells::extreme;
  const double relative =
      rounding(precision, is_uneven ? 20000 : 200).relative * (precision == Precision::f64 ? 16 : 1);
  return [=](const std::vector<double>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const bool is_exact = !std::isfinite(expected[i]) || (fractions[i] == 0 && sizes[i] < 0x1p24);
      const bool agrees = std::isnan(expected[i]) ? std::isnan(cells[i])
                          : is_exact              ? cells[i] == expected[i]
                                                  : std::abs(cells[i] - expected[i]) <= relative * sizes[i];
      if (!agrees) FAIL(fmt::format("cell {} is {}, not {}", i, cells[i], expected[i]));
    }
  };
}

Map nested_map(Backend& backend, int seed) {
  Dice dice(seed);
  Map map{dice.pick<Shape>({{64, 96}, {71, 73, 2}}), dice.precision(), {}, {}, dice.boundary()};
  map.boundary.value = std::round(map.boundary.value);
  for (int i = 0; i < 2; ++i) {
    map.inputs.push_back(
        array_from(backend, dice.operand_shape(map.shape), dice.precision(), [&] { return dice.whole(-2, 2); }));
  }
  minivm::Builder builder;
  const auto changed = [&](NodeId node, int how) {
    if (how == 0) return builder.apply(Opcode::subtract, builder.apply(Opcode::abs, node), builder.constant(3));
    if (how == 1) return builder.apply(Opcode::bounded, builder.apply(Opcode::max, node, builder.input(1)));
    if (how == 2) return builder.apply(Opcode::add, node, builder.apply(dice.pick({Opcode::row, Opcode::col})));
    if (how == 3) return builder.neighbour(node, -2, 3);
    if (how == 4) return builder.apply(Opcode::sign, builder.stencil(node, wide_taps(dice, Weights::whole)));
    return node;
  };
  const NodeId operand = changed(changed(builder.input(0), dice.whole(0, 3)), seed % 6);
  const Taps taps = wide_taps(dice, dice.one_in(4) ? Weights::whole_separable : Weights::whole, 16);
  map.program = builder.extract(changed(builder.stencil(operand, taps), dice.whole(0, 3)));
  return map;
}

Gene wide_gene(Backend& backend, int seed, const Shape& shape, bool feeds_back) {
  Dice dice(seed);
  Gene gene{{shape, dice.precision(), dice.boundary(), dice.pick({Method::euler, Method::euler, Method::heun})}, 0.1};
  const auto array = [&] { return dice.array(backend, gene.stepping.shape, gene.stepping.precision, 1.5); };
  gene.feedback = feeds_back ? wide_taps(dice, Weights::signed_, 12) : dice.taps(seed % 2, 1);
  gene.control = wide_taps(dice, Weights::signed_, 12);
  gene.input = array();
  gene.start = array();
  gene.bias = dice.one_in(2) ? Field(array()) : Field(0.2);
  return gene;
}

}  // namespace cnum::test::wide
