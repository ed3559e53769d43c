#include "backends/ir/passes/euler_cnn.h"

#include <algorithm>

#include "backends/ir/minivm_builder.h"

namespace cnum::ir {
namespace {

using minivm::Node;
using minivm::NodeId;
using minivm::Opcode;

// An expression, seen as a sum of a few terms. Each that is recognised is taken out.
class Sum {
 public:
  Sum(const Expression& expression, const Step& step)
      : expression_(expression), zero_{Opcode::parameter, {}, step.zero} {
    add(expression.graph.results.front(), true, 0);
  }

  bool empty() const { return terms_.empty(); }
  const Node& node(NodeId id) const { return expression_.graph.nodes[id]; }

  // The node as a Source, if it is one.
  Node source(NodeId id) const {
    return node(id).opcode == Opcode::input ? Node{Opcode::input, {}, expression_.reads[node(id).index]} : node(id);
  }

  // The last such term.
  template <class Test>
  std::optional<NodeId> take(bool added, Test test) {
    const auto found = std::ranges::find_if(terms_.rbegin(), terms_.rend(),
                                            [&](const auto& term) { return term.second == added && test(term.first); });
    if (found == terms_.rend()) return std::nullopt;
    const NodeId id = found->first;
    terms_.erase(found.base() - 1);
    return id;
  }

  // A number, or a field other than the state; 0 if there is none.
  Node take_constant(bool fields_too) {
    const std::optional<NodeId> id = take(true, [&](NodeId term) {
      return node(term).opcode == Opcode::parameter ||
             (fields_too && node(term).opcode == Opcode::input && source(term).index > 0);
    });
    return id ? source(*id) : zero_;
  }

  // Takes the one term that is left, as a stencil and what that weighs.
  std::optional<NodeId> take_weighed(minivm::Stencil& stencil) {
    const std::optional<NodeId> id = take(true, [](NodeId) { return true; });
    if (!id) return id;
    const bool is_stencil = node(*id).opcode == Opcode::stencil;
    stencil = is_stencil ? expression_.graph.stencils[node(*id).index] : minivm::Stencil{{}};
    return is_stencil ? node(*id).operands[0] : *id;
  }

 private:
  void add(NodeId id, bool added, int depth) {
    constexpr int kDeepest = 4;
    const auto [opcode, operands, index] = node(id);
    if (depth < kDeepest && (opcode == Opcode::add || opcode == Opcode::subtract || opcode == Opcode::negate)) {
      add(operands[0], added != (opcode == Opcode::negate), depth + 1);
      if (opcode != Opcode::negate) add(operands[1], added == (opcode == Opcode::add), depth + 1);
    } else if (node(id) != zero_) {
      terms_.emplace_back(id, added);
    }
  }

  const Expression& expression_;
  Node zero_;
  std::vector<std::pair<NodeId, bool>> terms_;
};

constexpr Node kStateField{Opcode::input};

bool is_saturation(const Expression& expression) {
  return expression.graph == minivm::unary(Opcode::sat) && expression.reads.front() == 0;
}

// Finds the output function, given the value that A weighs.
bool match_output(const Stage& stage, NodeId y, const Boundary& boundary, EulerCnn& cnn) {
  const bool is_bounded = stage.graph.nodes[y].opcode == Opcode::bounded;
  Expression function{part_of(stage.graph, is_bounded ? stage.graph.nodes[y].operands[0] : y)};
  function.reads = renumber_inputs(function.graph);
  for (FieldId& input : function.reads) input = stage.reads[input];
  if (is_saturation(function)) return is_bounded || boundary.survives_sat();
  cnn.output = function.graph;
  return is_bounded && function.reads <= std::vector{0} && function.graph.stencils.empty();
}

bool match_setup(const Setup& setup, const Step& step, EulerCnn& cnn) {
  Sum sum(setup, step);
  if (setup.field == 0) {
    cnn.start = sum.take_constant(false);
    return sum.empty();
  }
  if (cnn.bias != Node{Opcode::input, {}, setup.field}) return false;
  cnn.bias = sum.take_constant(true);
  cnn.z = sum.take_constant(false);
  if (const std::optional<NodeId> u = sum.take_weighed(cnn.control)) {
    const bool is_bounded = sum.node(*u).opcode == Opcode::bounded;
    cnn.input = sum.source(is_bounded ? sum.node(*u).operands[0] : *u);
    if (cnn.input.opcode != (is_bounded ? Opcode::parameter : Opcode::input) || cnn.input == kStateField) return false;
  }
  return sum.empty();
}

}  // namespace

std::optional<EulerCnn> EulerCnn::of(const Step& step) {
  if (step.layers != 1 || step.stages.size() != 1 || step.varying > 0) return std::nullopt;
  const Stage& stage = step.stages.front();
  if (stage.writes.size() != 1 || stage.writes[0] == 0 || stage.updates.size() != 1) return std::nullopt;
  const auto& [field, base, terms] = stage.updates.front();
  if (field != 0 || base != 0 || terms.size() != 1 || terms[0].field != stage.writes[0]) return std::nullopt;

  Sum rate(stage, step);
  const Node zero{Opcode::parameter, {}, step.zero};
  EulerCnn cnn{
      .step = terms[0].weight, .input = zero, .z = zero, .bias = rate.take_constant(true), .start = kStateField};
  cnn.drive = cnn.bias;
  if (!rate.take(false, [&](NodeId id) { return rate.source(id) == kStateField; })) return std::nullopt;
  const std::optional<NodeId> y = rate.take_weighed(cnn.feedback);
  // With neither feedback nor an output it is plain decay, which gains nothing here.
  if (!rate.empty() || (y ? !match_output(stage, *y, step.boundary, cnn) : !step.output)) return std::nullopt;
  const bool fits = std::ranges::all_of(step.setup, [&](const Setup& setup) { return match_setup(setup, step, cnn); });
  return fits ? std::optional(std::move(cnn)) : std::nullopt;
}

Gene EulerCnn::gene(const Step& whole, const Arrays& fields, const Parameters& parameters) const {
  const auto value_of = [&](const Source& source) {
    return source.opcode == Opcode::input ? Field(fields[source.index]) : Field(parameters[source.index]);
  };
  return {.stepping = {whole.shape, whole.precision, whole.boundary, Method::euler, parameters[step],
                       whole.mask ? fields[*whole.mask] : nullptr},
          .z = parameters[z.index],
          .feedback = taps_of(feedback, parameters),
          .control = taps_of(control, parameters),
          .input = value_of(input),
          .start = value_of(start),
          .bias = value_of(bias)};
}

bool EulerCnn::is_standard(const Step& whole, const Parameters& parameters) const {
  return !output && whole.output && is_saturation(*whole.output) && whole.measures.size() == 1 &&
         whole.measures[kSpeed].excuses == (parameters[step] <= 1);
}

}  // namespace cnum::ir
