// Seeded genes and dynamics, whose rounding errors do not grow.
#pragma once

#include <fmt/format.h>

#include "backends/ir/minivm_builder.h"
#include "backends/ir/passes/sides.h"
#include "tests/backends/subjects.h"

namespace cnum::test {

using minivm::NodeId;
using minivm::Opcode;

inline Stepping random_stepping(Backend& backend, Dice& dice, const Shape& shape, Observations& seen) {
  Stepping stepping{shape, dice.precision(), dice.boundary(),
                    dice.pick({Method::euler, Method::euler, Method::euler, Method::heun, Method::rk4}),
                    dice.pick({0.1, 0.3, 1.0})};
  if (dice.one_in(4)) stepping.mask = dice.array(backend, shape, stepping.precision, 1);
  seen.describe(fmt::format("{}, {} bytes, boundary {}, method {}, step {}, mask {}", to_string(shape),
                            cell_bytes(stepping.precision), static_cast<int>(stepping.boundary.kind),
                            static_cast<int>(stepping.method), stepping.step, stepping.mask != nullptr));
  return stepping;
}

inline Sides random_sides(Dice& dice) {
  Sides sides{{dice.boundary(), dice.boundary(), dice.boundary(), dice.boundary()}};
  for (std::size_t side = 0; side < sides.of.size(); ++side) {
    if (sides.of[side].kind == Boundary::Kind::periodic)
      sides.of[side] = sides.of[side ^ 1U] = {Boundary::Kind::periodic};
  }
  return sides;
}

// Adds to the first rate a number that changes within each step, and a random one that changes with the steps.
inline void add_signals(Dynamics& dynamics) {
  minivm::Parameters& numbers = dynamics.rates.parameters;
  const auto first = static_cast<minivm::ParameterId>(numbers.size());
  numbers.insert(numbers.end(), {0, 0, 4096});
  const NodeId rate = dynamics.rates.results.front();
  static_cast<minivm::Graph&>(dynamics.rates) = rewritten(
      dynamics.rates,
      [&, graph = minivm::Graph(dynamics.rates)](minivm::GraphBuilder& b, const minivm::Node& node,
                                                 NodeId id) -> std::optional<NodeId> {
        if (id != rate) return std::nullopt;
        const NodeId cell = b.apply(
            Opcode::add, b.apply(Opcode::multiply, b.apply(Opcode::row), b.parameter(first + 2)), b.apply(Opcode::col));
        const NodeId draw = b.apply(Opcode::normal, cell, b.parameter(first + 1), b.parameter(first + 2));
        return b.apply(Opcode::add, b.copy(node, graph), b.apply(Opcode::multiply, b.parameter(first), draw));
      });
  const bool knows_alone = !dynamics.stepping.estimates_error && dynamics.stepping.method <= Method::rk4;
  dynamics.signals = {{first, first + 1}, [=](const Instant& instant, std::span<double> values) {
                        values[0] = 0.1 * std::sin(static_cast<double>(instant.step) + instant.share) +
                                    (knows_alone ? 0.02 * instant.alone : 0);
                        values[1] = static_cast<double>(7 * instant.step);
                      }};
}

inline minivm::Program random_output(Dice& dice) {
  minivm::Builder builder;
  const NodeId x = builder.input(0);
  const NodeId size = builder.apply(Opcode::add, builder.apply(Opcode::abs, x), builder.constant(1));
  const NodeId beside = builder.stencil(x, {{dice.whole(-2, 2), dice.whole(-2, 2)}});
  return builder.extract(dice.pick({builder.apply(Opcode::divide, x, size), builder.apply(Opcode::max, x, beside),
                                    builder.apply(Opcode::abs, x), builder.constant(0.5), x, beside}));
}

inline Gene random_gene(Backend& backend, Dice& dice, const Shape& shape, int most_radius, Observations& seen) {
  Gene gene{random_stepping(backend, dice, shape, seen), dice.real(-0.5, 0.5)};
  gene.feedback = dice.taps(std::min(most_radius, dice.pick({0, 1, 1, 1, 1, 2, 3, 7})), 0.95);
  if (!dice.one_in(4)) gene.control = dice.taps(dice.whole(0, 2), 2);
  if (dice.one_in(3)) gene.output = random_output(dice);
  const auto field = [&](int number_one_in, double amplitude) -> Field {
    if (dice.one_in(number_one_in)) return dice.real(-amplitude, amplitude);
    return dice.array(backend, shape, gene.stepping.precision, amplitude);
  };
  gene.input = field(4, 1);
  gene.start = field(4, 2);
  gene.bias = field(2, 0.5);
  if (most_radius > 1 && reach_of(gene.feedback).widest() <= 3 && dice.one_in(6)) {
    gene.sides = random_sides(dice);
    gene.stepping.boundary = ir::base_of({&*gene.sides, 1});
    seen.describe("own sides");
  }
  seen.describe(fmt::format("{} taps, own output {}", gene.feedback.size(), gene.output.has_value()));
  return gene;
}

// Each layer decays, and is pulled by bounded functions of the inputs and of their neighbours.
inline Dynamics random_dynamics(Backend& backend, Dice& dice, const Shape& shape, Observations& seen) {
  Dynamics dynamics{random_stepping(backend, dice, shape, seen)};
  const bool discrete = dice.one_in(5);
  if (discrete) dynamics.stepping.method = Method::discrete;
  const int layers = dice.whole(1, 3);
  const int inputs = layers + dice.whole(0, 2);
  for (int i = 0; i < inputs; ++i)
    dynamics.inputs.push_back(dice.array(backend, shape, dynamics.stepping.precision, 2));

  minivm::Builder builder;
  std::vector<NodeId> rates;
  for (int layer = 0; layer < layers; ++layer) {
    NodeId pull = builder.input(dice.whole(0, inputs - 1));
    for (int depth = dice.whole(0, 2); depth > 0; --depth) {
      if (dice.one_in(2)) pull = builder.apply(dice.pick({Opcode::sat, Opcode::tanh, Opcode::abs}), pull);
      if (dice.one_in(3)) pull = builder.apply(Opcode::bounded, pull);
      pull = builder.stencil(pull, dice.one_in(8) ? Taps{{dice.whole(-20, 20), dice.whole(-40, 40)}} : dice.taps(1, 1));
      if (dice.one_in(2)) pull = builder.apply(Opcode::min, pull, builder.input(dice.whole(0, inputs - 1)));
    }
    rates.push_back(discrete ? pull : builder.apply(Opcode::subtract, pull, builder.input(layer)));
  }
  dynamics.rates = builder.extract(rates);
  seen.describe(fmt::format("{} layers, discrete {}, reach {}", layers, discrete, reach_of(dynamics.rates).widest()));
  return dynamics;
}

}  // namespace cnum::test
