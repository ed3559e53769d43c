// Loops on images of few states, in the kernels that are generated for their circuits.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>

#include "backends/base/error.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/emulator/emulator.h"
#include "backends/ref/ref.h"
#include "tests/backends/automata.h"
#include "tests/support/sanitized.h"

namespace cnum::test {
namespace {

using Kind = Boundary::Kind;
using Cells = std::vector<double>;

constexpr std::array kKinds{Kind::fixed, Kind::zeroflux, Kind::nearest, Kind::periodic};
constexpr int kLife = 0;
constexpr int kParity = 4;  // It forgets nothing, so any wrong cell shows at the end.

struct Emulated {
  explicit Emulated(const cuda::EmulatorOptions& options = {.patience = 0}) : device(cuda::make_emulator(options)) {}

  std::size_t other_launches() const { return std::reduce(record.launches.begin(), record.launches.end()); }

  std::shared_ptr<cuda::Emulator> device;
  std::unique_ptr<Backend> backend = make_cuda_backend(device);
  const cuda::Emulator::Record& record = device->record();
};

void add_layers(Run& run, Cells& cells) {
  for (const ArrayPtr& layer : run.show(false).layers) std::ranges::copy(read_cells(*layer), std::back_inserter(cells));
}

struct Loop {
  Automaton rule;
  Shape shape;
  Boundary boundary;
  std::vector<int> stretches{1};
  Precision precision = Precision::f32;
  std::optional<double> last_cell;  // Of the first image.

  std::unique_ptr<Run> start(Backend& backend) const {
    Dice dice(shape.cells());
    Dynamics loop = rule.on(backend, dice, shape, precision, boundary);
    if (last_cell) {
      std::vector<double> cells = read_cells(*loop.inputs[0]);
      cells.back() = *last_cell;
      loop.inputs[0] =
          array_from(backend, loop.inputs[0]->shape(), precision, [&, i = 0]() mutable { return cells[i++]; });
    }
    return backend.start(loop);
  }

  // The layers after each stretch.
  Cells cells(Run& run) const {
    Cells all;
    for (const int steps : stretches) {
      run.advance(steps);
      add_layers(run, all);
    }
    return all;
  }

  Cells expected() const { return cells(*start(*make_ref_backend())); }

  // Tells whether it ended on bits.
  bool check(Backend& backend) const {
    INFO(fmt::format("{}, boundary {} of {}", to_string(shape), static_cast<int>(boundary.kind), boundary.value));
    const std::unique_ptr<Run> run = start(backend);
    const bool agrees = cells(*run) == expected();
    CHECK(agrees);
    return run->path() == "bits";
  }
};

Automaton parity_of(const Taps& taps) {
  Automaton a;
  a.results = {a.with(minivm::Opcode::modulo, a.stencil(a.image({0, 1}), taps), 2)};
  return a;
}

// Each layer has five planes, and takes the next one's cells from a diagonal neighbour.
Automaton relay_of(int layers) {
  States numbers(32);
  std::iota(numbers.begin(), numbers.end(), 0);
  Automaton a;
  for (int layer = 0; layer < layers; ++layer) a.results.push_back(a.neighbour(a.image(numbers), 1, -1));
  std::rotate(a.results.begin(), a.results.begin() + 1, a.results.end());
  return a;
}

TEST_CASE("well-known automata run as bits, with each boundary") {
  const Emulated gpu;
  for (int which = 0; which < (kSanitized ? 2 : kKnownRules); ++which) {
    INFO("rule ", which);
    Dice dice(which);
    for (const Kind kind : kKinds) {
      const Shape shape{dice.pick<Index>({31, 32, 33, 70}), dice.pick<Index>({7, 8, 9, 21}), dice.pick<Index>({1, 2})};
      CHECK(
          Loop{known_rule(which), shape, {kind, which == 1 ? -1.0 : 0}, {1, 3}, dice.precision()}.check(*gpu.backend));
    }
  }
}

TEST_CASE("random rules give the same cells as bits") {
  const char* percent = std::getenv("CNUM_TEST_PERCENT");
  const int count = (kSanitized ? 4 : 16) * (percent != nullptr ? std::max(100, std::stoi(percent)) : 100) / 100;
  int on_bits = 0;
  for (int seed = 1; seed <= count; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const Emulated gpu({.backward = dice.one_in(2), .processors = dice.pick({1, 8, 132}), .patience = 0});
    const Automaton rule = random_rule(dice);
    const Shape shape = dice.pick<Shape>({{29, 3}, {64, 17, 2}, {97, 41}, {20, 700}, {1300, 11}, {150, 130}});
    const Boundary boundary{dice.boundary().kind, dice.pick({0.0, 1.0, -1.0})};
    on_bits += Loop{rule, shape, boundary, {1, dice.whole(2, 5)}, dice.precision()}.check(*gpu.backend) ? 1 : 0;
  }
  CHECK(2 * on_bits > count);
}

TEST_CASE("bits agree across the seams of tiles and of launches") {
  for (const Kind kind : kKinds) {
    const Emulated gpu(
        {.backward = kind >= Kind::nearest, .processors = kind == Kind::zeroflux ? 1 : 16, .patience = 0});
    for (const Shape& shape : {Shape{9001, 3}, Shape{33, 801}, Shape{259, 203}}) {
      const std::size_t before = gpu.record.generated_launches;
      CHECK(Loop{parity_of({{-1, -1, 1}, {0, 0, 1}, {1, 1, 1}}), shape, {kind, 1}, {67}}.check(*gpu.backend));
      CHECK(gpu.record.generated_launches > before + 1);
    }
  }
}

TEST_CASE("bits agree where a rule reads past a word, or past the whole image") {
  const Emulated gpu;
  const Automaton far = parity_of({{-37, 2, 1}, {0, -11, 1}, {0, 0, 1}, {32, 9, 1}});
  for (const Kind kind : kKinds) {
    for (const Shape& shape : {Shape{3, 1}, Shape{5, 4}, Shape{32, 10}, Shape{65, 23}, Shape{700, 90}}) {
      CHECK(Loop{far, shape, {kind, 1}, {1, 5}}.check(*gpu.backend));
    }
    CHECK(Loop{parity_of({{0, -1, 1}, {0, 1, 1}}), {1, 2500}, {kind}, {70}}.check(*gpu.backend));
  }
}

TEST_CASE("the emulator catches the removal of each barrier from the kernels for bits") {
  const Loop loop{known_rule(kParity), {70, 40}, {Kind::zeroflux}, {3}, Precision::f32, 2};
  const auto passes = [&, expected = loop.expected()](const Emulated& gpu) {
    try {
      const std::unique_ptr<Run> run = loop.start(*gpu.backend);
      return loop.cells(*run) == expected && run->path() == "bits";
    } catch (const Error&) {
      return false;
    }
  };
  const Emulated whole;
  REQUIRE(passes(whole));
  REQUIRE(passes(Emulated({.backward = true, .patience = 0})));
  CHECK(whole.record.barrier_sites.size() == 5);
  for (const cuda::BarrierSite& site : whole.record.barrier_sites) {
    INFO("line ", site.line);
    CHECK(!(passes(Emulated({.removed_barrier = site, .patience = 0})) &&
            passes(Emulated({.backward = true, .removed_barrier = site, .patience = 0}))));
  }
}

TEST_CASE("Life takes many steps a launch, and reads back only the list of its numbers") {
  const Emulated gpu;
  const std::unique_ptr<Run> run = Loop{known_rule(kLife), {256, 256}, {Kind::periodic}}.start(*gpu.backend);
  const cuda::Emulator::Record before = gpu.record;
  run->advance(128);
  run->advance(128);
  CHECK(gpu.record.bytes_in_use - before.bytes_in_use < 2 * 256 * 256 / 8 + 1000);
  run->finish(0, true);
  CHECK(gpu.record.generated_launches <= 256 / 16);
  CHECK(gpu.other_launches() == 3);  // To survey, pack and unpack.
  CHECK(gpu.record.uploaded_bytes == before.uploaded_bytes);
  CHECK(gpu.record.downloaded_bytes == cuda::Census::kSlots * sizeof(double));
}

TEST_CASE("short work is not surveyed, and a run changes to bits once it is long") {
  const Emulated gpu({.patience = 1e-4});
  Loop loop{known_rule(kParity), {40, 30}, {Kind::periodic}, {3}};
  const std::unique_ptr<Run> brief = loop.start(*gpu.backend);
  for (int stretch = 0; stretch < 20; ++stretch) brief->advance(2);
  CHECK(brief->path() != "bits");
  CHECK(gpu.record.downloads == 0);
  loop.stretches = {10, 10, 10, 10, 10, 1};
  CHECK(loop.check(*gpu.backend));
  const std::size_t loads = gpu.record.loads;
  loop.stretches = {20};
  CHECK(loop.check(*gpu.backend));
  CHECK(gpu.record.loads == loads);
}

TEST_CASE("a run as bits can be measured, probed, and given other numbers") {
  const Loop loop{known_rule(kLife), {45, 20}, {Kind::nearest}};
  const auto seen_on = [&](Backend& backend) {
    Dice dice(1);
    const std::unique_ptr<Run> run = loop.start(backend);
    Cells seen;
    for (int row = 0; row < 6; ++row) {
      run->advance(1);
      seen.push_back(run->probe(row, 7).state);
      run->advance(1);
      seen.push_back(run->measure(ir::kSpeed, HUGE_VAL, {.top = row, .bottom = row + 1, .right = 2}));
    }
    for (const int states : {3, 33, 2}) {
      run->advance(1);
      run->set_state({array_from(backend, loop.shape, loop.precision, [&] { return dice.whole(0, states - 1); })});
      add_layers(*run, seen);
      run->advance(2);
      add_layers(*run, seen);
      if (backend.name() != "ref") CHECK((run->path() == "bits") == (states < 33));
    }
    return seen;
  };
  CHECK((seen_on(*Emulated().backend) == seen_on(*make_ref_backend())));
}

TEST_CASE("32 numbers run as bits, and 33 or a NaN do not") {
  const Emulated gpu;
  CHECK(Loop{relay_of(1), {64, 90}, {Kind::periodic}, {2}, Precision::f64, 31}.check(*gpu.backend));
  CHECK(!Loop{relay_of(1), {64, 90}, {Kind::periodic}, {2}, Precision::f64, 32}.check(*gpu.backend));
  CHECK(!Loop{known_rule(kLife), {64, 9}, {Kind::periodic}, {2}, Precision::f32, NAN}.check(*gpu.backend));
}

TEST_CASE("rules of many planes get narrower tiles, until none fits") {
  const Emulated gpu;
  for (const int layers : {2, 3, 9, 10}) {
    INFO(layers, " layers");
    CHECK(Loop{relay_of(layers), {66, 140}, {kKinds[layers % 4], 5}, {3}}.check(*gpu.backend) == (layers < 10));
  }
}

}  // namespace
}  // namespace cnum::test
