// Selections on every back end, against `ref`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

void see_selection(Backend& backend, Dice& dice, Observations& seen, const Shape& shape, int rarity) {
  const Precision precision = dice.precision();
  // With many ties, and with neighbours that differ in the last bits alone.
  const auto value = [&] {
    const double sign = dice.pick({-1.0, 1.0});
    if (dice.one_in(3)) return sign * std::pow(10, dice.real(-30, 30));
    if (dice.one_in(2)) return sign * (1 + dice.whole(0, 40) * rounding(precision, 1).relative);
    return sign * dice.pick({0.0, 1.0, 2.5, 1e-40, HUGE_VAL, std::nan("")});
  };
  const auto tag = [&] { return dice.one_in(rarity) ? dice.pick({1.0, 0.01}) : dice.pick({0.0, -1.0, std::nan("")}); };
  Selection selection{array_from(backend, shape, precision, value), array_from(backend, shape, precision, tag)};
  seen.describe(fmt::format("{}, one in {} tagged", to_string(shape), rarity));
  for (const std::string name : {"table", "top"}) {
    if (name == "top") selection.top = dice.pick<Index>({1, 2, 10, 300, shape.cells(), Index{1} << 53});
    if (const ArrayPtr table = backend.perform(selection)) seen.see(name, table, kExact);
  }
}

TEST_CASE("selections from ragged images, with no, few or all cells tagged") {
  compare_with_ref(60, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape = dice.one_in(5) ? dice.long_shape() : dice.ragged_shape();
    see_selection(backend, dice, seen, {shape.height, shape.width}, dice.pick({1, 2, 30, 1000}));
  });
}

TEST_CASE("a selection that is shared among threads") {
  compare_with_ref(1, [](Backend& backend, Dice& dice, Observations& seen) {
    see_selection(backend, dice, seen, {501, 523}, 7);
  });
}

}  // namespace
}  // namespace cnum::test
