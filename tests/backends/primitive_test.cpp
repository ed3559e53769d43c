// Labels, votes and scattering on every back end, against `ref`.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

ArrayPtr random_tags(Backend& backend, Dice& dice, const Shape& shape, double share) {
  return array_from(backend, {shape.height, shape.width}, dice.precision(), [&] {
    return dice.real(0, 1) < share ? dice.pick({1.0, 0.01}) : dice.pick({0.0, -1.0, std::nan("")});
  });
}

TEST_CASE("regions are numbered in reading order, at any density") {
  compare_with_ref(80, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(20) ? Shape{150, 131} : dice.one_in(8) ? dice.long_shape() : dice.ragged_shape();
    const ArrayPtr tags = random_tags(backend, dice, shape, dice.pick({0.0, 0.2, 0.4, 0.6, 1.0}));
    seen.see("labels", backend.perform(Labelling{tags, dice.one_in(2)}), kExact);
  });
}

TEST_CASE("every true cell votes once for each angle") {
  compare_with_ref(16, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(8) ? Shape{3, 600} : dice.ragged_shape();
    seen.see("votes", backend.perform(Voting{random_tags(backend, dice, shape, dice.pick({0.0, 0.1, 1.0}))}), kExact);
  });
}

TEST_CASE("scattering folds the cells of each index, in runs or not") {
  compare_with_ref(80, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.ragged_shape();
    const Precision precision = dice.precision();
    const int rows = dice.pick({1, 3, 40, 3000});
    const int run = dice.pick({1, 9});
    int index = 0;
    const Reduction reduction = dice.pick({Reduction::sum, Reduction::min, Reduction::max});
    const Scattering scattering{dice.spoiled_array(backend, shape, precision),
                                array_from(backend, shape, precision,
                                           [&] { return dice.one_in(run) ? index = dice.whole(0, rows - 1) : index; }),
                                rows, reduction, reduction == Reduction::sum && dice.one_in(2)};
    seen.see("the column", backend.perform(scattering), rounding(precision, 200));
  });
}

TEST_CASE("a pattern may have any bits") {
  compare_with_ref(40, [](Backend& backend, Dice& dice, Observations& seen) {
    const auto cares = static_cast<std::uint64_t>(dice.whole(0, 15) << dice.pick({0, 3, 20}));
    const Matching matching{
        array_from(backend, {5, 37}, dice.precision(), [&] { return dice.whole(-(1 << 24), 1 << 24); }),
        dice.whole(0, 1 << 24) & cares, cares};
    const ArrayPtr tags = backend.perform(matching);
    const std::vector<double> numbers = read_cells(*matching.input);
    const std::vector<double> found = read_cells(*tags);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      REQUIRE(found[i] == ((static_cast<std::uint64_t>(std::llround(numbers[i])) & cares) == matching.ones ? 1 : 0));
    }
    seen.see("tags", tags, kExact);
  });
}

TEST_CASE("distances and measures of regions agree") {
  compare_with_ref(20, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{dice.whole(1, 40), dice.pick({1, 7, 90, 4100})};
    const Precision precision = dice.precision();
    const int rarity = dice.pick({2, 30, 3000});
    const ArrayPtr tags =
        array_from(backend, shape, precision, [&] { return dice.one_in(rarity) ? -1 : dice.whole(1, 5); });
    seen.see("the distances", backend.perform(DistanceTransform{tags}), rounding(precision, 2));
    seen.see("the measures", backend.perform(Measuring{tags, 6}), kExact);
  });
}

}  // namespace
}  // namespace cnum::test
