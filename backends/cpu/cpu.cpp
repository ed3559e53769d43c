#include "backends/cpu/cpu.h"

#include <algorithm>

#include "backends/cpu/bits/bit_run.h"
#include "backends/cpu/hopfield.h"
#include "backends/cpu/primitives.h"
#include "backends/cpu/selection.h"
#include "backends/cpu/shortcuts/coupled.h"
#include "backends/cpu/shortcuts/uncoupled.h"
#include "backends/cpu/tensors/tensors.h"
#include "backends/cpu/wide/wide_stencils.h"
#include "backends/interface/map_run.h"
#include "backends/ir/minivm_builder.h"
#include "backends/ref/ref.h"

namespace cnum::cpu {
namespace {

using minivm::Opcode;

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::string_view name, int threads, bool may_generate_code)
      : Backend(make_ref_backend()), name_(name), context_(threads, may_generate_code) {}

  std::string_view name() const override { return name_; }
  bool joins_maps() const override { return true; }
  bool writes_in_place() const override { return true; }

  std::shared_ptr<Array> allocate(const Shape& shape, Precision precision) override {
    return std::make_shared<HostArray>(shape, precision);
  }

  ArrayPtr map(const Map& operation) override {
    if (const std::optional<Map> narrow = wide_.narrowed(operation)) return map(*narrow);
    if (must_wrap(operation)) return map(with_bounded_stored(operation));
    return sweep_of(operation, joins_channels(operation))
        .compute({fields_of(operation), operation.program.parameters, operation.may_flush}, operation.shape);
  }

  double reduce(const Map& cells, Reduction reduction) override {
    if (const std::optional<Map> narrow = wide_.narrowed(cells)) return reduce(*narrow, reduction);
    if (must_wrap(cells)) return reduce(with_bounded_stored(cells), reduction);
    return sweep_of(cells, false).reduce({fields_of(cells), cells.program.parameters}, reduction);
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

  Plan plan(StepPtr step) override {
    return bits::plan_with_bits(context_.workers(), bit_kernels_, step, wide_.or_by_maps(step, plan_by_taps(step)));
  }

  Plan plan_by_taps(const StepPtr& step) {
    if (std::optional<ir::EulerCnn> cnn = ir::EulerCnn::of(*step)) {
      return [this, folded = std::make_shared<FoldedPlan>(context_, step, std::move(*cnn))](Arrays fields,
                                                                                            ir::Parameters parameters) {
        Gene gene = folded->cnn().gene(folded->step(), std::exchange(fields, {}), parameters);
        wide_.sum_control(gene);
        if (folded->cnn().is_standard(folded->step(), parameters)) {
          if (is_uncoupled(gene)) return run_uncoupled(context_.workers(), uncoupled_kernels_, std::move(gene));
          if (may_sleep(gene)) return run_with_sleep(folded, tile_kernels_, std::move(gene), std::move(parameters));
        }
        return folded->start(std::move(gene), std::move(parameters));
      };
    }
    return [this, tiled = std::make_shared<TiledPlan>(TiledPlan{context_, step, scheme_of(*step)})](
               Arrays fields, const ir::Parameters& parameters) {
      fields = set_up(*this, *tiled->step, std::move(fields), parameters);
      return run_in_tiles(tiled, {fields.begin(), fields.end()}, parameters);
    };
  }

  ArrayPtr perform(const Operation& operation) override {
    if (const auto* transform = std::get_if<DistanceTransform>(&operation)) {
      if (ArrayPtr distances = distances_of(*transform)) return distances;
    }
    return std::visit(
        [&](const auto& own) {
          if constexpr (requires { tensors_.perform(own); }) return tensors_.perform(own);
          if constexpr (requires { cpu::perform(context_, own); }) return cpu::perform(context_, own);
          return Backend::perform(operation);
        },
        operation);
  }

  std::unique_ptr<Layer> prepare(const Convolution& operation) override { return tensors_.prepare(operation); }
  Recollection recall(const HopfieldRecall& operation) override { return cpu::recall(*this, context_, operation); }

  void side_by_side(Index tasks, const std::function<void(Backend&, Index)>& work) override {
    const int threads = context_.workers().count_for(HUGE_VAL);
    while (std::ssize(helpers_) < threads) helpers_.push_back(make_cpu_backend());
    context_.workers().for_each(tasks, threads, [&](Index task, int worker) { work(*helpers_[worker], task); });
  }

 private:
  static std::vector<Field> fields_of(const Map& map) { return {map.inputs.begin(), map.inputs.end()}; }

  // `row` and `col` do not repeat with a periodic image, so there a `bounded` value is read from the image's far side.
  static bool must_wrap(const Map& map) {
    return map.boundary.kind == Boundary::Kind::periodic && map.program.knows_place() &&
           map.program.uses(Opcode::bounded);
  }

  // Makes an input of each `bounded` value.
  Map with_bounded_stored(Map whole) {
    for (minivm::Node& node : whole.program.nodes) {
      if (node.opcode != Opcode::bounded) continue;
      Map part = whole;
      part.program = {part_of(whole.program, node.operands[0]), whole.program.parameters};
      whole.inputs.push_back(map(part));
      node = {.opcode = Opcode::input, .index = static_cast<std::int32_t>(whole.inputs.size()) - 1};
    }
    return whole;
  }

  // Small channels are quicker as one.
  static bool joins_channels(const Map& map) {
    return map.shape.channels > 1 && map.program.stencils.empty() && !map.program.knows_place() &&
           std::ranges::all_of(map.inputs, [&](const ArrayPtr& input) { return input && input->shape().channels > 1; });
  }

  Sweep& sweep_of(const Map& map, bool as_one_channel) {
    MapForm form(map);
    if (as_one_channel) form.shape = {map.shape.channels * map.shape.height, map.shape.width};
    return *sweeps_.find(form, is_worth_keeping(map.program), [&] {
      const Canvas canvas = Canvas::for_graph(map.program, form.shape, map.boundary);
      RoutineBuilder builder(canvas);
      builder.output(builder.splice(map.program, builder.inputs(map.inputs.size())).front());
      return Sweep::make(context_, canvas, builder.finish(), map.precision);
    });
  }

  std::string_view name_;
  Context context_;
  PlanCache<MapForm, std::unique_ptr<Sweep>> sweeps_;
  UncoupledKernels uncoupled_kernels_ = choose_uncoupled_kernels();
  TileKernelTables tile_kernels_ = choose_tile_kernels();
  bits::BitKernels bit_kernels_ = bits::choose_bit_kernels();
  Tensors tensors_{context_};
  wide::CpuWideStencils wide_{*this, context_.workers()};
  std::vector<std::unique_ptr<Backend>> helpers_;  // Of one thread each.
};

}  // namespace
}  // namespace cnum::cpu

std::unique_ptr<cnum::Backend> cnum::make_cpu_backend(bool may_generate_code) {
  return std::make_unique<cpu::CpuBackend>("cpu", 1, may_generate_code);
}

std::unique_ptr<cnum::Backend> cnum::make_mc_backend(int threads, bool may_generate_code) {
  return std::make_unique<cpu::CpuBackend>("mc", threads, may_generate_code);
}
