// Loops of assignments on images of few states, which the CPU runs on bit planes.
#include <doctest/doctest.h>

#include "backends/ir/minivm_builder.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using minivm::NodeId;
using minivm::Opcode;
using States = std::vector<double>;

bool has_bit_planes(const Backend& backend) { return backend.name() == "cpu" || backend.name() == "mc"; }

// A rule under construction, with the numbers that each of its inputs starts from.
struct Automaton : minivm::Builder {
  std::vector<States> states;
  std::vector<NodeId> results;

  NodeId image(States numbers) {
    states.push_back(std::move(numbers));
    return input(static_cast<int>(states.size()) - 1);
  }
  NodeId with(Opcode opcode, NodeId a, double number) { return apply(opcode, a, constant(number)); }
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

constexpr int kKnownRules = 10;

Automaton known_rule(int which) {
  using enum Opcode;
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

Automaton random_rule(Dice& dice) {
  using enum Opcode;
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
        const Opcode opcode = dice.pick({negate, abs, sat, sign, floor, bipolar, logical_not});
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

Boundary whole_boundary(Dice& dice) { return {dice.boundary().kind, dice.pick({0.0, 0.0, 1.0, -1.0})}; }

void see_layers(const Run::Result& result, Observations& seen) {
  for (const ArrayPtr& layer : result.layers) seen.see("a layer", layer, kExact);
}

TEST_CASE("well-known automata run on bit planes") {
  compare_with_ref(5 * kKnownRules, [](Backend& backend, Dice& dice, Observations& seen) {
    const int which = dice.whole(0, kKnownRules - 1);
    const Shape shape{dice.pick<Index>({1, 2, 5, 19}), dice.pick<Index>({512, 513, 700}), dice.pick<Index>({1, 1, 2})};
    const Precision precision = dice.precision();
    const Boundary boundary{dice.boundary().kind};
    seen.describe("rule " + std::to_string(which) + " on " + to_string(shape));
    const std::unique_ptr<Run> run = backend.start(known_rule(which).on(backend, dice, shape, precision, boundary));
    see_layers(run->finish(dice.whole(1, 4), true), seen);
    INFO(seen.description());
    if (has_bit_planes(backend)) CHECK(run->path() == "bits");
  });
}

TEST_CASE("random rules of few states give the same cells on bit planes") {
  int runs = 0;
  int on_bits = 0;
  compare_with_ref(200, [&](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{dice.pick<Index>({1, 2, 3, 7, 18}), dice.pick<Index>({31, 64, 65, 97, 128, 191, 300}),
                      dice.pick<Index>({1, 1, 1, 2})};
    const Precision precision = dice.precision();
    const Boundary boundary = whole_boundary(dice);
    const Automaton rule = random_rule(dice);
    const std::unique_ptr<Run> run = backend.start(rule.on(backend, dice, shape, precision, boundary));
    run->advance(dice.whole(0, 1));
    see_layers(run->show(false), seen);
    see_layers(run->finish(dice.whole(1, 3), true), seen);
    runs += has_bit_planes(backend) ? 1 : 0;
    on_bits += has_bit_planes(backend) && run->path() == "bits" ? 1 : 0;
  });
  CHECK(2 * on_bits >= runs);
}

TEST_CASE("a run on bit planes can be measured, probed, and given cells that do not fit") {
  compare_with_ref(10, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{9, 200};
    const Boundary boundary = whole_boundary(dice);
    const Dynamics life = known_rule(0).on(backend, dice, shape, Precision::f32, boundary);
    const std::unique_ptr<Run> run = backend.start(life);
    run->advance(2);
    seen.see("a cell", run->probe(4, 101).state, kExact);
    run->advance(1);
    seen.see("the speed", run->measure(ir::kSpeed, HUGE_VAL, {.bottom = 1, .right = 3}), kExact);
    for (const int states : {3, 50, 2}) {
      run->set_state({array_from(backend, shape, Precision::f32, [&] { return dice.whole(0, states - 1); })});
      run->advance(2);
      see_layers(run->show(false), seen);
      if (has_bit_planes(backend)) CHECK((run->path() == "bits") == (states < 50));
    }
  });
}

TEST_CASE("bit planes are not used for a NaN, a count without end, or weights that round") {
  Automaton with_nan = known_rule(0);
  with_nan.states[0].push_back(NAN);
  Automaton counting;
  counting.results = {counting.with(Opcode::add, counting.image({0, 1}), 1)};
  Automaton mean;
  mean.results = {mean.with(Opcode::greater, mean.square(mean.image({0, 1}), 1, 1. / 9, 1. / 9), 1. / 3)};
  for (const Subject& subject : subjects()) {
    for (const Automaton* rule : {&with_nan, &counting, &mean}) {
      Dice dice(1);
      CHECK(subject.backend->start(rule->on(*subject.backend, dice, {4, 256}, Precision::f32, {}))->path() != "bits");
    }
  }
}

TEST_CASE("bit planes in many blocks and on several threads agree with floats") {
  for (const int which : {1, 5}) {
    std::vector<double> expected;
    for (const Subject& subject : subjects()) {
      if (!has_bit_planes(*subject.backend)) continue;
      Dice dice(which);
      Dynamics loop = known_rule(which).on(*subject.backend, dice, {which == 1 ? 700 : 9000, which == 1 ? 421 : 261},
                                           Precision::f32, {Boundary::Kind::periodic});
      const std::unique_ptr<Run> run = subject.backend->start(loop);
      loop.stepping.is_exact = false;
      if (expected.empty()) expected = read_cells(*subject.backend->start(loop)->finish(3, true).layers[0]);
      INFO(subject.name);
      CHECK((read_cells(*run->finish(3, true).layers[0]) == expected));
      CHECK(run->path() == "bits");
    }
  }
}

}  // namespace
}  // namespace cnum::test
