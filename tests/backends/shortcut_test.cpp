// Genes for which a back end may skip work, against `ref`: uncoupled genes, and waves through cells that rest.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "backends/base/error.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using Kind = Boundary::Kind;
using Tolerance = Observations::Tolerance;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

template <class Draw>
ArrayPtr image_for(Backend& backend, const Gene& gene, Draw draw) {
  return array_from(backend, gene.stepping.shape, gene.stepping.precision, draw);
}

// `odd` in one cell, and `usual` in the others.
ArrayPtr image_with_one(Backend& backend, const Gene& gene, Dice& dice, double odd, double usual) {
  int countdown = dice.whole(0, static_cast<int>(gene.stepping.shape.cells()) - 1);
  return image_for(backend, gene, [&] { return countdown-- == 0 ? odd : usual; });
}

void describe(const Gene& gene, Observations& seen) {
  const Stepping& stepping = gene.stepping;
  seen.describe(fmt::format("{}, {} bytes, boundary {}, step {}, mask {}, {} taps", to_string(stepping.shape),
                            cell_bytes(stepping.precision), static_cast<int>(stepping.boundary.kind), stepping.step,
                            stepping.mask != nullptr, gene.feedback.size()));
}

void see_probe(Run& run, const Shape& shape, Dice& dice, Tolerance tolerance, Observations& seen) {
  const int row = dice.whole(0, static_cast<int>(shape.height) - 1);
  const Run::Probe probe = run.probe(row, dice.whole(0, static_cast<int>(shape.width) - 1));
  seen.see("the probed x", probe.state, tolerance);
  seen.see("the probed y", probe.output, tolerance);
}

void see_end(Run& run, int steps, bool with_state, Tolerance tolerance, Observations& seen) {
  const Run::Result result = run.finish(steps, with_state);
  seen.see("y", result.output, tolerance);
  if (with_state) seen.see("x", result.layers.front(), tolerance);
}

// Takes the steps at once or in a few stretches, and looks at a cell between them.
void see_run(Backend& backend, const Gene& gene, int steps, Dice& dice, Tolerance tolerance, Observations& seen) {
  describe(gene, seen);
  const std::unique_ptr<Run> run = backend.start(gene);
  while (dice.one_in(2)) {
    const int stretch = dice.whole(0, steps);
    run->advance(stretch);
    steps -= stretch;
    see_probe(*run, gene.stepping.shape, dice, tolerance, seen);
  }
  see_end(*run, steps, dice.one_in(2), tolerance, seen);
}

// As the VM settles a run.
void see_settling(Backend& backend, const Gene& gene, int most_steps, Tolerance tolerance, Observations& seen) {
  describe(gene, seen);
  const std::unique_ptr<Run> run = backend.start(gene);
  run->advance(0);
  int taken = 0;
  while (taken < most_steps && !is_settled(*run, gene.stepping.shape, 1e-3)) {
    const int stretch = std::clamp(taken / 4, 1, 5);
    run->advance(stretch);
    taken += stretch;
  }
  seen.see("the steps to settle", taken, kExact);
  see_end(*run, 0, true, tolerance, seen);
}

bool diverges(Backend& backend, const Gene& gene, int steps, bool in_advance) {
  try {
    const std::unique_ptr<Run> run = backend.start(gene);
    if (in_advance) {
      run->advance(steps);
    } else {
      run->finish(steps, false);
    }
  } catch (const Diverged&) {
    return true;
  }
  return false;
}

// Its drive is a sum of multiples of 1/64, and so is exact; X0 is grey or saturated.
Gene uncoupled_gene(Backend& backend, Dice& dice, const Shape& shape, Precision precision) {
  const auto eighths = [&](int most) { return dice.whole(-most, most) / 8.0; };
  Gene gene{{shape, precision, dice.boundary(), Method::euler, dice.pick({0.1, 0.25, 0.5, 1.0})}, eighths(8)};
  const auto field = [&](int most) -> Field {
    if (dice.one_in(3)) return eighths(most);
    return array_from(backend, dice.operand_shape(shape), precision, [&] { return eighths(most); });
  };
  if (!dice.one_in(8)) gene.feedback = {{0, 0, dice.pick({-0.75, 0.5, 1.0, 1.0, 2.0, 3.0})}};
  gene.control = dice.taps(dice.pick({0, 1, 1, 2, 5}), 1);
  for (Tap& tap : gene.control) tap.weight = dice.pick({-1.0, -0.125, 0.25, 2.0});
  gene.input = field(8);
  gene.start = field(dice.pick({8, 24}));
  gene.bias = field(4);
  if (dice.one_in(4)) gene.stepping.mask = dice.array(backend, shape, precision, 1);
  return gene;
}

// Leaves no cell of such a gene at an unstable equilibrium, which only steps of a power of two hit on every back end.
void avoid_equilibria(Gene& gene) { gene.z += 1.0 / 128; }

TEST_CASE("uncoupled genes agree for every centre weight, step and time") {
  compare_with_ref(240, [](Backend& backend, Dice& dice, Observations& seen) {
    const bool large = dice.one_in(16);
    const Shape shape = !large ? dice.ragged_shape() : dice.one_in(2) ? dice.long_shape() : Shape{150, 256};
    Gene gene = uncoupled_gene(backend, dice, shape, dice.precision());
    avoid_equilibria(gene);
    const int steps = dice.whole(0, large ? 6 : dice.pick({3, 20, 150}));
    see_run(backend, gene, steps, dice, rounding(gene.stepping.precision, 8000), seen);
  });
}

TEST_CASE("uncoupled cells that overshoot and turn back agree") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = uncoupled_gene(backend, dice, dice.ragged_shape(), Precision::f64);
    const bool long_step = dice.one_in(2);
    gene.stepping.step = long_step ? dice.pick({1.25, 1.5, 2.5}) : dice.pick({0.5, 1.0});
    if (!long_step) gene.feedback = {{0, 0, dice.pick({-1.5, -4.0})}};
    see_run(backend, gene, dice.whole(1, 12), dice, rounding(Precision::f64, 1000), seen);
  });
}

TEST_CASE("uncoupled cells stay on a threshold or an unstable equilibrium, however long the run") {
  compare_with_ref(16, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene{{{3, 37}, dice.precision(), {}, Method::euler, dice.pick({0.5, 1.0})}};
    gene.feedback = {{0, 0, 3}};
    gene.control = {{0, 0, -2}};  // x' is 0 where x = u.
    const auto draw = [&] { return dice.whole(-2, 2) / 2.0; };
    gene.input = image_for(backend, gene, draw);
    gene.start = image_for(backend, gene, draw);
    see_run(backend, gene, 1100, dice, rounding(gene.stepping.precision, 100), seen);
  });
}

TEST_CASE("uncoupled genes settle at the same step") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = uncoupled_gene(backend, dice, dice.ragged_shape(), Precision::f64);
    avoid_equilibria(gene);
    if (dice.one_in(5)) gene.stepping.step = 1.5;
    see_settling(backend, gene, gene.stepping.step > 1 ? 20 : 120, rounding(Precision::f64, 8000), seen);
  });
}

TEST_CASE("one slow cell keeps a large uncoupled gene from being settled") {
  compare_with_ref(3, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene{{{300, 400}, Precision::f32, {}, Method::euler, 1}};
    gene.feedback = {{0, 0, 1}};
    gene.bias = image_with_one(backend, gene, dice, 0.25, 1);
    see_settling(backend, gene, 9, kExact, seen);
  });
}

// All cells rest at -1 but for a seed at 1. A cell turns to 1 when one that it reads has, unless U walls it off.
Gene wave_gene(Backend& backend, Dice& dice, Precision precision, double step, int radius) {
  const Shape shape{dice.pick<Index>({47, 64, 73}), dice.pick<Index>({129, 160, 175}), dice.pick<Index>({1, 1, 1, 2})};
  Gene gene{{shape, precision, {dice.boundary().kind, dice.pick({-1.0, -1.25})}, Method::euler, step}};
  gene.feedback = {{-radius, dice.whole(-radius, radius)},
                   {0, -dice.whole(1, radius)},
                   {0, 0, 2},
                   {0, radius},
                   {dice.whole(1, radius), dice.whole(-radius, radius)}};
  gene.z = 4.5;  // A goal of -1.5 at rest.
  gene.control = {{0, 0, -10}};
  gene.input = image_for(backend, gene, [&] { return dice.one_in(5) ? 1 : 0; });
  int countdown = dice.whole(0, static_cast<int>(shape.cells()) - 1);
  gene.start =
      image_for(backend, gene, [&] { return --countdown < 0 && countdown > -4 ? 2 : dice.whole(-12, -4) / 4.0; });
  return gene;
}

void add_bias_or_mask(Backend& backend, Gene& gene, Dice& dice) {
  if (dice.one_in(2)) gene.bias = image_for(backend, gene, [&] { return dice.whole(-2, 1) / 4.0; });
  if (dice.one_in(2)) gene.stepping.mask = image_for(backend, gene, [&] { return dice.one_in(9) ? 0 : 1; });
}

// A front's cells are unstable while they turn, and pass their errors on.
Tolerance wave_rounding(Precision precision) { return rounding(precision, precision == Precision::f32 ? 2e4 : 1e6); }

TEST_CASE("a wave agrees when it is stopped half way") {
  compare_with_ref(14, [](Backend& backend, Dice& dice, Observations& seen) {
    const double step = dice.pick({0.1, 0.3, 0.5, 1.0});
    Gene gene = wave_gene(backend, dice, step < 0.5 ? Precision::f64 : dice.precision(), step, dice.pick({1, 1, 2, 3}));
    add_bias_or_mask(backend, gene, dice);
    see_run(backend, gene, dice.whole(50, 90), dice, wave_rounding(gene.stepping.precision), seen);
  });
}

TEST_CASE("a wave runs through cells that rest exactly on a threshold") {
  compare_with_ref(3, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = wave_gene(backend, dice, Precision::f64, dice.pick({0.5, 1.0}), 1);
    gene.z = 5;
    see_run(backend, gene, 40, dice, wave_rounding(gene.stepping.precision), seen);
  });
}

TEST_CASE("a wave settles at the same step") {
  compare_with_ref(4, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = wave_gene(backend, dice, Precision::f64, 1, 3);
    add_bias_or_mask(backend, gene, dice);
    see_settling(backend, gene, 200, kExact, seen);
  });
}

Rect some_area(const Shape& shape, Dice& dice) {
  const auto start = [&](Index size) {
    return dice.pick<Index>({0, size - 2, dice.whole(0, static_cast<int>(size) - 1)});
  };
  const Rect area{0, dice.pick<Index>({1, 3, 11}), 0, dice.pick<Index>({1, 3, 21})};
  return area.moved(start(shape.height), start(shape.width)).within(Rect::of(shape));
}

TEST_CASE("a wave is read, written and measured in parts, as a cluster does") {
  compare_with_ref(12, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = wave_gene(backend, dice, Precision::f64, dice.pick({0.3, 1.0}), dice.pick({1, 1, 2}));
    add_bias_or_mask(backend, gene, dice);
    describe(gene, seen);
    const Shape& shape = gene.stepping.shape;
    const Tolerance tolerance = wave_rounding(Precision::f64);
    const auto some_region = [&] {
      const Rect area = some_area(shape, dice);
      return Region{dice.whole(0, static_cast<int>(shape.channels) - 1), area.top, area.left, area.height(),
                    area.width()};
    };
    const std::unique_ptr<Run> run = backend.start(gene);
    run->advance(32);
    for (int round = 0; round < 5; ++round) {
      run->advance_unchecked(dice.whole(1, 4));
      const Arrays state = run->borrow_state();
      for (const double x : read_cells(*state.front(), some_region())) seen.see("a borrowed x", x, tolerance);
      const Region region = some_region();
      std::vector<double> cells(region.cells());
      for (double& x : cells) x = dice.pick({-2.0, -2.0, 0.5, 3.0});
      write_cells(*std::const_pointer_cast<Array>(state.front()), region, cells);
      run->set_state(state);
      for (const Rect& area :
           {some_area(shape, dice), Rect{0, 2, 0, 2}.moved(region.row, region.col).within(Rect::of(shape))})
        seen.see("the speed of a part", run->measure(ir::kSpeed, HUGE_VAL, area), tolerance);
    }
    see_end(*run, 3, true, tolerance, seen);
  });
}

TEST_CASE("a cell that is not finite is reported if it is written among cells that rest") {
  compare_with_ref(3, [](Backend& backend, Dice& dice, Observations& /*seen*/) {
    const std::unique_ptr<Run> run = backend.start(wave_gene(backend, dice, dice.precision(), 0.5, 1));
    run->advance(32);
    const Arrays state = run->borrow_state();
    write_cells(*std::const_pointer_cast<Array>(state.front()), {.row = 20, .col = 70},
                std::vector{dice.pick({HUGE_VAL, kNaN})});
    run->set_state(state);
    run->advance_unchecked(dice.whole(0, 2));
    CHECK_THROWS_AS(run->advance(0), Diverged);
  });
}

TEST_CASE("a wave that stirs most of the image agrees, before and after") {
  compare_with_ref(4, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene = wave_gene(backend, dice, Precision::f64, 0.1, 9);
    gene.stepping.boundary.kind = Kind::periodic;
    see_run(backend, gene, dice.pick({60, 170}), dice, wave_rounding(Precision::f64), seen);
  });
}

TEST_CASE("a pulse meets the boundary, and wakes the same cells on each lap") {
  compare_with_ref(24, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{dice.pick<Index>({40, 41, 43}), dice.pick<Index>({112, 113, 125})};
    Gene gene{{shape,
               Precision::f64,
               {dice.pick({Kind::zeroflux, Kind::nearest, Kind::periodic, Kind::periodic})},
               Method::euler,
               dice.pick({0.75, 1.0})}};
    gene.feedback = {{dice.pick({-2, -1, 0, 1, 2}), dice.pick({-3, -2, 2, 3}), 8}};
    gene.start = image_with_one(backend, gene, dice, 5, -1);
    see_run(backend, gene, 130, dice, wave_rounding(Precision::f64), seen);
  });
}

TEST_CASE("shortcuts report a state or a drive that is not finite, unless the mask hides the drive") {
  compare_with_ref(48, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene{{{41, 115}, dice.precision(), {Kind::zeroflux}, Method::euler, 0.5}, 2};
    gene.feedback = {{0, dice.whole(0, 1), 2}};
    gene.start = 1.0;
    Field& spoilt = dice.one_in(3) ? gene.start : gene.bias;
    const double bad = dice.pick({HUGE_VAL, -HUGE_VAL, kNaN});
    Dice same_place = dice;
    spoilt = image_with_one(backend, gene, dice, bad, 1);
    if (dice.one_in(2)) gene.stepping.mask = image_with_one(backend, gene, dice.one_in(2) ? same_place : dice, 0, 1);
    const int steps = dice.pick({0, 1, 33, 33});
    describe(gene, seen);
    seen.see("diverged", diverges(backend, gene, steps, dice.one_in(2)) ? 1 : 0, kExact);
  });
}

}  // namespace
}  // namespace cnum::test
