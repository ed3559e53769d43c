#include "backends/ir/passes/gene.h"

#include <cmath>

#include "backends/ir/passes/fields.h"

namespace cnum::ir {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// The parts of a gene's equation. In fixed point they are those of the whole step, h folded in.
class GeneWriter : private FieldBuilder {
 public:
  GeneWriter(const Form& form, Step& step)
      : gene_(std::get<GeneForm>(form.equations)), h_(form.step_length()), step_(step) {}

  Expression write() {
    const auto& fixed = gene_.fixed_point;
    if (fixed) step_.fraction_bits = fixed->bits;
    if (fixed && fixed->widens && step_.mask) set_up(*step_.mask, input(*step_.mask));
    if (fixed || gene_.start) set_up(GeneForm::kState, quantized(operand(gene_.start, GeneForm::kState)));
    const NodeId u = quantized(operand(gene_.input, GeneForm::kInput));
    const NodeId control = weighted(gene_.input ? apply(Opcode::bounded, u) : u, gene_.control, kOwnZ + 1);
    const NodeId z = gene_.has_mismatch ? input(kOwnZ) : parameter(gene_.z);
    const NodeId offset = coefficient(apply(Opcode::add, z, operand(gene_.bias, GeneForm::kBias)));
    set_up(GeneForm::kDrive, apply(Opcode::add, control, offset), gene_.input ? Reads() : Reads{GeneForm::kInput});

    const NodeId x = input(GeneForm::kState);
    const NodeId y = quantized(gene_.output ? splice(*gene_.output, {&x, 1}).front() : apply(Opcode::sat, x));
    step_.output = expression({y}, {GeneForm::kState});
    const auto first_weight = static_cast<FieldId>(kOwnZ + 1 + gene_.control.size());
    const NodeId feedback = weighted(apply(Opcode::bounded, y), gene_.feedback, first_weight);
    const NodeId pull = apply(Opcode::add, feedback, input(GeneForm::kDrive));
    return expression(
        {fixed ? quantized(apply(Opcode::add, pull, times(fixed->keep, x))) : apply(Opcode::subtract, pull, x)});
  }

 private:
  using Reads = std::vector<FieldId>;
  static constexpr FieldId kOwnZ = GeneForm::kOwnWeights;

  void set_up(FieldId field, NodeId value, Reads reads = {}) {
    step_.setup.push_back({expression({value}, std::move(reads)), field});
  }
  NodeId operand(std::optional<ParameterId> number, FieldId field) {
    return number ? parameter(*number) : input(field);
  }
  NodeId times(ParameterId factor, NodeId value) { return apply(Opcode::multiply, parameter(factor), value); }

  NodeId quantized(NodeId value) {
    const auto& fixed = gene_.fixed_point;
    if (!fixed) return value;
    const NodeId units = times(fixed->scale, value);
    return times(fixed->unit, apply(Opcode::floor, apply(Opcode::add, units, parameter(fixed->half))));
  }
  NodeId coefficient(NodeId weight) { return gene_.fixed_point ? quantized(times(h_, weight)) : weight; }

  // With mismatch, the taps' weights are the fields from `own` on.
  NodeId weighted(NodeId value, const minivm::Stencil& taps, FieldId own) {
    if (!gene_.has_mismatch && !taps.empty()) return weigh(value, taps);
    NodeId sum = parameter(step_.zero);
    for (const minivm::Weight& tap : taps) {
      const NodeId weight = coefficient(input(own++));
      sum = apply(Opcode::add, sum, apply(Opcode::multiply, weight, neighbour(value, tap.down, tap.right)));
    }
    return sum;
  }

  const GeneForm& gene_;
  ParameterId h_;
  Step& step_;
};

}  // namespace

Stepping separate_gene(const Gene& gene, Separated& call) {
  constexpr std::size_t kUsualParameters = 32;
  Stepping stepping = gene.stepping;
  GeneForm& form = call.form.equations.emplace<GeneForm>();
  form.sides = gene.sides;
  Parameters& parameters = call.parameters;
  if (gene.output) std::tie(form.output, parameters) = std::tie(*gene.output, gene.output->parameters);
  if (gene.output) call.variables = gene.output->variables;
  parameters.reserve(kUsualParameters);
  static const Gene::Variables kNoVariables;
  const Gene::Variables& variables = gene.variables ? *gene.variables : kNoVariables;
  const auto given = [&](double number, Variable variable = 0) {
    if (variable != 0) call.variables.emplace(parameters.size(), variable);
    parameters.push_back(number);
    return static_cast<ParameterId>(parameters.size()) - 1;
  };
  const auto quantized = [&](double v) { return std::ldexp(std::floor(std::ldexp(v, *gene.bits) + 0.5), -*gene.bits); };
  if (gene.bits) {
    form.fixed_point = {*gene.bits, stepping.precision == Precision::f32, given(std::ldexp(1, *gene.bits)),
                        given(0.5), given(std::ldexp(1, -*gene.bits)),    given(quantized(1 - stepping.step))};
    stepping.precision = Precision::f64;
    stepping.method = Method::discrete;
    stepping.boundary.value = quantized(stepping.boundary.value);
    for (std::size_t side = 0; form.sides && side < form.sides->of.size(); ++side)
      form.sides->of[side].value = quantized(form.sides->of[side].value);
  }

  call.fields.resize(GeneForm::kOwnWeights);
  const auto operand = [&](const Field& value, FieldId field, Variable variable) -> std::optional<ParameterId> {
    if (const auto* number = std::get_if<double>(&value)) return given(*number, variable);
    call.fields[field] = std::get<ArrayPtr>(value);
    return std::nullopt;
  };
  const auto stencil = [&](const Taps& given_taps, const Matrix& dense, Mismatch::Part part) {
    Variable variable = dense.first_variable;
    if (!gene.bits && !gene.mismatch && variable == 0) return minivm::stencil_of(given_taps, parameters);
    Taps taps = variable != 0 ? all_taps_of(dense) : given_taps;
    minivm::Stencil weights;
    for (Tap& tap : taps) {
      if (gene.mismatch) {
        Noise own{
            stepping.shape,      stepping.precision, Noise::Distribution::normal, gene.mismatch->key(part, tap), 1,
            gene.mismatch->sigma};
        if (variable != 0) call.drawn_variables.emplace(call.fields.size(), std::pair(variable++, own));
        own.offset *= tap.weight;
        own.scale *= tap.weight;
        call.drawn.emplace_back(call.fields.size(), own);
        call.fields.emplace_back();
        tap.weight = 1;
      } else if (gene.bits) {
        tap.weight = quantized(stepping.step * tap.weight);
      } else {
        weights.push_back({tap.down, tap.right, given(tap.weight, variable++)});
      }
    }
    return weights.empty() ? minivm::stencil_of(taps, parameters) : weights;
  };
  if (gene.mismatch) stencil({{0, 0, gene.z}}, {1, 1, {gene.z}, variables.z}, Mismatch::Part::z);
  form.control = stencil(gene.control, variables.control, Mismatch::Part::control);
  form.feedback = stencil(gene.feedback, variables.feedback, Mismatch::Part::feedback);
  form.z = given(gene.z, variables.z);
  form.input = operand(gene.input, GeneForm::kInput, variables.input);
  form.start = operand(gene.start, GeneForm::kState, variables.start);
  form.bias = operand(gene.bias, GeneForm::kBias, variables.bias);
  form.holds = !gene.output && !gene.bits && stepping.step <= 1;
  form.has_mismatch = gene.mismatch.has_value();
  return stepping;
}

Expression gene_rate(const Form& form, Step& step) { return GeneWriter(form, step).write(); }

}  // namespace cnum::ir
