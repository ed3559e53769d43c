#include "backends/ir/passes/tangent.h"

#include <algorithm>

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

Tangents::Change Tangents::at_kink(NodeId condition, Change a, Change b) {
  if (kind_ == Kind::exact) return chosen(condition, a, b);
  return a && b ? apply(Opcode::max, *a, *b) : a ? a : b;
}

Tangents::Change Tangents::of_function(Opcode opcode, NodeId value, const std::array<NodeId, 3>& operands,
                                       const std::array<Change, 3>& changes) {
  const auto [a, b, c] = operands;
  const auto [da, db, dc] = changes;
  const NodeId one = builder_.constant(1);
  const NodeId minus_one = builder_.constant(-1);
  switch (opcode) {
    case Opcode::negate:
      return times(minus_one, da);
    case Opcode::abs:
      return at_kink(a, da, times(minus_one, da));
    case Opcode::sat:
      return at_kink(apply(Opcode::equal, value, a), da, {});
    case Opcode::sqrt:
      return times(apply(Opcode::divide, builder_.constant(0.5), value), da);
    case Opcode::exp:
      return times(value, da);
    case Opcode::log:
      return times(apply(Opcode::divide, one, a), da);
    case Opcode::tanh:
      return times(apply(Opcode::subtract, one, apply(Opcode::multiply, value, value)), da);
    case Opcode::sigmoid:
      return times(apply(Opcode::multiply, value, apply(Opcode::subtract, one, value)), da);
    case Opcode::sin:
      return times(apply(Opcode::cos, a), da);
    case Opcode::cos:
      return times(apply(Opcode::negate, apply(Opcode::sin, a)), da);
    case Opcode::add:
      return plus(da, db);
    case Opcode::subtract:
      return plus(da, times(minus_one, db));
    case Opcode::multiply:
      return plus(times(b, da), times(a, db));
    case Opcode::divide:
      return times(apply(Opcode::divide, one, b), plus(da, times(apply(Opcode::negate, value), db)));
    case Opcode::modulo:
      return plus(da, times(apply(Opcode::divide, apply(Opcode::subtract, value, a), b), db));
    case Opcode::power:
      return plus(times(apply(Opcode::multiply, b, apply(Opcode::power, a, apply(Opcode::subtract, b, one))), da),
                  times(apply(Opcode::multiply, value, apply(Opcode::log, a)), db));
    case Opcode::atan2: {
      const NodeId square = apply(Opcode::add, apply(Opcode::multiply, a, a), apply(Opcode::multiply, b, b));
      return times(apply(Opcode::divide, one, square), plus(times(b, da), times(apply(Opcode::negate, a), db)));
    }
    case Opcode::hypot:
      return times(apply(Opcode::divide, one, value), plus(times(a, da), times(b, db)));
    case Opcode::min:
    case Opcode::max:
      return at_kink(apply(Opcode::equal, value, a), da, db);
    case Opcode::clamp:
      return at_kink(apply(Opcode::equal, value, a), da, at_kink(apply(Opcode::equal, value, b), db, dc));
    case Opcode::select:
      return chosen(a, db, dc);
    default:
      return {};
  }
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
