#include "backends/ir/minivm_builder.h"

#include <algorithm>
#include <queue>
#include <string>

#include "backends/base/error.h"

namespace cnum::minivm {

void renumber_parameters(Graph& graph, const std::function<ParameterId(ParameterId)>& change) {
  for (Node& node : graph.nodes) {
    if (node.opcode == Opcode::parameter) node.index = change(node.index);
  }
  for (Stencil& stencil : graph.stencils) {
    for (Weight& weight : stencil) {
      if (weight.parameter != kUnitWeight) weight.parameter = change(weight.parameter);
    }
  }
}

NodeId GraphBuilder::add(const Node& node) {
  if (nodes_.size() >= most_nodes_) {
    throw Error("the expression is too long: the limit is " + std::to_string(kMaxNodes) + " operations a cell");
  }
  const auto [known, is_new] = known_nodes_.try_emplace(node, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return known->second;
}

NodeId GraphBuilder::weigh(NodeId operand, const Stencil& weights) {
  if (weights.size() == 1 && weights[0] == Weight{}) return operand;
  const auto [known, is_new] = known_stencils_.try_emplace(weights, static_cast<std::int32_t>(stencils_.size()));
  if (is_new) stencils_.push_back(weights);
  return add({.opcode = Opcode::stencil, .operands = {operand, 0, 0}, .index = known->second});
}

NodeId GraphBuilder::copy(const Node& node, const Graph& graph) {
  return node.opcode == Opcode::stencil ? weigh(node.operands[0], graph.stencils[node.index]) : add(node);
}

std::vector<NodeId> GraphBuilder::splice(const Graph& graph, std::span<const NodeId> inputs) {
  std::vector<NodeId> copies;
  for (Node node : graph.nodes) {
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = copies[node.operands[i]];
    copies.push_back(node.opcode == Opcode::input ? inputs[node.index] : copy(node, graph));
  }
  std::vector<NodeId> results = graph.results;
  for (NodeId& result : results) result = copies[result];
  return results;
}

std::vector<NodeId> GraphBuilder::needed_by(std::span<const NodeId> roots) const {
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

NodeId GraphBuilder::substitute(NodeId root, const std::function<std::optional<NodeId>(NodeId)>& replacement) {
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

Graph GraphBuilder::graph(std::span<const NodeId> results) const {
  const std::vector<NodeId> needed = needed_by(results);
  const auto renumbered = [&](NodeId id) {
    return static_cast<NodeId>(std::lower_bound(needed.begin(), needed.end(), id) - needed.begin());
  };
  Graph graph;
  graph.nodes.reserve(needed.size());
  for (const NodeId id : needed) {
    Node node = nodes_[id];
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = renumbered(node.operands[i]);
    if (node.opcode == Opcode::stencil) {
      graph.stencils.push_back(stencils_[node.index]);
      node.index = static_cast<std::int32_t>(graph.stencils.size()) - 1;
    }
    graph.nodes.push_back(node);
  }
  for (const NodeId result : results) graph.results.push_back(renumbered(result));
  if (!graph.stencils.empty()) margins_of(graph);  // For its check of the limit.
  return graph;
}

NodeId Builder::apply(Opcode opcode, NodeId a, NodeId b, NodeId c) {
  const bool squares = opcode == Opcode::power && number_at(b) == 2;
  return squares ? GraphBuilder::apply(Opcode::multiply, a, a) : GraphBuilder::apply(opcode, a, b, c);
}

ParameterId Builder::parameter_for(double value, Variable variable) {
  if (variable == 0) return known_numbers_.place_of(value, parameters_);
  const auto [known, is_new] = known_variables_.try_emplace(variable, static_cast<ParameterId>(parameters_.size()));
  if (is_new) {
    parameters_.push_back(value);
    variables_.emplace(known->second, variable);
  }
  return known->second;
}

NodeId Builder::stencil(NodeId operand, const Taps& taps, Variable first) {
  if (taps.empty()) return constant(0);
  if (taps.size() == 1 && taps[0].weight == 1 && first == 0) return neighbour(operand, taps[0].down, taps[0].right);
  Stencil weights;
  weights.reserve(taps.size());
  for (const auto& [down, right, weight] : taps)
    weights.push_back({down, right, parameter_for(weight, first == 0 ? 0 : first + weights.size())});
  return weigh(operand, weights);
}

NodeId Builder::splice(Program program, std::span<const NodeId> inputs) {
  renumber_parameters(program, [&](ParameterId id) {
    return parameter_for(program.parameters[id], program.variables.contains(id) ? program.variables.at(id) : 0);
  });
  return GraphBuilder::splice(program, inputs).front();
}

Program Builder::extract(std::span<const NodeId> results) const {
  Program program{graph(results)};
  constexpr ParameterId kUnused = -1;
  std::vector<ParameterId> new_ids(parameters_.size(), kUnused);
  renumber_parameters(program, [&](ParameterId id) {
    if (new_ids[id] == kUnused) {
      new_ids[id] = static_cast<ParameterId>(program.parameters.size());
      program.parameters.push_back(parameters_[id]);
      if (variables_.contains(id)) program.variables.emplace(new_ids[id], variables_.at(id));
    }
    return new_ids[id];
  });
  return program;
}

Graph rewritten(const Graph& graph, const Rewriting& change) {
  GraphBuilder builder;
  std::vector<NodeId> copies;
  copies.reserve(graph.nodes.size());
  for (Node node : graph.nodes) {
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = copies[node.operands[i]];
    const std::optional<NodeId> other = change(builder, node, static_cast<NodeId>(copies.size()));
    copies.push_back(other ? *other : builder.copy(node, graph));
  }
  std::vector<NodeId> results = graph.results;
  for (NodeId& result : results) result = copies[result];
  return builder.graph(results);
}

Graph part_of(Graph graph, std::vector<NodeId> results) {
  graph.results = std::move(results);
  return rewritten(graph, [](GraphBuilder&, const Node&, NodeId) { return std::nullopt; });
}

}  // namespace cnum::minivm
