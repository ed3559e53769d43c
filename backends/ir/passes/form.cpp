#include "backends/ir/passes/form.h"

#include <numeric>

#include "backends/ir/passes/fields.h"
#include "backends/ir/passes/gene.h"
#include "backends/ir/passes/methods.h"
#include "backends/ir/passes/places.h"
#include "backends/ir/passes/sides.h"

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
  form.parameters = static_cast<int>(call.parameters.size());
}

void add_signals(const Signals& signals, Separated& call) {
  const std::vector<Instant> instants = instants_of(call.form.method);
  const std::size_t count = signals.parameters.size();
  const auto varying = static_cast<int>(instants.size() * count);
  call.clock = {call.form.parameters, varying, [=, at = signals.at](std::int64_t step, std::span<double> values) {
                  for (std::size_t stage = 0; stage < instants.size(); ++stage)
                    at({step, instants[stage].share, instants[stage].alone}, values.subspan(stage * count, count));
                }};
  call.form.signals = signals.parameters;
  call.parameters.resize(call.form.parameters += varying);
}

// The rates read the signals of the first stage.
Expression dynamics_rates(const Form& form, Step& step) {
  Expression rates{std::get<minivm::Graph>(form.equations), std::vector<FieldId>(form.fields)};
  std::iota(rates.reads.begin(), rates.reads.end(), 0);
  if (form.signals.empty()) return rates;
  step.varying = static_cast<int>(form.signals.size() * instants_of(form.method).size());
  step.first_varying = form.parameters - step.varying;
  renumber_parameters(rates.graph, [&](ParameterId id) {
    const auto signal = std::ranges::find(form.signals, id);
    return signal == form.signals.end() ? id : step.first_varying + static_cast<int>(signal - form.signals.begin());
  });
  return rates;
}

// A gene's rate, with the sides brought into it, into the output and into the setup.
Expression gene_rates(const Form& form, Step& step) {
  Expression rate = gene_rate(form, step);
  const std::optional<Sides>& sides = std::get<GeneForm>(form.equations).sides;
  if (!sides) return rate;
  const Walls walls{form.shape, form.boundary, *sides};
  Parameters parameters(form.parameters);
  for (Expression* part : {&rate, &*step.output, static_cast<Expression*>(&step.setup.back())})
    part->graph = with_sides(part->graph, walls, parameters);
  step.constants.assign(parameters.begin() + form.parameters, parameters.end());
  store_places(*step.output, 1, step);
  return rate;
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
  call.variables = dynamics.rates.variables;
  if (dynamics.stepping.estimates_error) {
    const auto layers = static_cast<FieldId>(dynamics.rates.results.size());
    call.fields.insert(call.fields.begin() + layers, layers, nullptr);
    for (minivm::Node& node : std::get<minivm::Graph>(call.form.equations).nodes) {
      if (node.opcode == Opcode::input && node.index >= layers) node.index += layers;
    }
  }
  add_stepping(dynamics.stepping, call);
  if (!dynamics.signals.parameters.empty()) add_signals(dynamics.signals, call);
  return call;
}

Step step_of(const Form& form) {
  Step step{form.shape, form.precision, form.boundary, 1, form.fields};
  step.is_exact = form.is_exact;
  step.zero = form.common;
  step.one = form.common + 1;
  if (form.has_mask) step.mask = form.fields - 1;
  const bool is_gene = std::holds_alternative<GeneForm>(form.equations);
  Expression rates = is_gene ? gene_rates(form, step) : dynamics_rates(form, step);
  step.layers = static_cast<int>(rates.graph.results.size());
  if (!is_gene || rates.graph.knows_place()) store_places(rates, step.layers, step);
  step.measures = {speed_of(rates, form, step)};
  add_stages(form.method, rates, form.step_length() + 1, step);
  return step;
}

}  // namespace cnum::ir
