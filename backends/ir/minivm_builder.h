#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "backends/ir/minivm.h"

namespace cnum::minivm {

// Collects nodes, sharing those that are equal. Throws Error past kMaxNodes.
class Builder {
 public:
  NodeId constant(double value);
  NodeId input(int index);
  NodeId apply(Opcode opcode, NodeId a = 0, NodeId b = 0, NodeId c = 0);
  NodeId stencil(NodeId operand, const Taps& taps);
  NodeId neighbour(NodeId operand, int down, int right) { return stencil(operand, {{down, right, 1}}); }

  // Copies in a program of one result, with `inputs` in place of its inputs.
  NodeId splice(const Program& program, std::span<const NodeId> inputs);

  // `root` as it would be with another node in place of each for which `replacement` gives one.
  NodeId substitute(NodeId root, const std::function<std::optional<NodeId>(NodeId)>& replacement);

  const Node& node(NodeId id) const { return nodes_[id]; }

  // What `results` need, and nothing else. Throws Error past kMaxMargin.
  Program extract(std::span<const NodeId> results) const;
  Program extract(NodeId result) const { return extract({&result, 1}); }

  void clear();

 private:
  using Key = std::tuple<Opcode, std::array<NodeId, 3>, std::int32_t, std::uint64_t>;

  NodeId add(const Node& node);
  // In ascending order.
  std::vector<NodeId> needed_by(std::span<const NodeId> roots) const;

  std::vector<Node> nodes_;
  std::vector<Taps> stencils_;
  std::map<Key, NodeId> known_nodes_;
  std::map<Taps, std::int32_t> known_stencils_;
};

}  // namespace cnum::minivm
