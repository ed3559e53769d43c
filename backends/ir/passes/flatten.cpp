#include "backends/ir/passes/flatten.h"

#include <algorithm>

#include "backends/ir/passes/fields.h"

namespace cnum::ir {

using minivm::NodeId;
using minivm::Opcode;

bool is_needed_after(const Step& step, std::size_t index, FieldId field) {
  const auto weighs = [&](const Update& update) {
    return update.base == field || std::ranges::count(update.terms, field, &Update::Term::field) > 0;
  };
  return field < step.layers || std::ranges::any_of(std::span(step.stages).subspan(index + 1), [&](const Stage& stage) {
           return std::ranges::count(stage.reads, field) > 0 || std::ranges::any_of(stage.updates, weighs);
         });
}

Stage masked(const Step& step, std::size_t index) {
  const Stage& stage = step.stages[index];
  if (!step.mask) return stage;
  FieldBuilder builder;
  std::vector<NodeId> results = builder.splice(stage);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const NodeId otherwise =
        stage.writes[i] < step.layers ? builder.input(stage.writes[i]) : builder.parameter(step.zero);
    results[i] = builder.apply(Opcode::select, builder.input(*step.mask), results[i], otherwise);
  }
  return {builder.expression(results), stage.writes, stage.updates};
}

Stage flattened(const Step& step, std::size_t index) {
  const Stage stage = masked(step, index);
  FieldBuilder builder;
  std::map<FieldId, NodeId> written;
  for (std::size_t i = 0; const NodeId result : builder.splice(stage)) written[stage.writes[i++]] = result;
  const auto value_of = [&](FieldId field) { return written.contains(field) ? written[field] : builder.input(field); };
  for (const Update& update : stage.updates) {
    NodeId sum = update.base ? value_of(*update.base) : builder.parameter(step.zero);
    for (const auto& [weight, field] : update.terms) {
      sum =
          builder.apply(Opcode::add, sum, builder.apply(Opcode::multiply, builder.parameter(weight), value_of(field)));
    }
    written[update.field] = sum;
  }
  std::vector<FieldId> writes;
  std::vector<NodeId> results;
  for (const auto& [field, value] : written) {
    if (!is_needed_after(step, index, field)) continue;
    writes.push_back(field);
    results.push_back(value);
  }
  return {builder.expression(results), writes};
}

Expression magnitude(const Step& step, const Measure& measure) {
  FieldBuilder builder;
  const std::vector<NodeId> values = builder.splice(measure);
  NodeId largest = builder.apply(Opcode::abs, values.front());
  for (std::size_t i = 1; i < values.size() - (measure.excuses ? 1 : 0); ++i) {
    const NodeId larger = builder.apply(Opcode::max, largest, builder.apply(Opcode::abs, values[i]));
    largest = builder.apply(Opcode::select, builder.apply(Opcode::equal, largest, largest), larger, largest);
  }
  const NodeId zero = builder.parameter(step.zero);
  if (measure.excuses) largest = builder.apply(Opcode::select, values.back(), zero, largest);
  if (step.mask) largest = builder.apply(Opcode::select, builder.input(*step.mask), largest, zero);
  return builder.expression({largest});
}

}  // namespace cnum::ir
