#include "backends/ir/passes/form.h"

#include <numeric>

#include "backends/ir/passes/fields.h"
#include "backends/ir/passes/gene.h"
#include "backends/ir/passes/methods.h"

namespace cnum::ir {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// Adds what all networks have, after the equations' own parameters and fields.
void add_stepping(const Stepping& stepping, Separated& call) {
  if (stepping.mask) call.fields.push_back(stepping.mask);
  Form& form = call.form;
  form = {stepping.shape,
          stepping.precision,
          stepping.boundary,
          {stepping.method, stepping.stages, stepping.estimates_error},
          static_cast<int>(call.fields.size()),
          stepping.mask != nullptr,
          static_cast<ParameterId>(call.parameters.size()),
          std::move(form.equations),
          stepping.is_exact};
  call.parameters.insert(call.parameters.end(), {0, 1, stepping.step});
  add_weights(form.method, stepping.step, call.parameters);
}

// The rates, with `row` and `col` read from fields that the step sets up.
Expression with_places_stored(minivm::Graph graph, int inputs, Step& step) {
  std::vector<FieldId> reads(inputs);
  std::iota(reads.begin(), reads.end(), 0);
  for (minivm::Node& node : graph.nodes) {
    if (node.opcode != Opcode::row && node.opcode != Opcode::col) continue;
    step.setup.push_back({{{{node}, {}, {0}}}, step.fields, true});
    node = {.opcode = Opcode::input, .index = static_cast<int>(reads.size())};
    reads.push_back(step.fields++);
  }
  // The sums of errors lie between the layers and the constants, and are no input of the rates.
  std::vector<int> leading(graph.results.size());
  std::iota(leading.begin(), leading.end(), 0);
  std::vector<FieldId> fields = renumber_inputs(graph, std::move(leading));
  for (FieldId& field : fields) field = reads[field];
  return {std::move(graph), std::move(fields)};
}

Measure speed_of(const Expression& rates, const Form& form, const Step& step) {
  FieldBuilder builder;
  std::vector<NodeId> speeds = builder.splice(rates);
  if (form.method.kind == Method::discrete) {
    for (FieldId layer = 0; layer < step.layers; ++layer) {
      speeds[layer] = builder.apply(Opcode::subtract, speeds[layer], builder.input(layer));
    }
    return {builder.expression(speeds, rates.reads), form.step_length()};
  }
  const auto* gene = std::get_if<GeneForm>(&form.equations);
  if (gene == nullptr || !gene->holds) return {rates, step.one};

  // A cell is held if x and x + x' are both at or beyond 1, or both at or beyond -1.
  const NodeId x = builder.input(GeneForm::kState);
  const NodeId side = builder.apply(Opcode::sign, x);
  const NodeId goal = builder.apply(Opcode::multiply, side, builder.apply(Opcode::add, x, speeds.front()));
  const NodeId depth = builder.apply(Opcode::min, builder.apply(Opcode::abs, x), goal);
  speeds.push_back(builder.apply(Opcode::greater_equal, depth, builder.parameter(step.one)));
  return {builder.expression(speeds), step.one, true};
}

}  // namespace

Separated separate(const Gene& gene) {
  Separated call;
  add_stepping(separate_gene(gene, call), call);
  return call;
}

Separated separate(const Dynamics& dynamics) {
  Separated call{{.equations = dynamics.rates}, dynamics.rates.parameters, dynamics.inputs};
  if (dynamics.stepping.estimates_error) {
    const auto layers = static_cast<FieldId>(dynamics.rates.results.size());
    call.fields.insert(call.fields.begin() + layers, layers, nullptr);
    for (minivm::Node& node : std::get<minivm::Graph>(call.form.equations).nodes) {
      if (node.opcode == Opcode::input && node.index >= layers) node.index += layers;
    }
  }
  add_stepping(dynamics.stepping, call);
  return call;
}

Step step_of(const Form& form) {
  Step step{form.shape, form.precision, form.boundary, 1, form.fields};
  step.is_exact = form.is_exact;
  step.zero = form.common;
  step.one = form.common + 1;
  if (form.has_mask) step.mask = form.fields - 1;
  const auto* graph = std::get_if<minivm::Graph>(&form.equations);
  const Expression rates =
      graph != nullptr ? with_places_stored(*graph, step.mask.value_or(form.fields), step) : gene_rate(form, step);
  step.layers = static_cast<int>(rates.graph.results.size());
  step.measures = {speed_of(rates, form, step)};
  add_stages(form.method, rates, form.step_length() + 1, step);
  return step;
}

}  // namespace cnum::ir
