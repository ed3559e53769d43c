// Differential cases aimed at the seams and shortcuts of the CUDA kernels. Every back end runs them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "backends/ir/minivm_builder.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using minivm::NodeId;
using minivm::Opcode;

Stepping euler(const Shape& shape, Dice& dice, double step, Observations& seen) {
  Stepping stepping{shape, dice.precision(), dice.boundary(), Method::euler, step};
  seen.describe(fmt::format("{}, {} bytes, boundary {}, step {}", to_string(shape), cell_bytes(stepping.precision),
                            static_cast<int>(stepping.boundary.kind), step));
  return stepping;
}

void see_end(Run& run, int steps, Observations::Tolerance tolerance, Observations& seen) {
  const Run::Result result = run.finish(steps, true);
  seen.see("y", result.output, tolerance);
  seen.see("x", result.layers.front(), tolerance);
}

TEST_CASE("tiles clear of the rim agree, with rows aligned or not") {
  compare_with_ref(10, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene{euler({dice.whole(125, 135), dice.pick({252, 255, 266})}, dice, 0.5, seen)};
    const Stepping& stepping = gene.stepping;
    gene.feedback = dice.taps(dice.pick({1, 1, 2}), 0.95);
    gene.start = dice.array(backend, stepping.shape, stepping.precision, 2);
    gene.bias = dice.array(backend, stepping.shape, stepping.precision, 1);
    see_end(*backend.start(gene), dice.whole(1, 6), rounding(stepping.precision, 50), seen);
  });
}

TEST_CASE("an image on either side of one tile's size agrees") {
  compare_with_ref(24, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene{euler({dice.pick({8, 63, 64, 65}), dice.pick({63, 64, 65, 127, 128, 129})}, dice, 0.5, seen)};
    gene.feedback = dice.taps(dice.pick({1, 2}), 0.95);
    gene.start = dice.array(backend, gene.stepping.shape, gene.stepping.precision, 2);
    see_end(*backend.start(gene), dice.whole(1, 5), rounding(gene.stepping.precision, 50), seen);
  });
}

// Cells are held low until a neighbour rises, so nothing moves before a front from one of a few seeds arrives. A bias
// of -1 puts a cell beside a risen one exactly on the threshold, where it stays.
TEST_CASE("a wave wakes cells that were held") {
  compare_with_ref(12, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.pick<Shape>({{24, 400}, {300, 30}, {140, 150}});
    Gene gene{euler(shape, dice, dice.pick({1.0, 0.5}), seen)};
    const Precision precision = gene.stepping.precision;
    const int reach = dice.pick({-2, -1, 1, 2});
    const int aslant = dice.whole(-1, 1);
    gene.feedback = {{0, 0, 2}, shape.width > shape.height ? Tap{aslant, reach, 2} : Tap{reach, aslant, 2}};
    std::ranges::sort(gene.feedback);
    const int rarity = static_cast<int>(shape.cells() / 4);
    gene.start = array_from(backend, shape, precision, [&] { return dice.one_in(rarity) ? 1 : dice.whole(-3, -1); });
    gene.bias = array_from(backend, shape, precision, [&] { return dice.one_in(60) ? -1 : 2; });
    if (dice.one_in(3)) gene.stepping.mask = array_from(backend, shape, precision, [&] { return !dice.one_in(50); });
    const std::unique_ptr<Run> run = backend.start(gene);
    for (int look = 0; look < 2; ++look) {
      run->advance(dice.whole(3, 12));
      seen.see("settled", is_settled(*run, shape, 1e-3) ? 1 : 0, kExact);
    }
    see_end(*run, dice.whole(3, 12), rounding(precision, 200), seen);
  });
}

TEST_CASE("the test for settling sees one moving cell, on any side of a seam") {
  compare_with_ref(12, [](Backend& backend, Dice& dice, Observations& seen) {
    const bool tall = dice.one_in(2);
    const Shape shape = tall ? Shape{150, 4} : Shape{4, 150};
    Gene gene{euler(shape, dice, 1, seen)};
    gene.stepping.boundary.value = 0;
    const int reach = dice.pick({-2, -1, 1, 2});
    gene.feedback = {tall ? Tap{reach, 0} : Tap{0, reach}};  // The cell travels, and may leave.
    int countdown = dice.whole(0, static_cast<int>(shape.cells()) - 1);
    gene.start = array_from(backend, shape, gene.stepping.precision, [&] { return countdown-- == 0 ? 0.5 : 0; });
    const std::unique_ptr<Run> run = backend.start(gene);
    for (int look = 0; look < 40; ++look, run->advance(dice.whole(1, 3))) {
      seen.see("settled", is_settled(*run, shape, 1e-4) ? 1 : 0, kExact);
    }
  });
}

TEST_CASE("uncoupled cells that are held reach the same state, by every method") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    Gene gene{euler(dice.ragged_shape(), dice, dice.pick({0.05, 0.4, 1.0, 1.25}), seen)};
    Stepping& stepping = gene.stepping;
    stepping.method = dice.pick({Method::euler, Method::heun, Method::rk4});
    if (dice.one_in(3)) stepping.mask = dice.array(backend, stepping.shape, stepping.precision, 1);
    gene.feedback = {{0, 0, 0.5}};
    gene.control = dice.taps(dice.pick({1, 3}), 8);
    gene.input = dice.array(backend, stepping.shape, stepping.precision, 1);
    gene.start = dice.array(backend, stepping.shape, stepping.precision, 3);
    see_end(*backend.start(gene), dice.whole(9, 40), rounding(stepping.precision, 200), seen);
  });
}

TEST_CASE("a program may have more live values and inputs than a block has room for") {
  compare_with_ref(4, [](Backend& backend, Dice& dice, Observations& seen) {
    Map map{{37, 45}, dice.precision()};
    minivm::Builder builder;
    std::vector<NodeId> terms;
    for (int i = 0; i < 40; ++i) {
      map.inputs.push_back(array_from(backend, map.shape, dice.precision(), [&] { return dice.whole(-9, 9); }));
      terms.push_back(builder.apply(Opcode::abs, builder.input(i)));
    }
    // All terms are needed again after the first chain, so all are alive at its end.
    NodeId total = builder.constant(0);
    for (const Opcode opcode : {Opcode::add, Opcode::subtract}) {
      for (const NodeId term : terms) total = builder.apply(opcode, term, total);
    }
    map.program = builder.extract(total);
    seen.see("the map", backend.map(map), kExact);
    seen.see("the sum", backend.reduce(map, Reduction::sum), kExact);
  });
}

}  // namespace
}  // namespace cnum::test
