#include "backends/interface/map_run.h"

#include "backends/base/error.h"
#include "backends/ir/minivm_builder.h"
#include "backends/ir/passes/flatten.h"

namespace cnum {

Arrays inputs_of(const ir::Expression& expression, const Arrays& fields) {
  Arrays inputs;
  for (const ir::FieldId field : expression.reads) inputs.push_back(fields[field]);
  return inputs;
}

Map map_of(const ir::Step& step, const ir::Expression& expression, const Arrays& fields,
           const ir::Parameters& parameters) {
  return {step.shape, step.precision, {expression.graph, parameters}, inputs_of(expression, fields), step.boundary};
}

Arrays set_up(Backend& backend, const ir::Step& step, Arrays fields, const ir::Parameters& parameters) {
  fields.resize(step.fields);
  for (const ir::Setup& setup : step.setup) {
    Map map = map_of(step, setup, fields, parameters);
    if (setup.is_plane) map.shape = {step.shape.height, step.shape.width};
    fields[setup.field] = backend.map(map);
  }
  Arrays kept(step.fields);
  for (const ir::FieldId field : step.lasting_fields()) kept[field] = std::move(fields[field]);
  return kept;
}

void MapRun::advance(std::int64_t steps) {
  for (; steps > 0; --steps) {
    for (std::size_t index = 0; index < step_->stages.size(); ++index) {
      const ir::Stage stage = flattened(*step_, index);
      Map map = map_for(stage);
      for (std::size_t i = 0; i < stage.writes.size(); ++i) {
        map.program = {part_of(stage.graph, stage.graph.results[i]), parameters_};
        fields_[stage.writes[i]] = backend_.map(map);
      }
    }
    end_step();
  }
  for (const ArrayPtr& layer : std::span(fields_).first(step_->layers)) {
    if (!std::isfinite(largest(backend_, layer))) throw Diverged();
  }
}

void MapRun::end_step() {
  tick(1);
  for (ir::FieldId field = 0; field < step_->fields; ++field) {
    if (step_->is_scratch(field)) fields_[field].reset();
  }
}

double MapRun::measure(int index, double /*enough*/, const Rect& cells) {
  const ir::Measure& measure = step_->measures[index];
  Map map = map_for(magnitude(*step_, measure));
  if (cells != Rect::of(step_->shape)) {
    const Shape shape{cells.height(), cells.width(), step_->shape.channels};
    const ArrayPtr part = backend_.perform(Overlay{shape, backend_.map(map), nullptr, -cells.top, -cells.left});
    map = {shape, step_->precision, minivm::unary(minivm::Opcode::input), {part}};
  }
  return backend_.reduce(map, Reduction::max) / parameters_[measure.unit];
}

Run::Probe MapRun::probe(Index row, Index col) {
  const auto cell_of = [&](const ArrayPtr& array) { return read_cells(*array, {.row = row, .col = col}).front(); };
  const double state = cell_of(fields_.front());
  return {state, step_->output ? cell_of(backend_.map(map_for(*step_->output))) : state};
}

Run::Result MapRun::show(bool with_output) {
  Result result{with_output && step_->output ? backend_.map(map_for(*step_->output)) : nullptr};
  for (ir::FieldId layer = 0; layer < step_->layers; ++layer) {
    const bool is_whole = fields_[layer]->shape() == step_->shape;
    result.layers.push_back(is_whole ? fields_[layer]
                                     : backend_.map(map_for({minivm::unary(minivm::Opcode::input), {layer}})));
  }
  return result;
}

}  // namespace cnum
