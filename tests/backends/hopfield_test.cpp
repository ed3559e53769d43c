// Hopfield memories on every back end, against `ref`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using HopfieldRule = HopfieldTraining::Rule;

// Some are new, and some are an earlier one or its negative, with no, one or a few cells changed.
std::vector<double> related_patterns(Dice& dice, const Shape& shape) {
  const auto cells = static_cast<int>(shape.plane_cells());
  std::vector<double> patterns;
  for (int k = 0; k < shape.channels; ++k) {
    const bool is_new = k == 0 || !dice.one_in(3);
    const int earlier = is_new ? 0 : dice.whole(0, k - 1);
    const double sign = dice.pick({-1.0, 1.0});
    for (int i = 0; i < cells; ++i)
      patterns.push_back(is_new ? dice.pick({-1.0, 1.0}) : sign * patterns[earlier * cells + i]);
    for (int changes = dice.pick({0, 1, 5}); changes > 0; --changes)
      patterns[k * cells + dice.whole(0, cells - 1)] *= -1;
  }
  return patterns;
}

void see_recall(Backend& backend, Dice& dice, Observations& seen, const ArrayPtr& net, const ArrayPtr& probe) {
  for (const auto mode : {HopfieldRecall::Mode::synchronous, HopfieldRecall::Mode::asynchronous}) {
    const std::string name = mode == HopfieldRecall::Mode::synchronous ? "sync " : "async ";
    const Recollection result = backend.recall({mode, net, probe, dice.pick({1, 2, 12, 12})});
    seen.see(name + "state", result.state, kExact);
    seen.see(name + "passes", static_cast<double>(result.passes), kExact);
    seen.see(name + "ending", static_cast<double>(result.ending), kExact);
  }
}

void train_and_recall(Backend& backend, Dice& dice, Observations& seen, HopfieldRule rule, const Shape& shape) {
  const Precision precision = dice.precision();
  seen.describe(fmt::format("rule {} on {}", static_cast<int>(rule), to_string(shape)));
  const std::vector<double> patterns = related_patterns(dice, shape);
  const ArrayPtr net = backend.perform(HopfieldTraining{
      rule, array_from(backend, shape, precision, [next = patterns.begin()]() mutable { return *next++; })});
  seen.see("net", net,
           rule == HopfieldRule::hebb ? kExact : rounding(precision, precision == Precision::f32 ? 2 : 4096));

  const int rarity = dice.pick({2, 5, 40});
  const double damage = dice.pick({-1.0, -1.0, 0.0, -0.25});
  auto next = patterns.begin();
  see_recall(backend, dice, seen, net, array_from(backend, {shape.height, shape.width}, precision, [&] {
               return *next++ * (dice.one_in(rarity) ? damage : 1);
             }));
}

TEST_CASE("Hopfield: each rule on small images, also with more patterns than cells") {
  compare_with_ref(45, [](Backend& backend, Dice& dice, Observations& seen) {
    const HopfieldRule rule = dice.pick({HopfieldRule::hebb, HopfieldRule::storkey, HopfieldRule::projection});
    const Index count = dice.pick<Index>({1, 2, 3, 6, rule == HopfieldRule::storkey ? 9 : 37});
    train_and_recall(backend, dice, seen, rule, {dice.whole(1, 7), dice.whole(1, 11), count});
  });
}

TEST_CASE("Hopfield: factors that are long enough to be shared among threads") {
  compare_with_ref(3, [](Backend& backend, Dice& dice, Observations& seen) {
    const HopfieldRule rule = dice.pick({HopfieldRule::hebb, HopfieldRule::projection});
    train_and_recall(backend, dice, seen, rule, {dice.whole(80, 99), 131, 13});
  });
}

TEST_CASE("Hopfield: any matrix, with more cells than a block has threads") {
  compare_with_ref(2, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape image{dice.whole(16, 17), 17};
    const Precision precision = dice.precision();
    const ArrayPtr net = array_from(backend, matrix_shape(image), precision, [&] { return dice.whole(-2, 2); });
    see_recall(backend, dice, seen, net, array_from(backend, image, precision, [&] { return dice.whole(-1, 1); }));
  });
}

}  // namespace
}  // namespace cnum::test
