// Wide stencils, which the CPU sums by factors or by Fourier transforms, against `ref`.
#include <doctest/doctest.h>

#include <numeric>

#include "backends/cpu/cpu.h"
#include "backends/cpu/wide/wide_stencils.h"
#include "backends/ref/ref.h"
#include "tests/backends/subjects.h"
#include "tests/backends/wide_cases.h"
#include "tests/support/sanitized.h"

namespace cnum::test::wide {
namespace {

// What is left of a Map of HostArrays, if any of its stencils is not summed tap by tap.
std::optional<Map> narrowed(const Map& map) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  cpu::Workers workers(1);
  return cpu::wide::CpuWideStencils(*backend, workers).narrowed(map);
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

void check_sums(const SumCase& sum) {
  INFO(sum.description());
  CHECK(narrowed(sum.map_on(*make_cpu_backend())));
  on_each_cpu([&](Backend& backend) { return read_cells(*backend.map(sum.map_on(backend))); }, sum.checker());
}

TEST_CASE("wide stencils: each sum is as good as its own terms allow") {
  for (int seed = 0; seed < (kSanitized ? 10 : 45); ++seed) {
    check_sums({seed, static_cast<Weights>(seed % 5), static_cast<Cells>(seed % 9)});
  }
}

TEST_CASE("wide stencils: an image of several tiles") {
  for (int seed = 0; seed < (kSanitized ? 1 : 3); ++seed) {
    check_sums({seed, static_cast<Weights>(seed), static_cast<Cells>(2 * seed),
                seed == 1 ? Shape{1103, 40} : Shape{40, 1103}});
  }
}

TEST_CASE("wide stencils: of computed values, and within expressions") {
  for (int seed = 0; seed < (kSanitized ? 4 : 24); ++seed) {
    INFO("seed ", seed);
    const auto cells = [&](Backend& backend) {
      const Map map = nested_map(backend, seed);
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
      const std::unique_ptr<Run> run = backend.start(wide_gene(backend, seed, {96, 96}, feeds_back));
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
