#include "backends/ir/passes/adjoint_step.h"

#include <algorithm>

#include "backends/ir/passes/flatten.h"

namespace cnum::ir {
namespace {

// Fields are numbered as they are met, and put in the order of their roles at the end.
class AdjointStepWriter {
 public:
  using NodeId = minivm::NodeId;
  using Role = AdjointStep::Role;
  using Kind = Role::Kind;

  AdjointStepWriter(const Step& step, std::vector<Stage> stages, int steps, int parameters, const Unknowns& unknowns,
                    const Exponents& exponents)
      : forward_(step),
        stages_(std::move(stages)),
        steps_(steps),
        given_(parameters),
        unknowns_(unknowns),
        parameters_(parameters + (steps - 1) * step.varying),
        writer_(step.boundary, parameters_, exponents, false) {}

  AdjointStep write() {
    const auto first_constant = std::ssize(parameters_);
    Step& step = made_.step = {forward_.shape, forward_.precision, forward_.boundary};
    step.zero = forward_.zero;
    step.one = forward_.one;
    for (int at = steps_; at-- > 0;) reverse_step(at);
    step.constants.assign(parameters_.begin() + first_constant, parameters_.end());

    std::vector<FieldId> places(fields_.size());
    step.fields = step.layers = 0;
    for (const auto& [role, field] : fields_) {
      places[field] = step.fields++;
      if (role.kind < Kind::constant) ++step.layers;
      if (role.kind < Kind::value) made_.roles.push_back(role);
    }
    for (Stage& stage : step.stages) {
      for (FieldId& field : stage.reads) field = places[field];
      for (FieldId& field : stage.writes) field = places[field];
    }
    for (AdjointStep::Weighed& weighed : made_.weighings) {
      if (weighed.seed) weighed.seed = places[*weighed.seed];
    }
    return std::move(made_);
  }

 private:
  using Results = std::map<Role, NodeId>;

  FieldId field_of(const Role& role) { return fields_.try_emplace(role, std::ssize(fields_)).first->second; }
  NodeId read(const Role& role) { return writer_.input(field_of(role)); }
  Role adjoint_role(FieldId field) const {
    return {forward_.is_scratch(field) ? Kind::of_scratch : Kind::adjoint, field};
  }

  void add_stage(const Results& results) {
    std::vector<NodeId> nodes;
    std::vector<FieldId> writes;
    for (const auto& [role, node] : results) {
      nodes.push_back(node);
      writes.push_back(field_of(role));
    }
    if (!nodes.empty()) made_.step.stages.push_back({writer_.expression(nodes), std::move(writes)});
  }

  void reverse_step(int at) {
    std::vector<Stage> stages = stages_;
    std::map<FieldId, Role> holders;
    for (FieldId layer = 0; layer < forward_.layers; ++layer) holders[layer] = {Kind::state, layer, at};
    std::vector<std::vector<NodeId>> inputs(stages.size());
    for (int index = 0; index < std::ssize(stages); ++index) {
      Stage& stage = stages[index];
      renumber_parameters(stage.graph, [&](ParameterId id) {
        return at > 0 && forward_.varies(id) ? given_ + (at - 1) * forward_.varying + id - forward_.first_varying : id;
      });
      for (const FieldId field : stage.reads)
        inputs[index].push_back(read(holders.try_emplace(field, Role{Kind::constant, field}).first->second));
      if (index + 1 == std::ssize(stages)) break;
      Results values;
      for (std::size_t i = 0; const NodeId value : writer_.splice(stage.graph, inputs[index])) {
        const FieldId field = stage.writes[i++];
        values[holders[field] = {Kind::value, field, index}] = value;
      }
      add_stage(values);
    }
    std::set<FieldId> filled;  // Scratch whose adjoint is not 0.
    for (std::size_t index = stages.size(); index-- > 0;) reverse_stage(stages[index], index, inputs[index], filled);
  }

  void reverse_stage(const Stage& stage, std::size_t index, std::span<const NodeId> inputs, std::set<FieldId>& filled) {
    const auto so_far = [&](FieldId field) {
      const bool is_zero = forward_.is_scratch(field) && !filled.contains(field);
      return is_zero ? AdjointWriter::Sum() : read(adjoint_role(field));
    };
    Results results;
    std::vector<AdjointWriter::Sum> seeds;
    for (const FieldId field : stage.writes) {
      seeds.push_back(so_far(field));
      filled.erase(field);
      if (field < forward_.layers) results[adjoint_role(field)] = writer_.constant(0);
    }
    const auto [of_inputs, shares, stencils] =
        writer_.reverse(stage.graph, inputs, unknowns_of(stage, unknowns_), seeds);
    for (std::size_t i = 0; i < of_inputs.size(); ++i) {
      const FieldId field = stage.reads[i];
      if (!of_inputs[i]) continue;
      const bool is_overwritten = std::ranges::count(stage.writes, field) > 0;
      results[adjoint_role(field)] = writer_.plus(is_overwritten ? std::nullopt : so_far(field), *of_inputs[i]);
      filled.insert(field);
    }
    for (const auto& [id, share] : shares) results[{Kind::share, id}] = writer_.plus(read({Kind::share, id}), share);
    for (const auto& [weighing, operand, whole_seed] : stencils) {
      const auto number = static_cast<int>(made_.weighings.size());
      AdjointStep::Weighed& weighed = made_.weighings.emplace_back(AdjointStep::Weighed{weighing});
      const NodeId seed = writer_.without_factors(whole_seed, weighed.factors);
      if (index == 0) weighed.reads = stage.reads;
      if (index + 1 == stages_.size() && writer_.node(seed).opcode == minivm::Opcode::input)
        weighed.seed = writer_.node(seed).index;
      if (!weighed.reads) results[{Kind::operand, number}] = operand;
      if (!weighed.seed) results[{Kind::seed, number}] = seed;
    }
    add_stage(results);
  }

  const Step& forward_;
  std::vector<Stage> stages_;
  int steps_;
  int given_;
  const Unknowns& unknowns_;
  Parameters parameters_;
  AdjointWriter writer_;
  std::map<Role, FieldId> fields_;
  AdjointStep made_;
};

}  // namespace

Unknowns unknowns_of(const Expression& expression, const Unknowns& fields) {
  Unknowns own{{}, fields.parameters};
  for (const FieldId field : expression.reads) own.inputs.push_back(fields.inputs[field]);
  return own;
}

std::optional<AdjointStep> adjoint_of(const Step& step, int steps, int parameters, const Unknowns& unknowns,
                                      const Exponents& exponents) {
  std::vector<Stage> stages;
  for (std::size_t index = 0; index < step.stages.size(); ++index) {
    const Stage& stage = stages.emplace_back(flattened(step, index));
    if (!has_own_adjoint(stage.graph, unknowns_of(stage, unknowns), step.boundary)) return std::nullopt;
  }
  AdjointStep made = AdjointStepWriter(step, std::move(stages), steps, parameters, unknowns, exponents).write();
  return steps > 1 && !made.weighings.empty() ? std::nullopt : std::optional(std::move(made));
}

}  // namespace cnum::ir
