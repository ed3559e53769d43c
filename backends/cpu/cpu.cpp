#include "backends/cpu/cpu.h"

#include <algorithm>

#include "backends/base/host_memory.h"
#include "backends/cpu/evolve.h"
#include "backends/cpu/hopfield.h"
#include "backends/cpu/primitives.h"
#include "backends/cpu/selection.h"
#include "backends/cpu/shortcuts/coupled.h"
#include "backends/cpu/shortcuts/uncoupled.h"
#include "backends/cpu/sweep.h"
#include "backends/cpu/tensors/tensors.h"
#include "backends/interface/gene_lowering.h"
#include "backends/interface/hopfield_lowering.h"

namespace cnum::cpu {
namespace {

using minivm::Opcode;

bool uses(const minivm::Program& program, Opcode opcode) {
  return std::ranges::find(program.nodes, opcode, &minivm::Node::opcode) != program.nodes.end();
}

// A Map, ready for a sweep.
struct CompiledMap {
  CompiledMap(Context& context, const Map& map) : inputs(map.inputs.begin(), map.inputs.end()) {
    const bool knows_place = uses(map.program, Opcode::row) || uses(map.program, Opcode::col);
    const bool by_cell = !knows_place && map.program.stencils.empty();
    canvas = by_cell ? Canvas::flat(map.shape) : Canvas::of(map.shape, map.boundary);
    const bool must_wrap = knows_place && map.boundary.kind == Boundary::Kind::periodic;
    routine = must_wrap ? compile(with_bounded_stored(context, map)) : compile(map.program);
  }

  Routine compile(const minivm::Program& program) const {
    RoutineBuilder builder(canvas);
    builder.output(builder.splice(program, builder.inputs(inputs.size())).front());
    return builder.finish();
  }

  // `row` and `col` do not repeat with a periodic image, so a `bounded` value needs the far side of the image in
  // earnest: it becomes an input.
  minivm::Program with_bounded_stored(Context& context, const Map& map) {
    minivm::Program program = map.program;
    for (minivm::Node& node : program.nodes) {
      if (node.opcode != Opcode::bounded) continue;
      program.results = {node.operands[0]};
      inputs.emplace_back(compute(context, canvas, compile(program), inputs, map.shape, map.precision));
      node = {.opcode = Opcode::input, .index = static_cast<std::int32_t>(inputs.size()) - 1};
    }
    program.results = map.program.results;
    return program;
  }

  std::vector<Field> inputs;
  Canvas canvas;
  Routine routine;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::string_view name, int threads) : name_(name), context_(threads) {}

  std::string_view name() const override { return name_; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return std::make_shared<HostArray>(shape, precision);
  }

  ArrayPtr map(const Map& operation) override {
    const CompiledMap map(context_, operation);
    return compute(context_, map.canvas, map.routine, map.inputs, operation.shape, operation.precision);
  }

  double reduce(const Map& cells, Reduction reduction) override {
    const CompiledMap map(context_, cells);
    return with_cell_type(cells.precision, [&]<class Cell>(Cell) {
      return Sweep<Cell>(context_, map.canvas, map.routine, map.inputs).reduce(reduction);
    });
  }

  ArrayPtr noise(const Noise& operation) override {
    constexpr Index kChunkCells = Index{1} << 14;
    constexpr double kOperationsPerDraw = 32;
    auto array = std::make_shared<HostArray>(operation.shape, operation.precision);
    const Index cells = operation.shape.cells();
    const int threads = context_.workers().count_for(kOperationsPerDraw * static_cast<double>(cells));
    context_.workers().for_each(divide_up(cells, kChunkCells), threads, [&](Index chunk, int) {
      with_cell_type(operation.precision, [&]<class Cell>(Cell) {
        Cell* out = array->channel<Cell>(0);  // An array's cells lie in the order of cell_index().
        for (Index cell = chunk * kChunkCells; cell < std::min(cells, (chunk + 1) * kChunkCells); ++cell) {
          out[cell] = static_cast<Cell>(operation.at(cell));
        }
      });
    });
    return array;
  }

  std::unique_ptr<Run> start(const Gene& operation) override {
    if (operation.bits || operation.mismatch) return start_as_dynamics(*this, operation);
    if (is_uncoupled(operation)) return evolve_uncoupled(context_.workers(), uncoupled_kernels_, operation);
    if (may_sleep(operation)) return evolve_with_sleep(context_, tile_kernels_, operation);
    return evolve(context_, Network(context_, without_idle_taps(operation)));
  }

  std::unique_ptr<Run> start(const Dynamics& operation) override { return evolve(context_, Network(operation)); }

  ArrayPtr rearrange(const Rearrangement& operation) override { return tensors_.rearrange(operation); }
  ArrayPtr reduce(const LineReduction& operation) override { return tensors_.reduce(operation); }
  ArrayPtr resample(const Resampling& operation) override { return tensors_.resample(operation); }
  ArrayPtr multiply(const Product& operation) override { return tensors_.multiply(operation); }
  ArrayPtr pool(const Pooling& operation) override { return tensors_.pool(operation); }
  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return tensors_.prepare(operation); }

  ArrayPtr label(const Labelling& operation) override { return cpu::label(operation); }
  ArrayPtr vote(const Voting& operation) override { return cpu::vote(context_.workers(), operation); }
  ArrayPtr scatter(const Scattering& operation) override { return cpu::scatter(operation); }
  ArrayPtr select(const Selection& operation) override { return cpu::select(context_, operation); }
  ArrayPtr train(const HopfieldTraining& operation) override {
    return train_by_products(*this, operation, physical_memory_bytes());
  }
  Recollection recall(const HopfieldRecall& operation) override { return cpu::recall(*this, context_, operation); }

  void side_by_side(Index tasks, const std::function<void(Backend&, Index)>& work) override {
    const int threads = context_.workers().count_for(HUGE_VAL);
    while (std::ssize(helpers_) < threads) helpers_.push_back(make_cpu_backend());
    context_.workers().for_each(tasks, threads, [&](Index task, int worker) { work(*helpers_[worker], task); });
  }

 private:
  std::string_view name_;
  Context context_;
  UncoupledKernels uncoupled_kernels_ = choose_uncoupled_kernels();
  TileKernelTables tile_kernels_ = choose_tile_kernels();
  Tensors tensors_{context_};
  std::vector<std::unique_ptr<Backend>> helpers_;  // Of one thread each.
};

}  // namespace
}  // namespace cnum::cpu

std::unique_ptr<cnum::Backend> cnum::make_cpu_backend() { return std::make_unique<cpu::CpuBackend>("cpu", 1); }

std::unique_ptr<cnum::Backend> cnum::make_mc_backend(int threads) {
  return std::make_unique<cpu::CpuBackend>("mc", threads);
}
