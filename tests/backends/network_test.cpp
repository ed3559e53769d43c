// Genes and dynamics on every back end, against `ref`. Weights and times are such that rounding errors do not grow.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <limits>

#include "backends/base/error.h"
#include "tests/backends/random_networks.h"

namespace cnum::test {
namespace {

constexpr double kRoundingUnits = 200;

void see_result(const Run::Result& result, bool with_state, Observations::Tolerance tolerance, Observations& seen) {
  if (result.output) seen.see("y", result.output, tolerance);
  if (result.output && !with_state) return;
  for (const ArrayPtr& layer : result.layers) seen.see("x", layer, tolerance);
}

// Takes up to `most_steps` in a few stretches, and looks at a cell between them.
template <class Operation>
void see_run(Backend& backend, const Operation& operation, Dice& dice, int most_steps, Observations& seen,
             double rounding_units = kRoundingUnits) {
  const Shape& shape = operation.stepping.shape;
  const auto tolerance = rounding(operation.stepping.precision, rounding_units);
  const std::unique_ptr<Run> run = backend.start(operation);
  int steps = dice.whole(0, most_steps);
  seen.describe(fmt::format("{} steps", steps));
  while (dice.one_in(2)) {
    const int row = dice.whole(0, static_cast<int>(shape.height) - 1);
    const Run::Probe probe = run->probe(row, dice.whole(0, static_cast<int>(shape.width) - 1));
    seen.see("the probed x", probe.state, tolerance);
    seen.see("the probed y", probe.output, tolerance);
    const int stretch = dice.whole(0, steps);
    run->advance(stretch);
    steps -= stretch;
  }
  const bool with_state = !dice.one_in(4);
  see_result(run->finish(steps, with_state), with_state, tolerance, seen);
}

// In f64, where a rate is all but never within rounding of the tolerance.
void see_settling(Run& run, const Shape& shape, Dice& dice, Observations& seen) {
  for (int look = 0; look < 12; ++look) {
    seen.see(fmt::format("settled at look {}", look), is_settled(run, shape, dice.pick({0.3, 0.03, 0.003})) ? 1 : 0,
             kExact);
    run.advance(dice.whole(1, 4));
  }
}

template <class Draw>
auto in_doubles(Draw draw) {
  auto operation = draw();
  while (operation.stepping.precision != Precision::f64) operation = draw();
  return operation;
}

TEST_CASE("genes agree on small images") {
  compare_with_ref(500, [](Backend& backend, Dice& dice, Observations& seen) {
    see_run(backend, random_gene(backend, dice, dice.ragged_shape(), 7, seen), dice, 8, seen);
  });
}

TEST_CASE("numbers that vary reach each stage of each step, and the measure") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    Dynamics dynamics = random_dynamics(backend, dice, dice.one_in(8) ? Shape{70, 600} : dice.ragged_shape(), seen);
    Stepping& stepping = dynamics.stepping;
    if (stepping.method != Method::discrete && dice.one_in(3)) {
      stepping.method = dice.pick({Method::euler, Method::heun, Method::rk4, Method::merson, Method::chebyshev});
      stepping.stages = stepping.method == Method::chebyshev ? 4 : 0;
      stepping.estimates_error = true;
    }
    add_signals(dynamics);
    const std::unique_ptr<Run> run = backend.start(dynamics);
    for (int look = 0; look < 2; ++look) {
      run->advance(dice.whole(1, 3));
      seen.see("the speed", run->measure(ir::kSpeed, HUGE_VAL, Rect::of(stepping.shape)),
               rounding(stepping.precision, 10 * kRoundingUnits));
    }
    see_result(run->finish(dice.whole(0, 2), true), true, rounding(stepping.precision, kRoundingUnits), seen);
  });
}

TEST_CASE("every method agrees on its steps and on their errors") {
  compare_with_ref(80, [](Backend& backend, Dice& dice, Observations& seen) {
    Dynamics dynamics = random_dynamics(backend, dice, dice.ragged_shape(), seen);
    Stepping& stepping = dynamics.stepping;
    stepping.method = dice.pick({Method::euler, Method::heun, Method::rk4, Method::merson, Method::chebyshev});
    if (stepping.method == Method::chebyshev) stepping.stages = dice.pick({2, 3, 4, 7});
    stepping.estimates_error = !dice.one_in(4);
    seen.describe(fmt::format("method {} of {} stages", static_cast<int>(stepping.method), stepping.stages));
    see_run(backend, dynamics, dice, 3, seen);
  });
}

TEST_CASE("symmetric and separable templates agree") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = random_gene(backend, dice, dice.one_in(10) ? dice.long_shape() : dice.ragged_shape(), 1, seen);
    const int radius = dice.whole(1, 4);
    const bool mirrored = dice.one_in(2);
    const bool separable = !mirrored || dice.one_in(2);
    std::vector<double> factors(2 * radius + 1);
    for (double& factor : factors) factor = dice.real(-1, 1) / (2 * radius + 1);
    gene.feedback.clear();
    for (int down = -radius; down <= radius; ++down) {
      for (int right = -radius; right <= radius; ++right) {
        const double across = factors[radius + (mirrored ? std::abs(right) : right)];
        gene.feedback.push_back(
            {down, right, across * factors[separable ? radius + down : std::abs(down) + std::abs(right)]});
      }
    }
    see_run(backend, gene, dice, 5, seen);
  });
}

TEST_CASE("full 5 x 5 templates agree, mirrored or not") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    // Their own loops take whole groups of rows.
    const Shape shape = dice.one_in(8) ? dice.long_shape() : Shape{Index{4} * dice.whole(1, 8), dice.whole(16, 70)};
    Gene gene = random_gene(backend, dice, shape, 0, seen);
    gene.stepping.method = Method::euler;
    gene.stepping.mask.reset();
    gene.output.reset();
    const bool mirrored = dice.one_in(2);
    Matrix weights{5, 5, std::vector<double>(25)};
    for (int i = 0; i < 25; ++i)
      weights.entries[i] = mirrored && i % 5 > 2 ? weights.entries[i + 4 - 2 * (i % 5)] : dice.real(-0.07, 0.07);
    gene.feedback = taps_of(weights);
    see_run(backend, gene, dice, 20, seen);
  });
}

TEST_CASE("genes agree over several tiles and passes") {
  compare_with_ref(36, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = random_gene(backend, dice, dice.long_shape(), 2, seen);
    gene.stepping.step = 0.1;  // Slow enough for an early mistake to last.
    see_run(backend, gene, dice, gene.stepping.method == Method::euler ? 70 : 12, seen);
  });
}

TEST_CASE("genes agree where four tiles meet") {
  using Kind = Boundary::Kind;
  for (const auto kind : {Kind::fixed, Kind::zeroflux, Kind::nearest, Kind::periodic}) {
    compare_with_ref(1, [&](Backend& backend, Dice& dice, Observations& seen) {
      const Shape shape{1029, 541};
      Gene gene{{shape, Precision::f32, {kind, 0.5}, Method::euler, 0.9}};
      gene.feedback = {{-1, -1, 0.3}, {-1, 1, -0.2}, {1, -1, 0.2}, {1, 1, 0.3}};
      gene.start = dice.array(backend, shape, Precision::f32, 2);
      see_result(backend.start(gene)->finish(5, true), true, rounding(Precision::f32, 20), seen);
    });
  }
}

TEST_CASE("a value crosses tiles at full speed, in every direction") {
  compare_with_ref(24, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.pick<Shape>({{20, 700}, {1100, 20}, {130, 140}});
    Gene gene{{shape, dice.precision(), dice.boundary(), Method::euler, 1}};
    const int speed = dice.pick({1, 1, 2, 45});
    gene.feedback = {{speed * dice.whole(-1, 1), speed * dice.whole(-1, 1), -1}};
    gene.start = array_from(backend, shape, gene.stepping.precision, [&] { return dice.whole(-8, 8) / 8.0; });
    see_result(backend.start(gene)->finish(speed > 2 ? 3 : 65, true), true, kExact, seen);
  });
}

TEST_CASE("a mirror turns a reach to one side into one to the other") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(2) ? dice.ragged_shape() : dice.pick<Shape>({{9, 1025}, {1100, 20}, {129, 140}});
    const Stepping stepping{
        shape, Precision::f64, {Boundary::Kind::zeroflux}, dice.pick({Method::euler, Method::heun}), 1};
    const auto one_tap = [&] { return Taps{{dice.whole(-9, 9), dice.whole(-9, 9), -0.9}}; };
    const ArrayPtr start = dice.array(backend, shape, stepping.precision, 1);
    Gene gene{stepping, 0, one_tap(), one_tap()};
    gene.input = gene.start = start;
    if (dice.one_in(2)) gene.output = random_output(dice);
    see_run(backend, gene, dice, 6, seen);

    minivm::Builder builder;
    const NodeId x = builder.input(0);
    const NodeId there = builder.apply(Opcode::bounded, builder.stencil(x, one_tap()));
    const NodeId rate = builder.apply(Opcode::subtract, builder.stencil(there, one_tap()), x);
    Dynamics dynamics{stepping};
    dynamics.rates = builder.extract(rate);
    dynamics.inputs = {start};
    see_run(backend, dynamics, dice, 4, seen);
    seen.see("the rate", backend.map({shape, stepping.precision, dynamics.rates, {start}, stepping.boundary}),
             rounding(stepping.precision, 16));
  });
}

TEST_CASE("an output function has its boundary below the image, wherever the bands of rows end") {
  for (Index height = 300; height < 320; ++height) {
    compare_with_ref(1, [&](Backend& backend, Dice& dice, Observations& seen) {
      const Shape shape{height, 120};
      Gene gene{{shape, Precision::f64, {Boundary::Kind::fixed, 0.5}, Method::euler, 0.5}};
      gene.feedback = {{-1, 0, 0.3}, {1, 0, 0.6}};
      gene.output = minivm::unary(Opcode::abs);
      gene.start = dice.array(backend, shape, Precision::f64, 1);
      see_result(backend.start(gene)->finish(3, true), true, rounding(Precision::f64, 20), seen);
    });
  }
}

TEST_CASE("fixed-point genes give the same bits") {
  compare_with_ref(80, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = random_gene(backend, dice, dice.ragged_shape(), 2, seen);
    gene.stepping.method = Method::euler;
    gene.bits = dice.pick({1, 4, 8, kMaxFractionBits});
    see_run(backend, gene, dice, 12, seen, 0);
  });
}

TEST_CASE("genes with mismatch agree") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = random_gene(backend, dice, dice.ragged_shape(), 1, seen);
    gene.mismatch = {0.05, static_cast<std::uint64_t>(dice.whole(1, 9))};
    see_run(backend, gene, dice, 4, seen);
  });
}

TEST_CASE("dynamics agree") {
  compare_with_ref(300, [](Backend& backend, Dice& dice, Observations& seen) {
    const bool large = dice.one_in(15);
    const Shape shape = large ? dice.long_shape() : dice.ragged_shape();
    see_run(backend, random_dynamics(backend, dice, shape, seen), dice, large ? 12 : 5, seen);
  });
}

TEST_CASE("networks settle at the same step") {
  compare_with_ref(100, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.ragged_shape();
    if (dice.one_in(3)) {
      see_settling(*backend.start(in_doubles([&] { return random_dynamics(backend, dice, shape, seen); })), shape, dice,
                   seen);
    } else {
      Gene gene = in_doubles([&] { return random_gene(backend, dice, shape, 1, seen); });
      gene.z *= dice.pick({1, 10});  // A strong drive holds cells that still move.
      if (dice.one_in(5)) gene.mismatch = {0.05, 1};
      see_settling(*backend.start(gene), shape, dice, seen);
    }
  });
}

TEST_CASE("a run shows its state, measures a part, and goes on from a state that it is given") {
  compare_with_ref(120, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(12) ? dice.long_shape() : dice.ragged_shape();
    const std::unique_ptr<Run> run =
        dice.one_in(3) ? backend.start(in_doubles([&] { return random_dynamics(backend, dice, shape, seen); }))
                       : backend.start(in_doubles([&] { return random_gene(backend, dice, shape, 2, seen); }));
    const auto tolerance = rounding(Precision::f64, 10 * kRoundingUnits);
    for (int round = 0; round < 2; ++round) {
      run->advance(dice.whole(0, 3));
      Run::Result shown = run->show(dice.one_in(2));
      see_result(shown, true, tolerance, seen);
      const Index top = dice.whole(0, static_cast<int>(shape.height) - 1);
      const Index left = dice.whole(0, static_cast<int>(shape.width) - 1);
      const Rect part{.top = top, .bottom = std::min(shape.height, top + 5), .left = left, .right = shape.width};
      seen.see("the speed of a part", run->measure(ir::kSpeed, HUGE_VAL, part), tolerance);
      if (dice.one_in(3)) continue;
      for (ArrayPtr& layer : shown.layers)
        layer = array_from(backend, shape, Precision::f64, [&] { return dice.real(-2, 2); });
      run->set_state(shown.layers);
    }
    see_result(run->finish(dice.whole(0, 3), true), true, tolerance, seen);
  });
}

TEST_CASE("a plan serves again with other numbers, even while an earlier run of it goes on") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.ragged_shape();
    Gene gene = random_gene(backend, dice, shape, 2, seen);
    Dynamics dynamics = random_dynamics(backend, dice, shape, seen);
    const std::unique_ptr<Run> earlier = backend.start(gene);
    earlier->advance(1);
    for (int round = 0; round < 2; ++round) {
      gene.z = dice.real(-0.5, 0.5);
      gene.stepping.step = dynamics.stepping.step = dice.real(0.1, 1);
      for (Tap& tap : gene.feedback) tap.weight *= -0.9;
      for (Tap& tap : gene.control) tap.weight *= 0.7;
      for (double& number : dynamics.rates.parameters) number *= -0.8;
      see_run(backend, gene, dice, 3, seen);
      see_run(backend, dynamics, dice, 3, seen);
    }
    see_result(earlier->finish(2, true), true, rounding(gene.stepping.precision, kRoundingUnits), seen);
  });
}

TEST_CASE("one moving cell keeps a large network from being settled") {
  compare_with_ref(6, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{150, 600, 2};
    Gene gene{{shape, Precision::f32, {Boundary::Kind::fixed, 0}, Method::euler, 1}};
    gene.feedback = {{dice.pick({-40, 40}), 0, 1}};  // The cell jumps from row to row until it leaves.
    int countdown = dice.whole(0, static_cast<int>(shape.cells()) - 1);
    gene.start = array_from(backend, shape, Precision::f32, [&] { return countdown-- == 0 ? 0.5 : 0; });
    const std::unique_ptr<Run> run = backend.start(gene);
    for (int step = 0; step < 5; ++step, run->advance(1))
      seen.see("settled", is_settled(*run, shape, 1e-4) ? 1 : 0, kExact);
  });
}

TEST_CASE("a state that is not finite is reported, wherever it is") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(6) ? dice.long_shape() : dice.ragged_shape();
    Gene gene = random_gene(backend, dice, shape, 1, seen);
    int countdown = dice.whole(0, static_cast<int>(shape.cells()) - 1);
    const double bad = dice.pick({std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()});
    gene.start = array_from(backend, shape, gene.stepping.precision, [&] { return countdown-- == 0 ? bad : 0; });
    const int steps = dice.whole(0, 9);
    CHECK_THROWS_AS(backend.start(gene)->finish(steps, false), Diverged);
  });
}

TEST_CASE("too long a step diverges, and leaves denormal numbers working") {
  for (const Subject& subject : subjects()) {
    INFO(subject.name);
    Gene gene{{{70, 70}, Precision::f32, {}, Method::euler, 5}};
    gene.start = 1.0;
    CHECK_THROWS_AS(subject.backend->start(gene)->advance(100), Diverged);
    const volatile float smallest = std::numeric_limits<float>::min();
    CHECK(smallest / 2 > 0);
  }
}

}  // namespace
}  // namespace cnum::test
