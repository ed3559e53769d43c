// A Step on the array.
#include <algorithm>

#include "backends/interface/map_run.h"
#include "backends/sim/programs/formula.h"

namespace cnum::sim {
namespace {

using minivm::Opcode;

// The part of a step's fields that is in the array at one time.
class StepPass {
 public:
  // Calls `work` with each pass, and collects its layers.
  static void for_each(Processor& pe, StepState& state, const std::function<void(StepPass&)>& work) {
    const ir::Step& step = state.step;
    const auto looks_around = [](const ir::Expression& part) { return !part.graph.stencils.empty(); };
    const bool is_spatial =
        std::ranges::any_of(step.stages, looks_around) || std::ranges::any_of(step.measures, looks_around);
    const Map image{step.shape, step.precision};
    const Formula grid(pe, image, is_spatial);
    pe.repeat(grid.passes(), [&](Index pass) {
      StepPass part(pe, state, grid, is_spatial);
      for (const auto& [field, cells] : state.fields) part.fields_[field] = grid.place(pass, cells);
      work(part);
      for (ir::FieldId layer = 0; layer < step.layers; ++layer)
        pe.collect(part.fields_[layer], grid.placement(pass), state.fields[layer]);
    });
  }

  void step(const ir::Clock& clock, Index ahead) {
    clock.set(parameters_, ahead);
    for (const ir::Stage& stage : step_.stages) {
      for (std::size_t i = 0; Stack & result : results_of(stage, stage.writes))
        write(stage.writes[i++], std::move(result));
      for (const ir::Update& update : stage.updates) write(update.field, sum_of(update));
    }
    std::erase_if(fields_, [&](const auto& field) { return step_.is_scratch(field.first); });
  }

  bool reaches(const ir::Measure& measure, double limit) {
    const std::vector<Stack> results = results_of(measure, {});
    const Block bound = pe_.constant(limit, pe_.word_bits());
    Block found = pe_.constant(0, 1);
    for (const Stack& result : results) {
      pe_.repeat(blocks(), [&](Index block) {
        Block value = result[block];
        grid_.fill_padding(block, value, 0);
        found = pe_.compute(Opcode::logical_or, found,
                            pe_.compute(Opcode::greater_equal, pe_.compute(Opcode::abs, value), bound));
      });
    }
    return pe_.any(found);
  }

 private:
  StepPass(Processor& pe, const StepState& state, const Formula& grid, bool is_spatial)
      : pe_(pe), step_(state.step), parameters_(state.parameters), grid_(grid), is_spatial_(is_spatial) {}

  Index blocks() const { return grid_.tiles().blocks(); }

  // Masked. They are kept until all cells have theirs, as neighbours read the old state.
  std::vector<Stack> results_of(const ir::Expression& expression, const std::vector<ir::FieldId>& writes) {
    std::vector<Stack> inputs;
    for (const ir::FieldId field : expression.reads) inputs.push_back(fields_.at(field));
    const Map map = map_of(step_, expression, Arrays(step_.fields), parameters_);
    std::vector<Stack> results = Formula(pe_, map, is_spatial_).evaluate(inputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const bool is_layer = i < writes.size() && writes[i] < step_.layers;
      results[i] = for_blocks(pe_, blocks(), pe_.word_bits(), Home::local, [&](Index block) {
        if (!step_.mask) return results[i][block];
        return pe_.compute(Opcode::select, fields_[*step_.mask][block], results[i][block],
                           is_layer ? fields_[writes[i]][block] : pe_.blank(1));
      });
    }
    for (const Stack& input : inputs) pe_.page(input, Act::fetch);
    for (const Stack& result : results) pe_.page(result, Act::stow);
    return results;
  }

  Stack sum_of(const ir::Update& update) {
    const std::optional<Stack> base = update.base ? std::optional(fields_.at(*update.base)) : std::nullopt;
    const bool is_layer = update.field < step_.layers;
    // What the field held makes room for the sum.
    if (!is_layer && std::ranges::count(update.terms, update.field, &ir::Update::Term::field) == 0)
      fields_.erase(update.field);
    return for_blocks(pe_, blocks(), pe_.word_bits(), is_layer ? Home::beside : Home::local, [&](Index block) {
      Block sum = base ? pe_.copy({(*base)[block].words, pe_.sum_bits()}) : pe_.constant(0, pe_.sum_bits());
      for (const auto& [weight, field] : update.terms) {
        pe_.weigh(sum, fields_.at(field)[block], parameters_[weight],
                  unit_for({&parameters_[weight], 1}, pe_.word_bits()));
      }
      return sum;
    });
  }

  // A layer has its own place, to which the value is copied.
  void write(ir::FieldId field, Stack value) {
    if (field < step_.layers)
      return pe_.repeat(blocks(), [&](Index block) { fields_[field][block] = pe_.copy(value[block]); });
    fields_[field] = std::move(value);
  }

  Processor& pe_;
  const ir::Step& step_;
  ir::Parameters parameters_;
  const Formula& grid_;
  bool is_spatial_;
  std::map<ir::FieldId, Stack> fields_;
};

}  // namespace

void Machine::advance(Processor& pe, StepState& state, Index steps) const {
  StepPass::for_each(pe, state,
                     [&](StepPass& part) { pe.repeat(steps, [&](Index ahead) { part.step(state.clock, ahead); }); });
}

bool Machine::reaches(Processor& pe, StepState& state, const ir::Measure& measure, double limit) const {
  bool any = false;
  StepPass::for_each(pe, state, [&](StepPass& part) { any |= part.reaches(measure, limit); });
  return any;
}

}  // namespace cnum::sim
