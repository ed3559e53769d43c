// What NVRTC makes of the kernels for Steps. It needs no GPU.
#include <doctest/doctest.h>

#include "backends/cuda/patches/source.h"
#include "backends/ir/passes/form.h"
#include "backends/ref/ref.h"
#include "tests/backends/random_networks.h"
#include "tests/cuda/benchmark_networks.h"
#include "tests/support/occurrences.h"

namespace cnum::test::patch_code {
namespace {

const std::array kCards{
    cuda::Device::Description{.model = "T4", .processors = 40, .capability = 75, .shared_bytes = 64 << 10},
    cuda::Device::Description{.model = "H100", .processors = 132, .capability = 90, .shared_bytes = 227 << 10}};

struct Compiled : cuda::CompiledKernel {
  cuda::Layout layout;
  cuda::Schedule schedule;  // For 400 steps.
};

// Nothing if the step reaches too far for a kernel.
std::optional<Compiled> compiled(const ir::Form& form, const cuda::Device::Description& card) {
  const cuda::PatchProgram program = cuda::PatchProgram::of(std::make_shared<ir::Step>(step_of(form))).value();
  const std::vector<cuda::Layout> layouts = layouts_for(program, card);
  if (layouts.empty()) return std::nullopt;
  const std::unique_ptr<cuda::Compiler> nvrtc = cuda::open_nvrtc(card.capability);
  const cuda::CompiledKernel best = cuda::compile_best(
      [&](int version) {
        return version < std::ssize(layouts) ? std::optional(source_of(program, layouts[version])) : std::nullopt;
      },
      [&](const std::string& text) { return nvrtc->compile(text); });
  const cuda::Layout& layout = layouts[best.version];
  const Index resident = Index{layout.blocks} * card.processors;
  return Compiled{best, layout, schedule_of(program, layout, card.processors, resident, 400, false).value()};
}

ir::Form gene_form(Index side, int radius) {
  Gene gene = dense_gene({side, side}, radius, Boundary::Kind::fixed);
  gene.control = {{0, 0, 1}};
  gene.input = gene.start = make_ref_backend()->allocate({}, Precision::f32);
  return ir::separate(gene).form;
}

ir::Form gray_scott_form(Index side) {
  Dynamics dynamics = gray_scott({side, side});
  dynamics.inputs.assign(2, make_ref_backend()->allocate({}, Precision::f32));
  return ir::separate(dynamics).form;
}

// The loop over steps: from the label that its closing branch names.
std::string step_loop_of(const std::string& ptx) {
  const std::size_t end = ptx.rfind(".pragma \"nounroll\"");
  REQUIRE(end != std::string::npos);
  const std::size_t start = ptx.rfind("$L__BB", end);
  const std::string label = ptx.substr(start, ptx.find(':', start) - start);
  return ptx.substr(start, ptx.rfind(label + ";") - start);
}

TEST_CASE("the benchmark's kernels spill no register, and take several steps on a tile") {
  for (const cuda::Device::Description& card : kCards) {
    for (const auto& [name, form] : {std::pair{"3 x 3", gene_form(4096, 1)},
                                     {"5 x 5", gene_form(4096, 2)},
                                     {"7 x 7", gene_form(4096, 3)},
                                     {"small", gene_form(256, 1)},
                                     {"Gray-Scott", gray_scott_form(4096)},
                                     {"small Gray-Scott", gray_scott_form(256)}}) {
      const std::string where = std::string(name) + " on " + card.model;
      INFO(where);
      const Compiled kernel = compiled(form, card).value();
      CHECK(!kernel.binary.spills);
      CHECK(occurrences(".local", kernel.binary.ptx) == 0);
      CHECK(kernel.schedule.steps_a_round > 1);
      if (form.shape.width == 256) CHECK(kernel.schedule.steps_a_round * kernel.schedule.rounds_a_launch >= 400);
    }
  }
}

TEST_CASE("a step of a dense 3 x 3 gene is mostly multiply-adds, with one barrier and no global memory") {
  const Compiled kernel = compiled(gene_form(4096, 1), kCards.back()).value();
  const std::string step = step_loop_of(kernel.binary.ptx);
  const int cells = kernel.layout.rows * kernel.layout.cols;
  CHECK(occurrences("fma.rn.f32", step) >= 9 * cells);
  CHECK(occurrences("fma.rn.f32", step) <= 11 * cells);
  CHECK(occurrences("shfl.", step) <= cells);
  CHECK(occurrences(".shared", step) == 4);
  CHECK(occurrences("bar.sync", step) == 1);
  CHECK(occurrences(".global", step) == 0);
  CHECK(occurrences(".f64", step) == 0);
}

TEST_CASE("NVRTC compiles random genes and dynamics") {
  const std::unique_ptr<Backend> ref = make_ref_backend();
  constexpr int kCases = 12;
  int generated = 0;
  for (int seed = 1; seed <= kCases; ++seed) {
    Dice dice(seed);
    Observations seen;
    ir::Form form = seed % 3 == 0 ? ir::separate(random_gene(*ref, dice, {}, 3, seen)).form
                                  : ir::separate(random_dynamics(*ref, dice, {}, seen)).form;
    form.shape = dice.pick<Shape>({{200, 300}, {2048, 2048}, {1, 100000}});
    for (const cuda::Device::Description& card : kCards) {
      INFO("seed ", seed, " on ", card.model, ": ", seen.description());
      const std::optional<Compiled> kernel = compiled(form, card);
      if (!kernel) continue;
      CHECK(kernel->binary.registers > 0);
      ++generated;
    }
  }
  CHECK(generated > kCases);
}

TEST_CASE("NVRTC compiles every function of a cell, in both precisions") {
  minivm::Builder builder;
  NodeId value = builder.neighbour(builder.input(0), 0, 1);
#define CNUM_APPLY(opcode, spelling, operands, truth, formula, ...) \
  value = builder.apply(Opcode::add, value, builder.apply(Opcode::opcode, value, builder.input(0), builder.input(1)));
  CNUM_CELL_FUNCTIONS(CNUM_APPLY)
#undef CNUM_APPLY
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    const ArrayPtr cell = make_ref_backend()->allocate({}, precision);
    const Dynamics dynamics{{{64, 64}, precision}, builder.extract(value), {cell, cell}};
    CHECK(compiled(ir::separate(dynamics).form, kCards.back()).value().binary.registers > 0);
  }
}

}  // namespace
}  // namespace cnum::test::patch_code
