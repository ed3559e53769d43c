#include "backends/ir/minivm.h"

#include <algorithm>
#include <string>

#include "backends/base/error.h"
#include "backends/ir/number_index.h"

namespace cnum::minivm {
namespace {

// Each node's margin. adjust(opcode, margin) sees it before it is passed on to the operands, and may widen it.
template <class Adjust>
std::vector<Margin> trace_margins(const Graph& graph, Adjust adjust) {
  std::vector<Margin> margins(graph.nodes.size());
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    adjust(node.opcode, margins[id]);
    Margin needed = margins[id];
    if (node.opcode == Opcode::stencil) needed = needed + reach_of(graph.stencils[node.index]);
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      margins[node.operands[i]] = enclosing(margins[node.operands[i]], needed);
    }
  }
  return margins;
}

}  // namespace

Stencil stencil_of(const Taps& taps, Parameters& parameters) {
  if (taps.size() == 1 && taps[0].weight == 1) return {{taps[0].down, taps[0].right}};
  NumberIndex known;
  Stencil stencil;
  stencil.reserve(taps.size());
  for (const auto& [down, right, weight] : taps) stencil.push_back({down, right, known.place_of(weight, parameters)});
  return stencil;
}

Taps taps_of(const Stencil& stencil, std::span<const double> parameters) {
  Taps taps;
  taps.reserve(stencil.size());
  for (const Weight& tap : stencil) taps.push_back({tap.down, tap.right, tap.in(parameters)});
  return taps;
}

bool Graph::uses(Opcode opcode) const { return std::ranges::find(nodes, opcode, &Node::opcode) != nodes.end(); }

Program unary(Opcode function) {
  if (function == Opcode::input) return {{{{function}}, {}, {0}}};
  return {{{{Opcode::input}, {function}}, {}, {1}}};
}

void evaluate(const Program& program, std::span<const double> inputs, std::vector<double>& values) {
  values.resize(program.nodes.size());
  for (std::size_t id = 0; id < values.size(); ++id) {
    const auto& [opcode, operands, index] = program.nodes[id];
    values[id] = opcode == Opcode::parameter ? program.parameters[index]
                 : opcode == Opcode::input
                     ? inputs[index]
                     : apply(opcode, values[operands[0]], values[operands[1]], values[operands[2]]);
  }
}

std::vector<int> renumber_inputs(Graph& graph, std::vector<int> leading) {
  for (Node& node : graph.nodes) {
    if (node.opcode != Opcode::input) continue;
    const auto place = std::ranges::find(leading, node.index) - leading.begin();
    if (place == std::ssize(leading)) leading.push_back(node.index);
    node.index = static_cast<int>(place);
  }
  return leading;
}

std::vector<Margin> margins_of(const Graph& graph) {
  return trace_margins(graph, [](Opcode opcode, const Margin& needed) {
    if (opcode == Opcode::input || needed.widest() <= kMaxMargin) return;
    throw Error("a computed value is needed " + std::to_string(needed.widest()) + " cells away, and the limit is " +
                std::to_string(kMaxMargin) + "; store it in a register first");
  });
}

Margin reach_of(const Graph& graph) { return reach_of(graph, Boundary::Kind::fixed); }

Margin reach_of(const Graph& graph, Boundary::Kind boundary) {
  Margin reach;
  trace_margins(graph, [&](Opcode opcode, Margin& needed) {
    if (opcode == Opcode::input || opcode == Opcode::bounded) needed = with_reflections(needed, boundary);
    reach = enclosing(reach, needed);
  });
  return reach;
}

Margin reach_of(const Stencil& stencil) {
  Margin reach;
  for (const Weight& tap : stencil) reach = enclosing(reach, {-tap.down, tap.down, -tap.right, tap.right});
  return reach;
}

}  // namespace cnum::minivm
