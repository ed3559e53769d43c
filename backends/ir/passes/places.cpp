#include "backends/ir/passes/places.h"

#include <numeric>
#include <set>

#include "backends/ir/minivm_builder.h"

namespace cnum::ir {
namespace {

using minivm::NodeId;
using minivm::Opcode;

// The largest parts of the graph that are made of row, col and constants alone, and are needed only in the cell itself.
std::set<NodeId> patterns_in(const minivm::Graph& graph, const Step& step) {
  enum Source : unsigned { kRow = 1, kCol = 2, kOther = 4 };
  constexpr std::size_t kMostPatterns = 4;  // Each takes a plane of every tile.
  const std::vector<Margin> margins = margins_of(graph);
  std::vector<unsigned> sources;
  std::set<NodeId> patterns;
  const auto offer = [&](NodeId id) {
    if (sources[id] == (kRow | kCol)) patterns.insert(id);
  };
  for (const minivm::Node& node : graph.nodes) {
    const std::span operands(node.operands.data(), operand_count(node.opcode));
    unsigned own = node.opcode == Opcode::row ? kRow : node.opcode == Opcode::col ? kCol : 0U;
    for (const NodeId operand : operands) own |= sources[operand];
    const bool is_fixed = node.opcode == Opcode::parameter
                              ? !step.varies(node.index)
                              : node.opcode == Opcode::row || node.opcode == Opcode::col ||
                                    (is_cell_function(node.opcode) && margins[sources.size()] == Margin());
    sources.push_back(is_fixed ? own : kOther);
    if ((sources.back() & kOther) != 0) std::ranges::for_each(operands, offer);
  }
  std::ranges::for_each(graph.results, offer);
  return patterns.size() <= kMostPatterns ? patterns : std::set<NodeId>();
}

}  // namespace

void store_places(Expression& expression, int layers, Step& step) {
  minivm::Graph& graph = expression.graph;
  const auto store = [&](minivm::Graph value) {
    const auto known =
        std::ranges::find_if(step.setup, [&](const Setup& setup) { return setup.is_plane && setup.graph == value; });
    if (known != step.setup.end()) return known->field;
    step.setup.push_back({{std::move(value)}, step.fields, true});
    return step.fields++;
  };
  for (minivm::Node& node : graph.nodes) {
    if (node.opcode == Opcode::input) node.index = expression.reads[node.index];
  }
  if (const std::set<NodeId> patterns = graph.knows_place() ? patterns_in(graph, step) : std::set<NodeId>();
      !patterns.empty()) {
    graph = rewritten(graph, [&](minivm::GraphBuilder& builder, const minivm::Node&, NodeId id) {
      return patterns.contains(id) ? std::optional(builder.input(store(part_of(graph, id)))) : std::nullopt;
    });
  }
  for (minivm::Node& node : graph.nodes) {
    if (node.opcode == Opcode::row || node.opcode == Opcode::col)
      node = {.opcode = Opcode::input, .index = store({{node}, {}, {0}})};
  }
  std::vector<int> leading(layers);
  std::iota(leading.begin(), leading.end(), 0);
  expression.reads = renumber_inputs(graph, std::move(leading));
}

}  // namespace cnum::ir
