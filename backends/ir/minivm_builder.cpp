#include "backends/ir/minivm_builder.h"

#include <algorithm>
#include <bit>
#include <queue>
#include <string>

#include "backends/base/error.h"

namespace cnum::minivm {
NodeId Builder::add(const Node& node) {
  if (nodes_.size() >= kMaxNodes) {
    throw Error("the expression is too long: the limit is " + std::to_string(kMaxNodes) + " operations a cell");
  }
  const Key key{node.opcode, node.operands, node.index, std::bit_cast<std::uint64_t>(node.value)};
  const auto [known, is_new] = known_nodes_.try_emplace(key, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return known->second;
}

NodeId Builder::constant(double value) { return add({.opcode = Opcode::constant, .value = value}); }

NodeId Builder::input(int index) { return add({.opcode = Opcode::input, .index = index}); }

NodeId Builder::apply(Opcode opcode, NodeId a, NodeId b, NodeId c) {
  const bool squares = opcode == Opcode::power && nodes_[b].opcode == Opcode::constant && nodes_[b].value == 2;
  if (squares) return add({.opcode = Opcode::multiply, .operands = {a, a, 0}});
  return add({.opcode = opcode, .operands = {a, b, c}});
}

NodeId Builder::stencil(NodeId operand, const Taps& taps) {
  if (taps.empty()) return constant(0);
  if (taps == Taps{Tap{}}) return operand;
  const auto [known, is_new] = known_stencils_.try_emplace(taps, static_cast<std::int32_t>(stencils_.size()));
  if (is_new) stencils_.push_back(taps);
  return add({.opcode = Opcode::stencil, .operands = {operand, 0, 0}, .index = known->second});
}

NodeId Builder::splice(const Program& program, std::span<const NodeId> inputs) {
  std::vector<NodeId> copies;
  for (Node node : program.nodes) {
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = copies[node.operands[i]];
    if (node.opcode == Opcode::input) {
      copies.push_back(inputs[node.index]);
    } else if (node.opcode == Opcode::stencil) {
      copies.push_back(stencil(node.operands[0], program.stencils[node.index]));
    } else {
      copies.push_back(add(node));
    }
  }
  return copies[program.results.front()];
}

std::vector<NodeId> Builder::needed_by(std::span<const NodeId> roots) const {
  std::priority_queue<NodeId> waiting(roots.begin(), roots.end());
  std::vector<NodeId> needed;
  while (!waiting.empty()) {
    const NodeId id = waiting.top();
    waiting.pop();
    if (!needed.empty() && needed.back() == id) continue;
    needed.push_back(id);
    for (int i = 0; i < operand_count(nodes_[id].opcode); ++i) waiting.push(nodes_[id].operands[i]);
  }
  std::reverse(needed.begin(), needed.end());
  return needed;
}

NodeId Builder::substitute(NodeId root, const std::function<std::optional<NodeId>(NodeId)>& replacement) {
  std::map<NodeId, NodeId> copies;
  for (const NodeId id : needed_by({&root, 1})) {
    if (const std::optional<NodeId> other = replacement(id)) {
      copies[id] = *other;
      continue;
    }
    Node node = nodes_[id];
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = copies.at(node.operands[i]);
    copies[id] = add(node);
  }
  return copies.at(root);
}

Program Builder::extract(std::span<const NodeId> results) const {
  const std::vector<NodeId> needed = needed_by(results);
  const auto renumbered = [&](NodeId id) {
    return static_cast<NodeId>(std::lower_bound(needed.begin(), needed.end(), id) - needed.begin());
  };
  Program program;
  program.nodes.reserve(needed.size());
  for (const NodeId id : needed) {
    Node node = nodes_[id];
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = renumbered(node.operands[i]);
    if (node.opcode == Opcode::stencil) {
      program.stencils.push_back(stencils_[node.index]);
      node.index = static_cast<std::int32_t>(program.stencils.size()) - 1;
    }
    program.nodes.push_back(node);
  }
  for (const NodeId result : results) program.results.push_back(renumbered(result));
  if (!program.stencils.empty()) margins_of(program);  // For its check of the limit.
  return program;
}

void Builder::clear() {
  nodes_.clear();
  stencils_.clear();
  known_nodes_.clear();
  known_stencils_.clear();
}

}  // namespace cnum::minivm
