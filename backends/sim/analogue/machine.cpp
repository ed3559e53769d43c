#include "backends/sim/analogue/machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/base/interrupts.h"
#include "backends/interface/map_run.h"
#include "backends/ir/minivm_builder.h"
#include "backends/ir/passes/flatten.h"
#include "backends/sim/analogue/execution.h"
#include "backends/sim/analogue/lowering.h"

namespace cnum::sim::analogue {
namespace {

int farthest_tap(const minivm::Graph& graph) {
  int farthest = 0;
  for (const minivm::Stencil& stencil : graph.stencils)
    farthest = std::max(farthest, minivm::reach_of(stencil).widest());
  return farthest;
}

// A Map's program on the array. It may have several results.
class Kernel {
 public:
  Kernel(Processor& pe, const Map& map, std::set<int> spent = {}, int others = 0)
      : pe_(pe),
        specification_(pe.machine().specification()),
        analogue_(specification_.analogue.value()),
        planes_{Rect::of(map.shape), map.precision, map.boundary},
        lowered_(lower(map.program, {analogue_, map.precision, pe.word_bits(), pe.layout().word_bits == 0,
                                     std::move(spent), others})) {
    const Grid grid = pe.use(pe.machine().grid_for(map.shape.height, map.shape.width));
    const bool is_spatial = !map.program.stencils.empty();
    parts_ = is_spatial ? divide_up(map.shape.height, grid.rows) * divide_up(map.shape.width, grid.cols)
                        : divide_up(map.shape.plane_cells(), grid.pes());
    if (parts_ > 1) {
      pe.account.warn("size", {fmt::format("an image of {} x {} is counted in {} parts; {} x {} would fit",
                                           map.shape.height, map.shape.width, parts_, grid.rows, grid.cols),
                               static_cast<double>(parts_)});
    }
    if (is_spatial && map.boundary.kind == Boundary::Kind::periodic)
      pe.account.warn("the array's edges are not joined, so boundary=periodic does not fit; a fixed one would");
    note_needs();
  }

  bool is_reduced = false;  // Then cells that have to go out to the host stay there.

  Index parts() const { return parts_; }
  bool gives_truth() const { return lowered_.program.macros[lowered_.program.results.front()].gives_truth(); }

  // On one channel, of which an input may have one for all. Where the processor only counts, the results are empty.
  std::vector<Cells> run(const std::vector<const Cells*>& inputs, Index channel) {
    std::vector<std::span<const double>> planes;
    const Index cells = planes_.image.height() * planes_.image.width();
    for (std::size_t i = 0; pe_.executes() && i < inputs.size(); ++i)
      planes.push_back(std::span(*inputs[i]).subspan(channel * cells % std::ssize(*inputs[i]), cells));
    return run(std::move(planes), planes_.image);
  }

  std::vector<Cells> run(std::vector<std::span<const double>> inputs, const Rect& wanted) {
    for (const Macro& macro : lowered_.program.macros) charge(macro);
    for (const ValueId result : lowered_.program.results) charge_loading(result);
    if (!pe_.executes()) return std::vector<Cells>(lowered_.program.results.size());
    planes_.inputs = std::move(inputs);
    planes_.are_on_host = is_reduced && pe_.account.host > 0;
    return execute(pe_, lowered_.program, planes_, wanted);
  }

  // Only sums and halvings have published counts, and a time that was measured.
  void claim_support() const {
    const bool is_published = std::ranges::all_of(lowered_.program.macros, [](const Macro& macro) {
      return macro.kind == Macro::Kind::input || macro.kind == Macro::Kind::sum || macro.kind == Macro::Kind::halve;
    });
    if (!is_published || !pe_.account.warnings.empty()) return;
    pe_.account.basis = Basis::calibrated;
    pe_.account.count_basis = Basis::validated;
  }

 private:
  void note_needs() const {
    Account& account = pe_.account;
    const auto [analogue, bits] = lowered_.registers;
    const auto check = [&](const std::string& kind, Index needed, Index there) {
      if (needed <= there) return;
      account.warn(kind, {fmt::format("a statement needs {} {} registers, but there are {}; fewer images or weights in "
                                      "each would fit",
                                      needed, kind, there),
                          static_cast<double>(needed)});
    };
    check("analogue", analogue, analogue_.registers);
    check("one-bit", bits, specification_.registers.value_or(bits));
    // The scratch alone is no use of them.
    account.analogue_registers = std::max<Index>(account.analogue_registers, analogue > 1 ? analogue : 0);
    account.bits_per_pe = std::max<Index>(account.bits_per_pe, bits);
    account.note(lowered_.rounding);
    if (lowered_.rounding.held == 0) {
      account.warn("lost weight", {fmt::format("a weight of {:.3g} is rounded to 0; more wordbits= would keep it",
                                               lowered_.rounding.wanted)});
    }
  }

  void charge_loading(ValueId value) const {
    const Macro& macro = lowered_.program.macros[value];
    if (macro.kind == Macro::Kind::pattern && !macro.gives_truth())
      pe_.leave_to_host(
          "arithmetic on row() and col()", {pe_.word_bits()},
          static_cast<double>(planes_.image.height() * planes_.image.width()) / static_cast<double>(pe_.grid().pes()));
  }

  void charge(const Macro& macro) const {
    const auto parts = static_cast<double>(parts_);
    if (macro.kind == Macro::Kind::halve) pe_.charge(&Account::compute, parts * analogue_.halve);
    if (macro.kind == Macro::Kind::sum) {
      const bool only_hops = macro.is_move() && macro.shift != Shift();
      if (!only_hops || !pe_.is_sequential())
        pe_.charge(only_hops ? &Account::communication : &Account::compute, parts * analogue_.sum);
    }
    if (macro.kind == Macro::Kind::write) {
      pe_.charge(Act::write, {pe_.word_bits()}, parts_);
      charge_loading(macro.operands.front());
    }
    const auto is_sign = [&](ValueId value) {
      const minivm::Opcode opcode = lowered_.program.macros[value].opcode;
      return opcode == minivm::Opcode::sign || opcode == minivm::Opcode::bipolar;
    };
    if (macro.opcode == minivm::Opcode::multiply && std::ranges::any_of(macro.operands, is_sign))
      return pe_.charge(Act::negate_if, {pe_.word_bits()}, parts_);
    if (macro.kind == Macro::Kind::function || macro.gives_truth()) pe_.charge(macro.opcode, {pe_.word_bits()}, parts_);
  }

  Processor& pe_;
  const Specification& specification_;
  const Analogue& analogue_;
  Planes planes_;
  Lowered lowered_;
  Index parts_ = 1;
};

std::vector<const Cells*> cells_for(const StepState& state, const ir::Expression& expression) {
  std::vector<const Cells*> inputs;
  inputs.reserve(expression.reads.size());
  for (const ir::FieldId field : expression.reads) inputs.push_back(&state.fields.at(field));
  return inputs;
}

// Each result, with all its channels.
std::vector<Cells> run_channels(Processor& pe, Kernel& kernel, const Map& map,
                                const std::vector<const Cells*>& inputs) {
  std::vector<Cells> results(map.program.results.size());
  pe.repeat(map.shape.channels, [&](Index channel) {
    for (std::size_t i = 0; const Cells& plane : kernel.run(inputs, channel)) {
      results[i].insert(results[i].end(), plane.begin(), plane.end());
      ++i;
    }
  });
  return results;
}

Cells run_map(Processor& pe, Kernel& kernel, const Map& map) {
  std::vector<Cells> cells(map.inputs.size());
  std::vector<const Cells*> inputs;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = pe.cells_of(map.inputs[i]);
    inputs.push_back(&cells[i]);
  }
  return run_channels(pe, kernel, map, inputs).front();
}

void run_stage(Processor& pe, StepState& state, const ir::Stage& stage, std::size_t index,
               const ir::Parameters& parameters) {
  const ir::Step& step = state.step;
  const auto is_written = [&](ir::FieldId field) { return std::ranges::count(stage.writes, field) > 0; };
  const auto is_spent = [&](ir::FieldId field) {
    return is_written(field) || (step.is_scratch(field) && !is_needed_after(step, index, field));
  };
  std::set<int> spent;
  for (int i = 0; i < std::ssize(stage.reads); ++i) {
    if (is_spent(stage.reads[i])) spent.insert(i);
  }
  const auto others = std::ranges::count_if(state.fields, [&](const auto& field) {
    return !is_spent(field.first) && std::ranges::count(stage.reads, field.first) == 0;
  });
  const Map map = map_of(step, stage, Arrays(step.fields), parameters);
  Kernel kernel(pe, map, spent, static_cast<int>(others));
  std::vector<Cells> results = run_channels(pe, kernel, map, cells_for(state, stage));
  for (std::size_t i = 0; i < results.size(); ++i) {
    Cells& field = state.fields[stage.writes[i]];
    if (pe.executes()) field = std::move(results[i]);  // One that counts shares the state with one that executes.
  }
}

// Of one group: its inputs, and a result for each of its outputs.
minivm::Program program_of(const Convolution& layer, Index first) {
  using minivm::Opcode;
  minivm::Builder builder;
  std::vector<minivm::NodeId> results;
  for (Index output = first; output < first + layer.outputs / layer.groups; ++output) {
    minivm::NodeId sum = builder.constant(layer.bias[output]);
    for (Index member = 0; member < layer.inputs_per_group(); ++member) {
      Taps taps;
      for (Index tap = 0; const double weight : layer.kernel(output, member)) {
        if (weight != 0) {
          taps.push_back({static_cast<int>(layer.rows.place(0, tap / layer.cols.size)),
                          static_cast<int>(layer.cols.place(0, tap % layer.cols.size)), weight});
        }
        ++tap;
      }
      sum = builder.apply(Opcode::add, sum, builder.stencil(builder.input(static_cast<int>(member)), taps));
    }
    if (layer.activation == Activation::relu) sum = builder.apply(Opcode::max, sum, builder.constant(0));
    if (layer.activation == Activation::tanh) sum = builder.apply(Opcode::tanh, sum);
    if (layer.activation == Activation::sigmoid) sum = builder.apply(Opcode::sigmoid, sum);
    results.push_back(sum);
  }
  return builder.extract(results);
}

// A tap from further away than the array is wide is left to the general programs, which fold the image.
class AnalogueMachine final : public Machine {
 public:
  using Machine::Machine;

  Cells map(Processor& pe, const Map& operation) const override {
    if (farthest_tap(operation.program) > minivm::kMaxMargin) return Machine::map(pe, operation);
    Kernel kernel(pe, operation);
    kernel.claim_support();
    return run_map(pe, kernel, operation);
  }

  double reduce(Processor& pe, const Map& operation, Reduction reduction) const override {
    if (farthest_tap(operation.program) > minivm::kMaxMargin) return Machine::reduce(pe, operation, reduction);
    // What is only read need not be copied first.
    const bool is_input = operation.program.nodes.back().opcode == minivm::Opcode::input;
    Kernel kernel(pe, operation);
    kernel.is_reduced = true;
    double result = neutral_of(reduction);
    const Cells cells =
        is_input ? pe.cells_of(operation.inputs[operation.program.nodes.back().index]) : run_map(pe, kernel, operation);
    for (Index i = 0; pe.executes() && i < operation.shape.cells(); ++i)
      result = folded(reduction, result, cells[i % std::ssize(cells)]);
    const Act act = reduction == Reduction::sum ? Act::read : kernel.gives_truth() ? Act::any : Act::extreme;
    pe.charge(act, {pe.word_bits()}, kernel.parts() * operation.shape.channels);
    return result;
  }

  void advance(Processor& pe, StepState& state, Index steps) const override {
    const ir::Step& step = state.step;
    std::vector<ir::Stage> stages;
    for (std::size_t index = 0; index < step.stages.size(); ++index) stages.push_back(flattened(step, index));
    ir::Parameters parameters = state.parameters;
    const auto take_step = [&](Index ahead) {
      state.clock.set(parameters, ahead);
      for (std::size_t index = 0; index < stages.size(); ++index)
        run_stage(pe, state, stages[index], index, parameters);
      std::erase_if(state.fields, [&](const auto& field) { return step.is_scratch(field.first); });
    };
    if (step.varying == 0) return pe.repeat(steps, take_step);
    // Other numbers make another program, at another cost.
    for (Index ahead = 0; ahead < steps; ++ahead) {
      check_interrupt();
      take_step(ahead);
    }
  }

  bool reaches(Processor& pe, StepState& state, const ir::Measure& measure, double limit) const override {
    const ir::Expression sizes = magnitude(state.step, measure);
    const Map map = map_of(state.step, sizes, Arrays(state.step.fields), state.parameters);
    Kernel kernel(pe, map);
    const Cells cells = run_channels(pe, kernel, map, cells_for(state, sizes)).front();
    for (const Act act : {Act::compare, Act::any})
      pe.charge(act, {pe.word_bits()}, kernel.parts() * map.shape.channels);
    return std::ranges::any_of(cells, [&](double size) { return size >= limit; });
  }

  // Every window is summed, and a stride only leaves some out of the result.
  Cells convolve(Processor& pe, const Convolution& layer, const ArrayPtr& input) const override {
    for (const Window& window : {layer.rows, layer.cols}) {
      if (std::max({window.before, window.after, window.span()}) > minivm::kMaxMargin)
        return Machine::convolve(pe, layer, input);
    }
    const Shape& image = input->shape();
    const Shape shape = layer.result_shape(image);
    const Rect corners{0, (shape.height - 1) * layer.rows.stride + 1, 0, (shape.width - 1) * layer.cols.stride + 1};
    const Cells cells = pe.cells_of(input);
    Cells result = pe.room_for(shape.cells());
    for (Index first = 0; first < layer.outputs; first += layer.outputs / layer.groups) {
      Kernel kernel(pe, {{image.height, image.width}, layer.precision, program_of(layer, first)});
      if (layer.groups == 1) kernel.claim_support();
      pe.repeat(shape.channels / layer.outputs, [&](Index number) {
        std::vector<std::span<const double>> inputs;
        for (Index member = 0; pe.executes() && member < layer.inputs_per_group(); ++member) {
          const Index channel = number * layer.inputs + layer.first_input_of(first) + member;
          inputs.push_back(std::span(cells).subspan(channel * image.plane_cells(), image.plane_cells()));
        }
        Index next = (number * layer.outputs + first) * shape.plane_cells();
        for (const Cells& sums : kernel.run(std::move(inputs), corners)) {
          for (Index i = 0; pe.executes() && i < shape.plane_cells(); ++i) {
            result[next++] =
                sums[i / shape.width * layer.rows.stride * corners.width() + i % shape.width * layer.cols.stride];
          }
        }
      });
    }
    return result;
  }
};

}  // namespace
}  // namespace cnum::sim::analogue

std::unique_ptr<cnum::sim::Machine> cnum::sim::make_analogue_machine(Specification specification) {
  return std::make_unique<analogue::AnalogueMachine>(std::move(specification));
}
