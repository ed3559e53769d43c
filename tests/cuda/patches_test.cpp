// Generated kernels for Steps, in the emulator.
#include <doctest/doctest.h>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/ref/ref.h"
#include "tests/cuda/benchmark_networks.h"
#include "tests/support/sanitized.h"

namespace cnum::test::patches {
namespace {

using Kind = Boundary::Kind;

Gene with_cells(Backend& backend, Gene gene) {
  gene.start = Dice(2).array(backend, gene.stepping.shape, Precision::f32, 2);
  return gene;
}

Dynamics with_cells(Backend& backend, Dynamics two_layers) {
  Dice dice(2);
  for (const double level : {0.5, 0.25}) {
    const auto draw = [&] { return level + dice.real(-0.1, 0.1); };
    two_layers.inputs.push_back(array_from(backend, two_layers.stepping.shape, Precision::f32, draw));
  }
  return two_layers;
}

// The speed and the state after each of two stretches. The second measures in its own launch.
std::vector<double> course_of(Backend& backend, const auto& network, int steps) {
  const std::unique_ptr<Run> run = backend.start(with_cells(backend, network));
  std::vector<double> seen;
  for (const int stretch : {1, steps}) {
    run->advance(stretch);
    seen.push_back(run->measure(ir::kSpeed, HUGE_VAL, Rect::of(network.stepping.shape)));
    for (const ArrayPtr& layer : run->show(false).layers)
      std::ranges::copy(read_cells(*layer), std::back_inserter(seen));
  }
  return seen;
}

// It forgets slowly, so a wrong cell shows at the end.
Gene drifting_gene(const Shape& shape, Kind boundary) {
  Gene gene = dense_gene(shape, 0, boundary);
  gene.stepping.step = 0.9;
  gene.stepping.boundary.value = 0.5;
  gene.feedback = {{-1, -1, 0.3}, {0, 1, -0.4}, {1, 0, 0.35}};
  return gene;
}

bool is_right_on(const std::shared_ptr<cuda::Emulator>& emulator, const auto& network, int steps) {
  try {
    return std::ranges::equal(course_of(*make_cuda_backend(emulator), network, steps),
                              course_of(*make_ref_backend(), network, steps),
                              [](double a, double b) { return std::abs(a - b) < 1e-5; });
  } catch (const Error&) {
    return false;
  }
}

TEST_CASE("generated kernels agree across tiles, rounds and launches, with each boundary") {
  for (const Kind boundary : {Kind::fixed, Kind::zeroflux, Kind::nearest, Kind::periodic}) {
    // With many processors all tiles run at once, and meet between rounds.
    for (const int processors : {1, 24}) {
      if (kSanitized && boundary != Kind::zeroflux) continue;
      INFO("boundary ", static_cast<int>(boundary), ", processors ", processors);
      const auto emulator =
          cuda::make_emulator({.backward = boundary >= Kind::nearest, .processors = processors, .patience = 0});
      CHECK(is_right_on(emulator, drifting_gene({150, boundary == Kind::nearest ? 301 : 300}, boundary), 25));
      CHECK((emulator->record().generated_launches == 2) == (processors > 1));
    }
  }
}

// A kernel that lacks a barrier may read anywhere, which a sanitizer would not let it finish.
TEST_CASE("the emulator catches the removal of each barrier from a generated kernel" * doctest::skip(kSanitized)) {
  Dynamics network = gray_scott({70, 150});
  network.stepping.boundary.kind = Kind::zeroflux;
  const auto passes = [&](bool backward, std::optional<cuda::BarrierSite> removed, auto look) {
    const auto emulator =
        cuda::make_emulator({.backward = backward, .processors = 6, .removed_barrier = removed, .patience = 0});
    const bool is_right = is_right_on(emulator, network, 40);
    look(emulator->record());
    return is_right;
  };
  const auto ignore = [](const cuda::Emulator::Record&) {};
  std::vector<cuda::BarrierSite> sites;
  REQUIRE(passes(false, {}, [&](const cuda::Emulator::Record& record) { sites = record.barrier_sites; }));
  REQUIRE(passes(true, {}, ignore));
  std::erase_if(sites, [](const cuda::BarrierSite& site) { return site.file != nullptr; });
  CHECK(sites.size() == 6);
  for (const cuda::BarrierSite& site : sites) {
    INFO("line ", site.line);
    CHECK(!(passes(false, site, ignore) && passes(true, site, ignore)));
  }
}

TEST_CASE("a small grid takes all its steps in one launch, which also finds whether they diverged") {
  const auto emulator = cuda::make_emulator({.processors = 16});
  const std::unique_ptr<Backend> backend = make_cuda_backend(emulator);
  const Dynamics dynamics = with_cells(*backend, gray_scott({96, 96}));
  const cuda::Emulator::Record before = emulator->record();
  backend->start(dynamics)->finish(100, true);
  const cuda::Emulator::Record& after = emulator->record();
  CHECK(after.generated_launches == 1);
  CHECK(after.launches == before.launches);
  CHECK(after.uploads == before.uploads);
  CHECK(after.downloads == 1);
  CHECK(after.downloaded_bytes == 6 * sizeof(double));
}

TEST_CASE("short work starts no compiler, and the change to a generated kernel alters no bit") {
  const Gene gene = drifting_gene({20, 30}, Kind::periodic);
  const auto patient = cuda::make_emulator({.patience = cuda::kUsualPatience});
  const auto hasty = cuda::make_emulator();
  CHECK((course_of(*make_cuda_backend(patient), gene, 100) == course_of(*make_cuda_backend(hasty), gene, 100)));
  CHECK(patient->record().loads == 0);
  CHECK(hasty->record().loads == 1);
}

}  // namespace
}  // namespace cnum::test::patches
