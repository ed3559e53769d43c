// Wide stencils, which the CPU sums by factors or by Fourier transforms, against `ref`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>

#include "backends/cpu/cpu.h"
#include "backends/cpu/wide/wide_stencils.h"
#include "backends/ir/minivm_builder.h"
#include "backends/ref/ref.h"
#include "tests/backends/subjects.h"
#include "tests/support/sanitized.h"

namespace cnum::test::wide {
namespace {

using minivm::NodeId;
using minivm::Opcode;

enum class Weights : std::uint8_t { positive, signed_, whole, separable, whole_separable };
enum class Cells : std::uint8_t { noise, constant, whole, large_whole, mostly_whole, patch, spike, fading, extreme };

Taps wide_taps(Dice& dice, Weights kind, int least = 10) {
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

Map stencil_map(const Taps& taps, const ArrayPtr& operand, const Boundary& boundary) {
  minivm::Builder builder;
  const NodeId sum = builder.stencil(builder.input(0), taps);
  return {operand->shape(), operand->precision(), builder.extract(sum), {operand}, boundary};
}

// What is left of a Map of HostArrays, if any of its stencils is not summed tap by tap.
std::optional<Map> narrowed(const Map& map) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  cpu::Workers workers(1);
  return cpu::wide::WideStencils(*backend, workers).narrowed(map);
}

Shape wide_shape(Dice& dice) {
  return dice.pick<Shape>({{64, 64}, {90, 96}, {67, 83}, {50, 61, 2}, {40, 160}, {173, 41}, {20, 160, 2}});
}

// The same bits at any thread count, and check(cells) on each instruction set.
template <class Work, class Check>
void on_each_cpu(Work work, Check check) {
  std::vector<double> first;
  for (const Subject& subject : subjects()) {
    if (subject.backend->name() != "cpu" && subject.backend->name() != "mc") continue;
    INFO(subject.name);
    const std::vector<double> cells = work(*subject.backend);
    if (first.empty()) first = cells;
    if (subject.twin.empty()) {
      check(cells);
    } else {
      REQUIRE(std::memcmp(cells.data(), first.data(), cells.size() * sizeof(double)) == 0);
    }
  }
}

// Each cell is held to the size of its own terms. So zeros stay zeros, and a huge cell spoils nothing far from it.
void check_sums(std::uint64_t seed, Weights weights, Cells kind, std::optional<Shape> given = {}) {
  Dice dice(seed);
  const Shape shape = given.value_or(wide_shape(dice));
  const Precision precision = dice.precision();
  const Boundary boundary = dice.boundary();
  const Taps taps = wide_taps(dice, weights);
  INFO(fmt::format("seed {}, {}, weights {}, cells {}", seed, to_string(shape), static_cast<int>(weights),
                   static_cast<int>(kind)));
  const auto operand = [&](Backend& backend) {
    Dice own = dice;
    return wide_operand(backend, own, shape, precision, kind);
  };
  const auto sums = [&](Backend& backend) {
    return read_cells(*backend.map(stencil_map(taps, operand(backend), boundary)));
  };
  CHECK(narrowed(stencil_map(taps, operand(*make_cpu_backend()), boundary)));
  const std::unique_ptr<Backend> ref = make_ref_backend();
  const std::vector<double> expected = sums(*ref);
  const auto over_terms = [&](auto weigh, auto of_cell) {
    Taps weighed = taps;
    for (Tap& tap : weighed) tap.weight = weigh(tap.weight);
    const std::vector<double> cells = read_cells(*operand(*ref));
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
  on_each_cpu(sums, [&](const std::vector<double>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const bool is_exact = !std::isfinite(expected[i]) || (fractions[i] == 0 && sizes[i] < 0x1p24);
      const bool agrees = std::isnan(expected[i]) ? std::isnan(cells[i])
                          : is_exact              ? cells[i] == expected[i]
                                                  : std::abs(cells[i] - expected[i]) <= relative * sizes[i];
      if (!agrees) FAIL(fmt::format("cell {} is {}, not {}", i, cells[i], expected[i]));
    }
  });
}

TEST_CASE("wide stencils: each sum is as good as its own terms allow") {
  for (int seed = 0; seed < (kSanitized ? 10 : 45); ++seed) {
    check_sums(seed, static_cast<Weights>(seed % 5), static_cast<Cells>(seed % 9));
  }
}

TEST_CASE("wide stencils: an image of several tiles") {
  for (int seed = 0; seed < (kSanitized ? 1 : 3); ++seed) {
    check_sums(seed, static_cast<Weights>(seed), static_cast<Cells>(2 * seed),
               seed == 1 ? Shape{1103, 40} : Shape{40, 1103});
  }
}

TEST_CASE("wide stencils: of computed values, and within expressions") {
  for (int seed = 0; seed < (kSanitized ? 4 : 24); ++seed) {
    INFO("seed ", seed);
    const auto cells = [&](Backend& backend) {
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
      std::vector<double> seen = read_cells(*backend.map(map));
      if (backend.name() == "ref") return seen;
      CHECK(narrowed(map));
      CHECK(backend.reduce(map, Reduction::sum) == std::accumulate(seen.begin(), seen.end(), 0.0));
      return seen;
    };
    const std::vector<double> expected = cells(*make_ref_backend());
    on_each_cpu(cells, [&](const std::vector<double>& seen) { REQUIRE(seen == expected); });
  }
}

TEST_CASE("wide stencils: in a gene's A and B") {
  for (int seed = 0; seed < (kSanitized ? 3 : 9); ++seed) {
    INFO("seed ", seed);
    const bool feeds_back = seed % 3 != 0;
    const auto cells = [&](Backend& backend) {
      Dice dice(seed);
      Gene gene{{{96, 96}, dice.precision(), dice.boundary(), dice.pick({Method::euler, Method::euler, Method::heun})},
                0.1};
      const auto array = [&] { return dice.array(backend, gene.stepping.shape, gene.stepping.precision, 1.5); };
      gene.feedback = feeds_back ? wide_taps(dice, Weights::signed_) : dice.taps(seed % 2, 1);
      gene.control = wide_taps(dice, Weights::signed_);
      gene.input = array();
      gene.start = array();
      gene.bias = dice.one_in(2) ? Field(array()) : Field(0.2);
      const std::unique_ptr<Run> run = backend.start(gene);
      const Run::Result result = run->finish(2, true);
      CHECK((run->path() == "wide-stencils") == (feeds_back && backend.name() != "ref"));
      return read_cells(*result.layers.front());
    };
    const std::vector<double> expected = cells(*make_ref_backend());
    on_each_cpu(cells, [&](const std::vector<double>& seen) {
      REQUIRE(std::ranges::equal(seen, expected, [](double a, double b) { return std::abs(a - b) < 1e-5; }));
    });
  }
}

TEST_CASE("wide stencils: each goes the cheapest way") {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Dice dice(1);
  const auto stencils_left = [&](const Taps& taps, const Shape& shape) {
    const auto narrow = narrowed(stencil_map(taps, dice.array(*backend, shape, Precision::f32, 1), {}));
    return narrow ? narrow->program.stencils.size() : 1;
  };
  CHECK(stencils_left(wide_taps(dice, Weights::signed_), {67, 83}) == 0);
  CHECK(stencils_left(wide_taps(dice, Weights::separable), {67, 83}) == 2);
  CHECK(stencils_left(wide_taps(dice, Weights::signed_), {5, 5}) == 1);
}

}  // namespace
}  // namespace cnum::test::wide
