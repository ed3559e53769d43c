// What the emulator is for: finding the mistakes that a GPU would punish.
#include "backends/cuda/emulator/emulator.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/ref/ref.h"
#include "tests/cuda/benchmark_networks.h"
#include "tools/gpu/benchmark.h"
#include "tools/gpu/speed_sign.h"

namespace cnum::test {
namespace {

using cuda::make_emulator;

bool agree(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) < 1e-5; });
}

// Those with barriers, each large enough to reuse its shared memory.
std::vector<ArrayPtr> tensor_results(Backend& backend) {
  constexpr Precision kWide = Precision::f64;
  Dice dice(2);
  const ArrayPtr cells = array_from(backend, {4, 20, 9}, kWide, [&] { return dice.real(-1, 1); });
  const Product::Factor factor{cells, 0, 36, 1};
  const Convolution layer{.precision = kWide, .cols = {2}, .inputs = 9, .weights = std::vector(18, 1.0), .bias = {0}};
  return {backend.perform(Rearrangement{{36, 20}, kWide, {{cells, {36, 20}, {0, {1, 36}}, {0, {20, 1}}}}}),
          backend.perform(LineReduction{{20, 1}, kWide, {cells, 20, 36}}),
          backend.perform(Product{{20, 20}, kWide, 1, 20, 20, 36, factor, factor}), backend.prepare(layer)->run(cells)};
}

// Passes every barrier in the kernels that nvcc compiles.
std::vector<double> exercise(Backend& backend) {
  std::vector<double> seen;
  Dice dice(1);
  Gene gene = dense_gene({12, 12}, 1, Boundary::Kind::zeroflux);
  gene.start = dice.array(backend, gene.stepping.shape, Precision::f32, 2);
  const ArrayPtr x = backend.start(gene)->finish(4, true).layers.front();
  for (const double cell : read_cells(*x)) seen.push_back(cell);
  seen.push_back(
      backend.reduce({x->shape(), x->precision(), minivm::unary(minivm::Opcode::input), {x}}, Reduction::sum));
  const auto whole_numbers = [&](const Shape& size) {
    return array_from(backend, size, Precision::f64, [&] { return dice.whole(-2, 2); });
  };
  const ArrayPtr net = whole_numbers(matrix_shape({3, 9}));
  const Recollection recalled = backend.recall({HopfieldRecall::Mode::asynchronous, net, whole_numbers({3, 9})});
  for (const double spin : read_cells(*recalled.state)) seen.push_back(spin);
  for (const ArrayPtr& result : tensor_results(backend)) {
    for (const double number : read_cells(*result)) seen.push_back(number);
  }
  return seen;
}

TEST_CASE("the emulator catches the removal of each barrier") {
  const std::vector<double> expected = exercise(*make_ref_backend());
  const auto passes = [&](const std::shared_ptr<cuda::Emulator>& emulator) {
    try {
      return agree(exercise(*make_cuda_backend(emulator)), expected);
    } catch (const Error&) {
      return false;
    }
  };
  const auto whole = make_emulator();
  REQUIRE(passes(whole));
  REQUIRE(passes(make_emulator({.backward = true})));
  CHECK(whole->record().barrier_sites.size() == 9);
  for (const cuda::BarrierSite& site : whole->record().barrier_sites) {
    INFO(std::string(site.file), ":", site.line);
    CHECK(!(passes(make_emulator({.removed_barrier = site})) &&
            passes(make_emulator({.backward = true, .removed_barrier = site}))));
  }
}

TEST_CASE("a launch may reach each limit, and not pass it") {
  const auto emulator = make_emulator();
  const cuda::Random nothing{.noise = {.shape = {0, 0}}};
  emulator->launch({1, cuda::Random::kThreads, cuda::kMaxSharedBytes}, nothing);
  CHECK_THROWS_AS(emulator->launch({0, 1}, nothing), Error);
  CHECK_THROWS_AS(emulator->launch({cuda::kMaxBlocks + 1, 1}, nothing), Error);
  CHECK_THROWS_AS(emulator->launch({1, cuda::Random::kThreads + 1}, nothing), Error);
  CHECK_THROWS_AS(emulator->launch({1, 1, cuda::kMaxSharedBytes + 1}, nothing), Error);
}

TEST_CASE("memory that nothing has written holds NaN, fresh or from the pool") {
  const auto emulator = make_emulator();
  const auto backend = make_cuda_backend(emulator);
  CHECK(std::isnan(read_cells(*backend->allocate({}, Precision::f32)).front()));
  array_from(*backend, {}, Precision::f64, [] { return 1; });
  const std::size_t allocations = emulator->record().allocations;
  CHECK(std::isnan(read_cells(*backend->allocate({}, Precision::f64)).front()));
  CHECK(emulator->record().allocations == allocations);
}

TEST_CASE("the pool is bounded, and is emptied before memory runs out") {
  constexpr Index kBytes = 1 << 20;
  const auto emulator = make_emulator({.memory_bytes = kBytes});
  auto backend = make_cuda_backend(emulator);
  for (Index cells = 5000; cells < 5100; ++cells) backend->allocate({1, cells}, Precision::f32);
  CHECK(emulator->record().bytes_in_use > kBytes / 16);
  CHECK(emulator->record().bytes_in_use < kBytes / 7);

  ArrayPtr nearly_all = backend->allocate({1, kBytes / 4 - 100}, Precision::f32);
  Gene gene{{{30, 30}}};
  CHECK_THROWS_WITH_AS(backend->start(gene)->finish(1, true), doctest::Contains("out of memory"), Error);
  backend.reset();
  nearly_all.reset();
  CHECK(emulator->record().bytes_in_use == 0);
}

TEST_CASE("the GPU benchmark runs, and its two kernels agree") {
  const GpuSpeeds speeds = measure_gpu(make_emulator(), make_ref_backend().get(), 70, 3);
  for (const double speed : {speeds.tuned, speeds.naive, speeds.copy_bound, speeds.mc}) CHECK(speed > 0);
  CHECK(gpu_table_row({1000, 8e9, 2e9, 3e9, 0}) ==
        "  1000     8.00     2.00       3.00 not built        4.00     125.00\n");
}

TEST_CASE("a frame of the speed-sign network takes a launch a layer, and its weights go up once") {
  const auto emulator = make_emulator();
  const auto backend = make_cuda_backend(emulator);
  const std::size_t uploads = emulator->record().uploads;
  const FrameTime time = measure_speed_sign(*backend, {32, 32});
  CHECK(time.multiply_adds == 14 * 14 * 6 * 36 + 5 * 5 * 60 * 36 + 640 * 25 + 640);
  constexpr std::size_t kLayers = 4;
  constexpr std::size_t kFrames = 6;
  constexpr std::size_t kTables = 6;
  CHECK(std::ranges::max(emulator->record().launches) == kLayers * kFrames);
  CHECK(emulator->record().uploads - uploads == kLayers * kTables);
  CHECK(emulator->record().downloads == 0);
  CHECK(frame_time_row("cuda", {0.002, 1'000'000'000}) ==
        "  cuda    2.000 ms a frame     500.0 G multiply-adds a second\n");
}

}  // namespace
}  // namespace cnum::test
