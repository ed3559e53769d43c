#include "backends/cuda/contraction.h"

#include <algorithm>

namespace cnum::cuda {

std::vector<int> phases_of(const minivm::Graph& graph) {
  using minivm::Opcode;
  std::vector<int> phases;
  for (const minivm::Node& node : graph.nodes) {
    int phase = 0;
    for (int i = 0; i < operand_count(node.opcode); ++i) phase = std::max(phase, phases[node.operands[i]]);
    // A stencil hears of what the boundary has just made in the same phase.
    const bool hears = node.opcode == Opcode::stencil && graph.nodes[node.operands[0]].opcode != Opcode::bounded;
    phases.push_back(phase + (hears || node.opcode == Opcode::bounded ? 1 : 0));
  }
  return phases;
}

std::vector<Contraction> contractions_of(const minivm::Graph& graph, bool contracts) {
  using minivm::Opcode;
  using Kind = Contraction::Kind;
  std::vector<int> readers(graph.nodes.size());
  for (const minivm::NodeId result : graph.results) ++readers[result];
  for (const minivm::Node& node : graph.nodes) {
    for (int i = 0; i < operand_count(node.opcode); ++i) ++readers[node.operands[i]];
  }
  const std::vector<int> phases = phases_of(graph);

  std::vector<Contraction> all;
  for (const minivm::Node& node : graph.nodes) {
    Contraction& own = all.emplace_back();
    if (!is_cell_function(node.opcode)) continue;
    own.operands.assign(node.operands.begin(), node.operands.begin() + operand_count(node.opcode));
    const bool adds = node.opcode == Opcode::add;
    if (!contracts || (!adds && node.opcode != Opcode::subtract)) continue;
    for (const int side : {0, 1}) {
      const minivm::NodeId id = node.operands[side];
      const minivm::NodeId other = node.operands[1 - side];
      const minivm::Node& operand = graph.nodes[id];
      if (readers[id] != 1) continue;
      if (operand.opcode == Opcode::multiply) {
        const Kind difference = side == 0 ? Kind::product_minus : Kind::minus_product;
        own = {adds ? Kind::product_plus : difference, id, {operand.operands[0], operand.operands[1], other}};
      } else if (adds && operand.opcode == Opcode::stencil && phases[other] <= phases[id]) {
        own = {Kind::stencil_plus, id, {other}};
      }
    }
  }
  return all;
}

}  // namespace cnum::cuda
