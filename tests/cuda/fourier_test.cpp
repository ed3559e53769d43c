// Wide stencils by Fourier transforms, on the emulator and on a GPU if there is one, against `ref`.
#include <doctest/doctest.h>

#include <numeric>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/cuda/wide/fourier_sum.h"
#include "backends/ref/ref.h"
#include "tests/backends/wide_cases.h"
#include "tests/support/sanitized.h"

namespace cnum::test::wide {
namespace {

#ifndef CNUM_GPU_ONLY
// With one processor, transforms pay on small images.
std::shared_ptr<cuda::Emulator> small_emulator(cuda::EmulatorOptions options = {}) {
  options.processors = 1;
  options.patience = HUGE_VAL;
  return cuda::make_emulator(options);
}
#endif

std::vector<std::shared_ptr<cuda::Device>> devices_for([[maybe_unused]] int seed) {
  std::vector<std::shared_ptr<cuda::Device>> devices;
#ifndef CNUM_GPU_ONLY
  devices.push_back(small_emulator({.backward = seed % 2 != 0}));
#endif
  try {
    devices.push_back(cuda::open_gpu());
  } catch (const Error&) {  // subjects() reports it.
  }
  return devices;
}

// By transforms, whatever they cost.
void check_transformed(const SumCase& sum) {
  INFO(sum.description());
  const auto check = sum.checker();
  for (const std::shared_ptr<cuda::Device>& device : devices_for(sum.seed)) {
    INFO(device->description().backend);
    const cuda::Context context(device, {});
    const bool is_periodic = sum.boundary.kind == Boundary::Kind::periodic;
    const cuda::TransformSize size = cuda::PaddedSum::size_for(sum.taps, sum.shape, sum.precision, is_periodic);
    cuda::PaddedSum padded(context, device->plan_transforms(size), sum.taps, sum.precision);
    check(read_cells(*padded.of(sum.map_on(*make_cuda_backend(device)).inputs.front(), sum.boundary)));
  }
}

bool are_close(const ArrayPtr& seen, const ArrayPtr& expected) {
  return std::ranges::equal(read_cells(*seen), read_cells(*expected),
                            [](double a, double b) { return std::abs(a - b) < 1e-5; });
}

ArrayPtr state_after_two_steps(Run& run) { return run.finish(2, true).layers.front(); }

constexpr std::array kEveryBoundary{Boundary::Kind::fixed, Boundary::Kind::zeroflux, Boundary::Kind::nearest,
                                    Boundary::Kind::periodic};

TEST_CASE("device transforms: each sum is as good as its own terms allow") {
  for (int seed = 0; seed < (kSanitized ? 9 : 108); ++seed) {
    SumCase sum(seed, static_cast<Weights>(seed / 36), static_cast<Cells>(seed % 9));
    sum.boundary.kind = kEveryBoundary[seed % 4];
    check_transformed(sum);
  }
}

TEST_CASE("device transforms: an image smaller than the stencil, or a boundary that is not finite") {
  for (int seed = 0; seed < (kSanitized ? 8 : 48); ++seed) {
    Dice dice(seed);
    SumCase sum(seed, dice.pick({Weights::signed_, Weights::whole}), dice.pick({Cells::noise, Cells::whole}),
                dice.ragged_shape());
    sum.boundary.kind = kEveryBoundary[seed % 4];
    if (seed % 8 == 0) {
      sum.shape = {40, 50};
      sum.boundary.value = dice.pick({std::numeric_limits<double>::quiet_NaN(), HUGE_VAL});
    }
    check_transformed(sum);
  }
}

TEST_CASE("device transforms: in a gene's A and B") {
  for (int seed = 0; seed < (kSanitized ? 2 : 9); ++seed) {
    INFO("seed ", seed);
    const bool feeds_back = seed % 3 != 0;
    for (const std::shared_ptr<cuda::Device>& device : devices_for(seed)) {
      const Index side = device->description().is_emulated() ? 96 : 640;
      const auto start = [&](Backend& backend) {
        return backend.start(wide_gene(backend, seed, {side, side}, feeds_back));
      };
      const std::unique_ptr<Backend> backend = make_cuda_backend(device);
      const std::unique_ptr<Run> run = start(*backend);
      CHECK((run->path() == "wide-stencils") == feeds_back);
      CHECK(are_close(state_after_two_steps(*run), state_after_two_steps(*start(*make_ref_backend()))));
      const auto* emulator = dynamic_cast<const cuda::Emulator*>(device.get());
      if (emulator != nullptr) CHECK(emulator->record().transforms > 0);
    }
  }
}

#ifndef CNUM_GPU_ONLY
TEST_CASE("device transforms: of computed values, and within expressions") {
  const auto emulator = small_emulator();
  const std::unique_ptr<Backend> backend = make_cuda_backend(emulator);
  const std::unique_ptr<Backend> ref = make_ref_backend();
  const int cases = kSanitized ? 4 : 24;
  int transformed = 0;
  for (int seed = 0; seed < cases; ++seed) {
    INFO("seed ", seed);
    const std::size_t before = emulator->record().transforms;
    const Map map = nested_map(*backend, seed);
    const std::vector<double> expected = read_cells(*ref->map(nested_map(*ref, seed)));
    REQUIRE(read_cells(*backend->map(map)) == expected);
    CHECK(backend->reduce(map, Reduction::sum) == std::accumulate(expected.begin(), expected.end(), 0.0));
    if (emulator->record().transforms > before) ++transformed;
  }
  CHECK(transformed >= cases / 4);  // The others have factors, or too few taps.
}

TEST_CASE("device transforms: a step is one transform each way, with no copy of weights or cells") {
  const auto emulator = small_emulator();
  const std::unique_ptr<Backend> backend = make_cuda_backend(emulator);
  Gene gene = wide_gene(*backend, 1, {96, 96}, true);
  gene.stepping.method = Method::euler;
  const std::unique_ptr<Run> run = backend->start(gene);
  run->advance(1);
  const cuda::Emulator::Record before = emulator->record();
  run->advance(3);
  CHECK(emulator->record().transforms == before.transforms + 6);
  CHECK(emulator->record().uploads == before.uploads);
  CHECK(emulator->record().downloads == before.downloads + 1);
}

TEST_CASE("device transforms: without them, or without room, sums go tap by tap") {
  const std::unique_ptr<Backend> ref = make_ref_backend();
  const ArrayPtr expected = state_after_two_steps(*ref->start(wide_gene(*ref, 1, {96, 96}, true)));
  for (const bool has_transforms : {false, true}) {
    const auto emulator = has_transforms ? small_emulator({.memory_bytes = std::size_t{900} << 10})
                                         : small_emulator({.has_transforms = false});
    const std::unique_ptr<Backend> backend = make_cuda_backend(emulator);
    std::vector<std::string> warnings;
    backend->on_warning = [&](std::string_view text) { warnings.emplace_back(text); };
    const std::unique_ptr<Run> run = backend->start(wide_gene(*backend, 1, {96, 96}, true));
    CHECK(run->path() != "wide-stencils");
    CHECK(are_close(state_after_two_steps(*run), expected));
    CHECK(emulator->record().transforms == 0);
    REQUIRE(warnings.size() == (has_transforms ? 0 : 1));
    if (!has_transforms) CHECK(warnings.front().starts_with("wide stencils run slowly without cuFFT: "));
  }
}
#endif

}  // namespace
}  // namespace cnum::test::wide
