// Work for ThreadSanitizer to watch: each way in which `mc` shares out cells, on images just large enough to be shared.
// A report of a race fails the program. The differential test checks the results.
#include <doctest/doctest.h>

#include <atomic>
#include <thread>

#include "backends/base/error.h"
#include "backends/cpu/cpu.h"
#include "backends/cpu/workers.h"
#include "backends/ir/minivm_builder.h"

namespace cnum::test {
namespace {

using minivm::NodeId;
using minivm::Opcode;
using Kind = Boundary::Kind;

constexpr int kThreads = 4;
constexpr Shape kShape{601, 1003};  // Neither side is whole tiles or vectors.

Taps square(double centre, double around) {
  return taps_of({3, 3, {around, around, around, around, centre, around, around, around, around}});
}

ArrayPtr noise(Backend& backend, std::uint64_t key) {
  return backend.noise({.shape = kShape, .key = key, .offset = -1, .scale = 2});
}

// Interpreted, as ThreadSanitizer cannot see what generated code touches.
template <class Work>
void on_threads(Work work) {
  for (const Kind kind : {Kind::fixed, Kind::periodic}) {
    work(*make_mc_backend(kThreads, false), Stepping{.shape = kShape, .boundary = {kind, -1}, .step = 0.5});
  }
}

void take_steps(Run& run, int steps) {
  run.advance(steps);
  run.finish(2, true);
}

TEST_CASE("sweeps") {
  on_threads([](Backend& backend, const Stepping& stepping) {
    minivm::Builder builder;
    const NodeId blurred = builder.stencil(builder.input(0), square(0.2, 0.1));
    Map map{.shape = kShape, .inputs = {noise(backend, 1)}, .boundary = stepping.boundary};
    map.program = builder.extract(builder.apply(Opcode::tanh, blurred));
    const NodeId total = builder.constant(backend.reduce(map, Reduction::sum));
    map.program = builder.extract(builder.apply(Opcode::add, blurred, total));
    backend.map(map);
  });
}

TEST_CASE("tiles of a gene") {
  on_threads([](Backend& backend, Stepping stepping) {
    stepping.method = Method::heun;
    const Gene gene{.stepping = stepping, .feedback = square(0.5, 0.05), .start = noise(backend, 1)};
    take_steps(*backend.start(gene), 3);
  });
}

TEST_CASE("tiles of two layers") {
  on_threads([](Backend& backend, const Stepping& stepping) {
    minivm::Builder builder;
    const std::vector rates{builder.stencil(builder.input(1), square(-0.8, 0.1)), builder.input(0)};
    const Dynamics dynamics{stepping, builder.extract(rates), {noise(backend, 1), noise(backend, 2)}};
    take_steps(*backend.start(dynamics), 3);
  });
}

TEST_CASE("an uncoupled gene") {
  on_threads([](Backend& backend, const Stepping& stepping) {
    const Gene gene{
        .stepping = stepping, .feedback = {{0, 0, 2}}, .control = square(8, -1), .input = noise(backend, 1)};
    take_steps(*backend.start(gene), 3);
  });
}

TEST_CASE("sleeping tiles, woken by waves from scattered cells") {
  on_threads([](Backend& backend, const Stepping& stepping) {
    minivm::Builder builder;
    const NodeId is_seed = builder.apply(Opcode::greater, builder.input(0), builder.constant(0.9996));
    const ArrayPtr seeds = backend.map({.shape = kShape,
                                        .program = builder.extract(builder.apply(Opcode::bipolar, is_seed)),
                                        .inputs = {noise(backend, 1)}});
    const Gene gene{.stepping = stepping, .z = 8, .feedback = square(2, 1), .start = seeds};
    take_steps(*backend.start(gene), 32);  // In a shorter stretch tiles are kept awake.
  });
}

// Runs `work` on two threads. They meet through a relaxed atomic, which orders nothing else.
template <class Work>
void on_two_threads(Work work) {
  std::atomic<int> arrived = 0;
  cpu::Workers(2).for_each(2, 2, [&](Index task, int) {
    arrived.fetch_add(1, std::memory_order_relaxed);
    while (arrived.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
    work(task);
  });
}

TEST_CASE("a task that throws is still joined") {
  std::vector<int> done(2);
  const auto fail = [&](Index task) {
    done[task] = 1;
    if (task == 1) throw Diverged();
  };
  CHECK_THROWS_AS(on_two_threads(fail), Diverged);
  CHECK(done == std::vector{1, 1});
}

// CTest runs this alone and expects a report: what Workers tells the sanitizer must not hide races between tasks.
TEST_CASE("a deliberate race" * doctest::skip()) {
  Index shared = 0;
  on_two_threads([&](Index task) { shared += task; });
}

}  // namespace
}  // namespace cnum::test
