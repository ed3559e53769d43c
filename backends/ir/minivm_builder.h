#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "backends/ir/minivm.h"
#include "backends/ir/number_index.h"

namespace cnum::minivm {

// Collects nodes, sharing those that are equal.
class GraphBuilder {
 public:
  NodeId parameter(ParameterId id) { return add({.opcode = Opcode::parameter, .index = id}); }
  NodeId input(int index) { return add({.opcode = Opcode::input, .index = index}); }
  NodeId apply(Opcode opcode, NodeId a = 0, NodeId b = 0, NodeId c = 0) { return add({opcode, {a, b, c}}); }
  // `weights` is not empty.
  NodeId weigh(NodeId operand, const Stencil& weights);
  NodeId neighbour(NodeId operand, int down, int right) { return weigh(operand, {{down, right}}); }

  // A node of `graph`, whose operands have been renamed to those in this builder.
  NodeId copy(const Node& node, const Graph& graph);
  // Copies in a graph, with `inputs` in place of its inputs, and gives its results.
  std::vector<NodeId> splice(const Graph& graph, std::span<const NodeId> inputs);

  // `root` as it would be with another node in place of each for which `replacement` gives one.
  NodeId substitute(NodeId root, const std::function<std::optional<NodeId>(NodeId)>& replacement);

  const Node& node(NodeId id) const { return nodes_[id]; }

  // What `results` need, and nothing else. Throws Error past kMaxMargin.
  Graph graph(std::span<const NodeId> results) const;

 protected:
  std::size_t most_nodes_ = SIZE_MAX;

 private:
  NodeId add(const Node& node);
  // In ascending order.
  std::vector<NodeId> needed_by(std::span<const NodeId> roots) const;

  std::vector<Node> nodes_;
  std::vector<Stencil> stencils_;
  std::map<Node, NodeId> known_nodes_;
  std::map<Stencil, std::int32_t> known_stencils_;
};

// Also takes numbers, and makes a parameter of each distinct one. Throws Error past kMaxNodes.
class Builder : public GraphBuilder {
 public:
  Builder() { most_nodes_ = kMaxNodes; }

  NodeId constant(double value) { return parameter(parameter_for(value)); }
  NodeId number(double value, Variable variable) { return parameter(parameter_for(value, variable)); }
  // Of a constant.
  std::optional<double> number_at(NodeId id) const {
    const bool is_constant = node(id).opcode == Opcode::parameter && !variables_.contains(node(id).index);
    return is_constant ? std::optional(parameters_[node(id).index]) : std::nullopt;
  }
  NodeId apply(Opcode opcode, NodeId a = 0, NodeId b = 0, NodeId c = 0);
  // Unless `first` is 0, the taps have the variables from that one on.
  NodeId stencil(NodeId operand, const Taps& taps, Variable first = 0);
  // Of a program with one result.
  NodeId splice(Program program, std::span<const NodeId> inputs);

  // The graph, with the parameters that it uses.
  Program extract(std::span<const NodeId> results) const;
  Program extract(NodeId result) const { return extract({&result, 1}); }

 private:
  ParameterId parameter_for(double value, Variable variable = 0);

  Parameters parameters_;
  NumberIndex known_numbers_;
  Variables variables_;
  std::map<Variable, ParameterId> known_variables_;
};

// Replaces each parameter's id with change(id).
void renumber_parameters(Graph& graph, const std::function<ParameterId(ParameterId)>& change);

// It sees each node in turn, with its operands renamed to those in the builder, and may give another in its place.
using Rewriting = std::function<std::optional<NodeId>(GraphBuilder& builder, const Node& node, NodeId id)>;
Graph rewritten(const Graph& graph, const Rewriting& change);

// The graph with these nodes as its results, and only what they need.
Graph part_of(Graph graph, std::vector<NodeId> results);
inline Graph part_of(Graph graph, NodeId result) { return part_of(std::move(graph), std::vector{result}); }

}  // namespace cnum::minivm
