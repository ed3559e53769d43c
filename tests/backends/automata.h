// Rules on images of few states, for the tests of bit planes.
#pragma once

#include "backends/ir/minivm_builder.h"
#include "tests/backends/dice.h"

namespace cnum::test {

using minivm::NodeId;
using States = std::vector<double>;

// A rule under construction, with the numbers that each of its inputs starts from.
struct Automaton : minivm::Builder {
  std::vector<States> states;
  std::vector<NodeId> results;

  NodeId image(States numbers) {
    states.push_back(std::move(numbers));
    return input(static_cast<int>(states.size()) - 1);
  }
  NodeId with(minivm::Opcode opcode, NodeId a, double number) { return apply(opcode, a, constant(number)); }
  NodeId square(NodeId operand, int radius, double centre, double weight = 1) {
    Taps taps;
    for (int down = -radius; down <= radius; ++down) {
      for (int right = -radius; right <= radius; ++right) {
        const double own = down == 0 && right == 0 ? centre : weight;
        if (own != 0) taps.push_back({down, right, own});
      }
    }
    return stencil(operand, taps);
  }

  Dynamics on(Backend& backend, Dice& dice, const Shape& shape, Precision precision, const Boundary& boundary) const {
    Dynamics loop{{shape, precision, boundary, Method::discrete, 1}, extract(results)};
    loop.stepping.is_exact = true;
    for (const States& numbers : states) {
      const auto draw = [&] { return numbers[dice.whole(0, static_cast<int>(numbers.size()) - 1)]; };
      loop.inputs.push_back(array_from(backend, dice.operand_shape(shape), precision, draw));
    }
    return loop;
  }
};

inline constexpr int kKnownRules = 10;

inline Automaton known_rule(int which) {
  using enum minivm::Opcode;
  Automaton a;
  if (which == 0) {  // Life.
    const NodeId x = a.image({0, 1});
    const NodeId n = a.square(x, 1, 0);
    a.results = {a.apply(logical_or, a.with(equal, n, 3), a.apply(logical_and, a.with(equal, n, 2), x))};
  } else if (which == 1) {  // A wide vote of -1 and +1.
    a.results = {a.apply(bipolar, a.square(a.image({-1, 1}), 3, 1))};
  } else if (which == 2) {  // Brian's Brain.
    const NodeId x = a.image({0, 1, 2});
    const NodeId firing = a.with(equal, x, 1);
    const NodeId born = a.apply(logical_and, a.with(equal, x, 0), a.with(equal, a.square(firing, 1, 0), 2));
    a.results = {a.apply(add, born, a.with(multiply, firing, 2))};
  } else if (which == 3) {  // A cyclic automaton.
    const NodeId x = a.image({0, 1, 2, 3, 4, 5});
    const NodeId next = a.with(modulo, a.with(add, x, 1), 6);
    NodeId votes = a.apply(equal, a.neighbour(x, 0, 1), next);
    for (const auto& [down, right] : {std::pair(0, -1), {1, 0}, {-1, 0}}) {
      votes = a.apply(add, votes, a.apply(equal, a.neighbour(x, down, right), next));
    }
    a.results = {a.apply(select, votes, next, x)};
  } else if (which == 4) {  // Parity, of second order.
    const NodeId x = a.image({0, 1});
    a.results = {a.with(modulo, a.apply(subtract, a.square(x, 1, 0), a.image({0, 1})), 2), x};
  } else if (which == 5) {  // An opening within a mask.
    const NodeId eroded = a.apply(bounded, a.with(greater, a.square(a.image({0, 1, 1, 1, 1}), 1, 1), 7.5));
    a.results = {a.apply(logical_and, a.square(eroded, 1, 1), a.image({0, 1, 1, 1, 1, 1}))};
  } else if (which == 6) {  // Dilation of grey levels.
    const NodeId x = a.image({0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8});
    a.results = {a.apply(min, a.apply(max, a.neighbour(x, 1, 2), a.neighbour(x, -1, 0)), a.neighbour(x, 0, -3))};
  } else if (which == 7) {  // A sandpile.
    const NodeId x = a.image({0, 1, 2, 3, 4, 5, 6, 7});
    const NodeId gain = a.stencil(a.with(greater, x, 3), {{-1, 0, 1}, {0, -1, 1}, {0, 1, 1}, {1, 0, 1}});
    a.results = {a.apply(add, a.with(modulo, x, 4), gain)};
  } else if (which == 8) {  // Levels that stay in bounds only because the rule looks at them.
    const NodeId x = a.image({0, 1, 2, 3, 4, 5, 6, 7});
    const NodeId n = a.square(a.with(greater, x, 2), 1, 0);
    const NodeId rise = a.apply(logical_and, a.with(less, x, 7), a.with(greater, n, 4));
    a.results = {a.apply(subtract, a.apply(add, x, rise), a.apply(logical_and, x, a.with(less, n, 4)))};
  } else {  // The sign of zero shows in a quotient.
    const NodeId x = a.image({-0.0, 0.0, 1});
    const NodeId is_positive = a.with(greater, a.apply(divide, a.constant(1), x), 0);
    a.results = {a.apply(select, a.with(greater, a.square(is_positive, 1, 1), 5), a.apply(negate, x), x)};
  }
  return a;
}

inline Automaton random_rule(Dice& dice) {
  using enum minivm::Opcode;
  Automaton a;
  const int layers = dice.pick({1, 1, 2, 3});
  std::vector<NodeId> pool;
  for (int count = layers + dice.whole(0, 1); count > 0; --count) {
    pool.push_back(a.image(dice.pick<States>({{0, 1}, {0, 1}, {-1, 1}, {0, 1, 2}, {1}, {-2, 0.5, 3, 4, 7}})));
  }
  const auto any = [&] {
    const auto last = static_cast<int>(pool.size()) - 1;
    return pool[std::max(dice.whole(0, last), dice.whole(0, last))];
  };
  const auto operand = [&] { return dice.one_in(3) ? a.constant(dice.pick({-1.0, 0.0, 1.0, 2.0, 4.5})) : any(); };
  const auto spread = [&] { return dice.one_in(2) ? a.apply(bounded, any()) : any(); };
  const auto make = [&] {
    switch (dice.whole(0, 8)) {
      case 0: {
        const NodeId x = spread();
        const int radius = dice.pick({1, 1, 2});
        const double centre = dice.pick({0.0, 1.0, -8.0});
        return a.square(x, radius, centre, dice.pick({1.0, 1.0, -2.0}));
      }
      case 1: {
        Taps taps = dice.taps(dice.whole(1, 2), 1);
        for (Tap& tap : taps) tap.weight = dice.pick({1.0, 1.0, -1.0, 2.0, 3.0, 0.5});
        return a.stencil(spread(), taps);
      }
      case 2: {
        const std::array shift{dice.whole(-2, 2), dice.pick({-35, -3, -1, -1, 0, 1, 1, 2, 5})};
        return a.neighbour(spread(), shift[0], shift[1]);
      }
      case 3: {
        const minivm::Opcode opcode = dice.pick({negate, abs, sat, sign, floor, bipolar, logical_not});
        return a.apply(opcode, any());
      }
      case 4: {
        const std::array operands{any(), operand(), operand()};
        return a.apply(dice.pick({select, select, clamp}), operands[0], operands[1], operands[2]);
      }
      default: {
        const std::array operands{any(), operand()};
        return a.apply(dice.pick({add, add, subtract, subtract, multiply, min, max, less, less_equal, greater,
                                  greater_equal, equal, not_equal, logical_and, logical_or}),
                       operands[0], operands[1]);
      }
    }
  };
  for (int layer = 0; layer < layers; ++layer) {
    for (int count = dice.whole(1, 7); count > 0; --count) pool.push_back(make());
    const NodeId whole = a.apply(floor, pool.back());
    a.results.push_back(
        dice.pick({a.with(greater, pool.back(), 0.5), a.apply(bipolar, pool.back()), a.with(modulo, whole, 2),
                   a.with(modulo, whole, 5), a.apply(clamp, whole, a.constant(-1), a.constant(2))}));
  }
  return a;
}

}  // namespace cnum::test
