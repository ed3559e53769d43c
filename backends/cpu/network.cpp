#include "backends/cpu/network.h"

#include <cmath>
#include <map>

#include "backends/cpu/clusters.h"
#include "backends/cpu/sweep.h"

namespace cnum::cpu {

using minivm::Opcode;

Gene without_idle_taps(Gene gene) {
  const Shape& shape = gene.stepping.shape;
  const Boundary& boundary = gene.stepping.boundary;
  if (shape.height > 1 && shape.width > 1) return gene;
  std::map<std::pair<int, int>, double> weights;
  for (const auto& [down, right, weight] : gene.feedback) {
    const std::pair along(shape.height == 1 ? 0 : down, shape.width == 1 ? 0 : right);
    const bool looks_outside = along != std::pair(down, right) && boundary.kind == Boundary::Kind::fixed;
    looks_outside ? gene.z += weight * boundary.value : weights[along] += weight;
  }
  gene.feedback.clear();
  for (const auto& [place, weight] : weights) {
    if (weight != 0) gene.feedback.push_back({place.first, place.second, weight});
  }
  return gene;
}

Network::Network(Context& context, const Gene& gene)
    : stepping_(gene.stepping),
      canvas_(Canvas::of(stepping_.shape, stepping_.boundary)),
      layers_(1),
      equation_(Feedback{gene.feedback, gene.output}),
      folded_(stepping_.method == Method::euler && (!gene.output || gene.output->stencils.empty())),
      fields_{gene.start, drive(context, gene)} {
  if (stepping_.mask) fields_.emplace_back(stepping_.mask);
}

Network::Network(const Dynamics& dynamics)
    : stepping_(dynamics.stepping),
      canvas_(Canvas::of(stepping_.shape, stepping_.boundary)),
      layers_(static_cast<int>(dynamics.rates.results.size())),
      equation_(dynamics.rates),
      fields_(dynamics.inputs.begin(), dynamics.inputs.end()) {
  if (stepping_.mask) fields_.emplace_back(stepping_.mask);
}

Field Network::drive(Context& context, const Gene& gene) const {
  const double scale = folded_ ? stepping_.step : 1;
  const auto* bias = std::get_if<double>(&gene.bias);
  if (bias != nullptr && gene.control.empty()) return scale * (gene.z + *bias);

  RoutineBuilder builder(canvas_);
  std::vector<RoutineBuilder::Term> terms{{builder.input(0), gene.control}};
  if (bias == nullptr) terms.push_back(RoutineBuilder::times(1, builder.input(1)));
  const Value sum = builder.sum(terms, gene.z + (bias != nullptr ? *bias : 0));
  // Scaled last, so that terms which cancel give exactly 0: an unstable cell would blow any remainder up.
  builder.output(scale == 1 ? sum : builder.apply(Opcode::multiply, sum, builder.constant(scale)));
  return compute(context, canvas_, builder.finish(), std::array{gene.input, gene.bias}, stepping_.shape,
                 stepping_.precision);
}

Value Network::output_of(RoutineBuilder& builder, Value x) const {
  const std::optional<minivm::Program>& function = feedback().output;
  return function ? builder.splice(*function, {&x, 1}).front() : builder.apply(Opcode::sat, x);
}

bool Network::saturates_on_reading() const {
  const Boundary& boundary = stepping_.boundary;
  return !feedback().output && (boundary.kind != Boundary::Kind::fixed || std::abs(boundary.value) <= 1);
}

Value Network::visible_output(RoutineBuilder& builder, Value x) const {
  if (!saturates_on_reading()) return builder.bounded(output_of(builder, x));
  builder.forgive_nan(x);
  return output_of(builder, x);
}

RoutineBuilder::Term Network::pull(RoutineBuilder& builder, Value y, double scale) const {
  RoutineBuilder::Term term{y, feedback().taps};
  if (const std::optional<Factors> factors = separate(term.taps, stepping_.precision)) {
    term = {builder.sum(std::array{RoutineBuilder::Term{y, factors->column}}), factors->row};
  }
  for (Tap& tap : term.taps) tap.weight *= scale;
  return term;
}

std::vector<Value> Network::rates(RoutineBuilder& builder, std::span<const Value> fields) const {
  if (!is_gene()) {
    // A layer that is NaN stays so as long as rates are added to it.
    for (int layer = 0; layer < layers_ && stepping_.method != Method::discrete; ++layer)
      builder.forgive_nan(fields[layer]);
    return builder.splice(std::get<minivm::Program>(equation_), fields);
  }
  const RoutineBuilder::Term decay = RoutineBuilder::times(-1, fields[kState]);
  const RoutineBuilder::Term feedback = pull(builder, visible_output(builder, fields[kState]), 1);
  if (!folded_) return {builder.sum_onto(fields[kDrive], {decay, feedback})};
  return {builder.sum(std::array{RoutineBuilder::times(1 / stepping_.step, fields[kDrive]), decay, feedback})};
}

Value Network::masked(RoutineBuilder& builder, Value value, Value otherwise) const {
  return stepping_.mask ? builder.apply(Opcode::select, builder.input(fields_.size() - 1), value, otherwise) : value;
}

Routine Network::output() const {
  RoutineBuilder builder(canvas_);
  builder.output(output_of(builder, builder.input(kState)));
  return builder.finish();
}

Routine Network::folded_step(std::optional<int> y_input) const {
  RoutineBuilder builder(canvas_);
  const Value x = builder.input(kState);
  const Value y = y_input ? builder.input(*y_input) : visible_output(builder, x);
  // x stays in the sum even when h is 1, so that a state that is not finite stays so.
  const Value moved = builder.sum_onto(
      builder.input(kDrive), {RoutineBuilder::times(1 - stepping_.step, x), pull(builder, y, stepping_.step)});
  const Value next = masked(builder, moved, x);
  builder.output(next);
  if (y_input) builder.output(output_of(builder, next));
  return builder.finish();
}

Routine Network::unsettled(double tolerance) const {
  RoutineBuilder builder(canvas_);
  const std::vector<Value> fields = builder.inputs(fields_.size());
  const std::vector<Value> all_rates = rates(builder, fields);
  const bool may_be_held = is_gene() && !feedback().output && stepping_.step <= 1;
  Value all_settled = kNone;
  for (int layer = 0; layer < layers_; ++layer) {
    const Value x = fields[layer];
    Value rate = all_rates[layer];
    if (stepping_.method == Method::discrete) {
      rate = builder.apply(Opcode::divide, builder.apply(Opcode::subtract, rate, x), builder.constant(stepping_.step));
    }
    Value settled = builder.apply(Opcode::less, builder.apply(Opcode::abs, rate), builder.constant(tolerance));
    if (may_be_held) {
      const Value goal = builder.apply(Opcode::add, x, rate);
      const Value high = builder.apply(Opcode::greater_equal, builder.apply(Opcode::min, x, goal), builder.constant(1));
      const Value low = builder.apply(Opcode::less_equal, builder.apply(Opcode::max, x, goal), builder.constant(-1));
      settled = builder.apply(Opcode::logical_or, settled, builder.apply(Opcode::logical_or, high, low));
    }
    all_settled = layer == 0 ? settled : builder.apply(Opcode::logical_and, all_settled, settled);
  }
  builder.output(masked(builder, builder.apply(Opcode::logical_not, all_settled), builder.constant(0)));
  return builder.finish();
}

}  // namespace cnum::cpu
