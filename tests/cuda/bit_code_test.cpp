// What NVRTC makes of the kernels for bit planes. It needs no GPU.
#include <doctest/doctest.h>

#include "backends/cuda/bits/source.h"
#include "backends/ir/passes/form.h"
#include "backends/ref/ref.h"
#include "tests/backends/automata.h"
#include "tests/support/occurrences.h"

namespace cnum::test {
namespace {

std::vector<cuda::bits::Source> sources_for(const Automaton& automaton) {
  Dice dice(1);
  const std::unique_ptr<Backend> ref = make_ref_backend();
  const ir::Separated call = ir::separate(automaton.on(*ref, dice, {}, Precision::f32, {Boundary::Kind::periodic}));
  const ir::Step step = step_of(call.form);
  ir::bits::Premises premises{{}, call.parameters};
  for (const ir::FieldId field : step.stages[0].reads) {
    ir::bits::NumberSet& set = premises.sets.emplace_back();
    for (const double number : automaton.states[field]) set.insert(number);
  }
  const std::optional<ir::bits::Rule> rule = rule_of(step, premises);
  return rule ? cuda::bits::sources_of(*rule) : std::vector<cuda::bits::Source>();
}

TEST_CASE("NVRTC compiles Life to a few logic instructions a word") {
  const cuda::bits::Source life = sources_for(known_rule(0)).at(0);
  for (const int capability : {75, 90}) {
    const cuda::Binary binary = cuda::open_nvrtc(capability)->compile(life.text);
    CHECK(!binary.spills);
    // A step, from its first load to the barrier after its last store.
    const std::string& ptx = binary.ptx;
    const std::size_t start = ptx.rfind("$L__", ptx.find("lop3"));
    const std::size_t end = ptx.find("bar.sync", ptx.find("st.shared", ptx.rfind("lop3")));
    REQUIRE(end != std::string::npos);
    const std::string step = ptx.substr(start, end - start);
    CHECK(occurrences("st.shared", step) == life.run);
    CHECK(occurrences("ld.shared", step) <= 4 * life.run);
    CHECK(occurrences("lop3", step) <= 10 * life.run);
    CHECK(occurrences("shf.", step) <= 3 * life.run);
    CHECK(occurrences(";", step) <= 19 * life.run);
    for (const std::string absent : {"bra", ".global", ".local", ".s64", ".f32"}) {
      INFO(absent);
      CHECK(occurrences(absent, step) == 0);
    }
  }
}

TEST_CASE("NVRTC compiles known and random rules with no spill") {
  std::vector<Automaton> rules{known_rule(1), known_rule(5)};
  for (Dice dice(1); rules.size() < 5;) {
    Automaton rule = random_rule(dice);
    const std::vector<cuda::bits::Source> sources = sources_for(rule);
    if (!sources.empty() && sources[0].operations_per_word > 20) rules.push_back(std::move(rule));
  }
  for (const int capability : {75, 90}) {
    const std::unique_ptr<cuda::Compiler> nvrtc = cuda::open_nvrtc(capability);
    for (std::size_t i = 0; i < rules.size(); ++i) {
      INFO("rule ", i, " for sm_", capability);
      const std::vector<cuda::bits::Source> sources = sources_for(rules[i]);
      const auto versions = [&](int version) {
        return version < std::ssize(sources) ? std::optional<cuda::KernelSource>(sources[version]) : std::nullopt;
      };
      const cuda::CompiledKernel best =
          cuda::compile_best(versions, [&](const std::string& text) { return nvrtc->compile(text); });
      CHECK(best.binary.registers > 0);
      CHECK(!best.binary.spills);
      CHECK(occurrences(".local", best.binary.ptx) == 0);
    }
  }
}

}  // namespace
}  // namespace cnum::test
