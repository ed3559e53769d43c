// Loops of assignments on images of few states, which run on bit planes.
#include <doctest/doctest.h>

#include "tests/backends/automata.h"
#include "tests/backends/subjects.h"

namespace cnum::test {
namespace {

using minivm::Opcode;

bool has_bit_planes(const Backend& backend) { return backend.name() == "cpu" || backend.name() == "mc"; }

Boundary whole_boundary(Dice& dice) { return {dice.boundary().kind, dice.pick({0.0, 0.0, 1.0, -1.0})}; }

void see_layers(const Run::Result& result, Observations& seen) {
  for (const ArrayPtr& layer : result.layers) seen.see("a layer", layer, kExact);
}

TEST_CASE("well-known automata run on bit planes") {
  compare_with_ref(5 * kKnownRules, [](Backend& backend, Dice& dice, Observations& seen) {
    const int which = dice.whole(0, kKnownRules - 1);
    const Shape shape{dice.pick<Index>({1, 2, 5, 19}), dice.pick<Index>({512, 513, 700}), dice.pick<Index>({1, 1, 2})};
    const Precision precision = dice.precision();
    const Boundary boundary{dice.boundary().kind};
    seen.describe("rule " + std::to_string(which) + " on " + to_string(shape));
    const std::unique_ptr<Run> run = backend.start(known_rule(which).on(backend, dice, shape, precision, boundary));
    see_layers(run->finish(dice.whole(1, 4), true), seen);
    INFO(seen.description());
    if (has_bit_planes(backend)) CHECK(run->path() == "bits");
  });
}

TEST_CASE("random rules of few states give the same cells on bit planes") {
  int runs = 0;
  int on_bits = 0;
  compare_with_ref(200, [&](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{dice.pick<Index>({1, 2, 3, 7, 18}), dice.pick<Index>({31, 64, 65, 97, 128, 191, 300}),
                      dice.pick<Index>({1, 1, 1, 2})};
    const Precision precision = dice.precision();
    const Boundary boundary = whole_boundary(dice);
    const Automaton rule = random_rule(dice);
    const std::unique_ptr<Run> run = backend.start(rule.on(backend, dice, shape, precision, boundary));
    run->advance(dice.whole(0, 1));
    see_layers(run->show(false), seen);
    see_layers(run->finish(dice.whole(1, 3), true), seen);
    runs += has_bit_planes(backend) ? 1 : 0;
    on_bits += has_bit_planes(backend) && run->path() == "bits" ? 1 : 0;
  });
  CHECK(2 * on_bits >= runs);
}

TEST_CASE("bit planes agree over several tiles of a GPU") {
  compare_with_ref(2, [](Backend& backend, Dice& dice, Observations& seen) {
    const Dynamics parity = known_rule(4).on(backend, dice, {291, 213}, Precision::f32, {dice.boundary().kind});
    see_layers(backend.start(parity)->finish(20, true), seen);
  });
}

TEST_CASE("a run on bit planes can be measured, probed, and given cells that do not fit") {
  compare_with_ref(10, [](Backend& backend, Dice& dice, Observations& seen) {
    const Shape shape{9, 200};
    const Boundary boundary = whole_boundary(dice);
    const Dynamics life = known_rule(0).on(backend, dice, shape, Precision::f32, boundary);
    const std::unique_ptr<Run> run = backend.start(life);
    run->advance(2);
    seen.see("a cell", run->probe(4, 101).state, kExact);
    run->advance(1);
    seen.see("the speed", run->measure(ir::kSpeed, HUGE_VAL, {.bottom = 1, .right = 3}), kExact);
    for (const int states : {3, 50, 2}) {
      run->set_state({array_from(backend, shape, Precision::f32, [&] { return dice.whole(0, states - 1); })});
      run->advance(2);
      see_layers(run->show(false), seen);
      if (has_bit_planes(backend)) CHECK((run->path() == "bits") == (states < 50));
    }
  });
}

TEST_CASE("bit planes are not used for a NaN, a count without end, or weights that round") {
  Automaton with_nan = known_rule(0);
  with_nan.states[0].push_back(NAN);
  Automaton counting;
  counting.results = {counting.with(Opcode::add, counting.image({0, 1}), 1)};
  Automaton mean;
  mean.results = {mean.with(Opcode::greater, mean.square(mean.image({0, 1}), 1, 1. / 9, 1. / 9), 1. / 3)};
  for (const Subject& subject : subjects()) {
    for (const Automaton* rule : {&with_nan, &counting, &mean}) {
      Dice dice(1);
      CHECK(subject.backend->start(rule->on(*subject.backend, dice, {4, 256}, Precision::f32, {}))->path() != "bits");
    }
  }
}

TEST_CASE("bit planes in many blocks and on several threads agree with floats") {
  for (const int which : {1, 5}) {
    std::vector<double> expected;
    for (const Subject& subject : subjects()) {
      if (!has_bit_planes(*subject.backend)) continue;
      Dice dice(which);
      Dynamics loop = known_rule(which).on(*subject.backend, dice, {which == 1 ? 700 : 9000, which == 1 ? 421 : 261},
                                           Precision::f32, {Boundary::Kind::periodic});
      const std::unique_ptr<Run> run = subject.backend->start(loop);
      loop.stepping.is_exact = false;
      if (expected.empty()) expected = read_cells(*subject.backend->start(loop)->finish(3, true).layers[0]);
      INFO(subject.name);
      CHECK((read_cells(*run->finish(3, true).layers[0]) == expected));
      CHECK(run->path() == "bits");
    }
  }
}

}  // namespace
}  // namespace cnum::test
