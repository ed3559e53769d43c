#include "backends/ir/passes/tangent.h"

#include <algorithm>

#include "backends/ir/terms.h"

namespace cnum::ir {

using minivm::NodeId;
using minivm::Opcode;

NodeId Tangents::apply(Opcode opcode, NodeId a, NodeId b, NodeId c) {
  const std::array operands{a, b, c};
  std::array<double, 3> numbers{};
  for (int i = 0; i < operand_count(opcode); ++i) {
    const std::optional<double> number = builder_.number_at(operands[i]);
    if (!number) return builder_.apply(opcode, a, b, c);
    numbers[i] = *number;
  }
  return builder_.constant(minivm::apply(opcode, numbers[0], numbers[1], numbers[2]));
}

NodeId Tangents::stencil(NodeId operand, const Taps& taps) {
  const std::optional<double> number = builder_.number_at(operand);
  if (!number) return builder_.stencil(operand, taps);
  double sum = 0;
  for (const Tap& tap : taps) sum += tap.weight * *number;
  return builder_.constant(sum);
}

Tangents::Change Tangents::times(NodeId slope, Change change) {
  if (!change) return change;
  return apply(Opcode::multiply, kind_ == Kind::bound ? apply(Opcode::abs, slope) : slope, *change);
}

Tangents::Change Tangents::plus(Change a, Change b) { return a && b ? apply(Opcode::add, *a, *b) : a ? a : b; }

Tangents::Change Tangents::chosen(NodeId condition, Change a, Change b) {
  if (a == b) return a;
  return apply(Opcode::select, condition, a.value_or(builder_.constant(0)), b.value_or(builder_.constant(0)));
}

Tangents::Change Tangents::of_function(Opcode opcode, NodeId value, const std::array<NodeId, 3>& operands,
                                       const std::array<Change, 3>& changes) {
  constexpr std::array kKinked{Opcode::abs, Opcode::sat, Opcode::min, Opcode::max, Opcode::clamp};
  if (opcode == Opcode::select) return chosen(operands[0], changes[1], changes[2]);
  const terms::Writer writer{builder_, [&](double number) { return builder_.constant(number); }};
  const auto term = [&](NodeId id) {
    const std::optional<double> number = builder_.number_at(id);
    return number ? terms::Term(*number) : terms::Term(writer, id);
  };
  const std::array slopes = slopes_of(opcode, term(operands[0]), term(operands[1]), term(value));
  Change sum;
  for (int i = 0; i < operand_count(opcode); ++i) {
    if (!changes[i] || !terms::has_slope(opcode, i)) continue;
    if (kind_ == Kind::bound && std::ranges::count(kKinked, opcode) > 0) {
      sum = sum ? apply(Opcode::max, *sum, *changes[i]) : changes[i];
    } else if (slopes[i].is_truth()) {
      sum = plus(sum, chosen(slopes[i].node(writer), changes[i], {}));
    } else {
      sum = plus(sum, slopes[i].number() == 1 ? changes[i] : times(slopes[i].node(writer), changes[i]));
    }
  }
  return sum;
}

std::vector<Tangents::Change> Tangents::of(const minivm::Program& program, std::span<const NodeId> inputs,
                                           std::span<const Change> changes) {
  std::vector<NodeId> values;
  std::vector<Change> tangents;
  for (const minivm::Node& node : program.nodes) {
    std::array<NodeId, 3> operands{};
    std::array<Change, 3> moves;
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      operands[i] = values[node.operands[i]];
      moves[i] = tangents[node.operands[i]];
    }
    Change& tangent = tangents.emplace_back();
    if (node.opcode == Opcode::parameter) {
      values.push_back(builder_.constant(program.parameters[node.index]));
    } else if (node.opcode == Opcode::input) {
      values.push_back(inputs[node.index]);
      if (node.index < std::ssize(changes)) tangent = changes[node.index];
    } else if (node.opcode == Opcode::stencil) {
      Taps taps = taps_of(program.stencils[node.index], program.parameters);
      values.push_back(stencil(operands[0], taps));
      for (Tap& tap : taps) tap.weight = kind_ == Kind::bound ? std::abs(tap.weight) : tap.weight;
      if (moves[0]) tangent = stencil(*moves[0], taps);
    } else if (!is_cell_function(node.opcode)) {
      values.push_back(builder_.apply(node.opcode, operands[0]));
      tangent = moves[0];
    } else {
      values.push_back(apply(node.opcode, operands[0], operands[1], operands[2]));
      if (moves != std::array<Change, 3>()) tangent = of_function(node.opcode, values.back(), operands, moves);
    }
  }
  std::vector<Change> results;
  for (const NodeId result : program.results) results.push_back(tangents[result]);
  return results;
}

bool can_jump(const minivm::Graph& graph, int inputs) {
  constexpr std::array kStepped{Opcode::sign,    Opcode::floor,  Opcode::round,
                                Opcode::bipolar, Opcode::modulo, Opcode::select};
  std::vector<bool> changes;
  for (const minivm::Node& node : graph.nodes) {
    bool moves = node.opcode == Opcode::input && node.index < inputs;
    for (int i = 0; i < operand_count(node.opcode); ++i) moves = moves || changes[node.operands[i]];
    changes.push_back(moves);
    if (!is_cell_function(node.opcode) || !(node.opcode == Opcode::select ? changes[node.operands[0]] : moves))
      continue;
    if (cell_function(node.opcode).gives_truth || std::ranges::count(kStepped, node.opcode) > 0) return true;
  }
  return false;
}

}  // namespace cnum::ir
