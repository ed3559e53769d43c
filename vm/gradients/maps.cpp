#include "vm/gradients/maps.h"

#include <algorithm>

#include "backends/interface/windows.h"
#include "vm/gradients/moves.h"

namespace cnum::gradients {
namespace {

using minivm::NodeId;
using minivm::Opcode;

ir::Unknowns unknowns_in(const Backward& backward, const minivm::Program& program, Adjoints adjoints) {
  ir::Unknowns unknowns;
  for (const Adjoint* adjoint : adjoints) unknowns.inputs.push_back(adjoint != nullptr);
  for (const auto& [parameter, variable] : program.variables) {
    if (backward.follows(variable)) unknowns.parameters.insert(parameter);
  }
  return unknowns;
}

// By the adjoint's own graph. The inputs are asked for only if that reads them.
void pull_directly(Backward& backward, const Map& map, const std::function<ArrayPtr(int)>& input_of,
                   const Arrays& seeds, Adjoints adjoints) {
  Backend& backend = backward.backend();
  const ir::Unknowns unknowns = unknowns_in(backward, map.program, adjoints);
  ir::Parameters parameters = map.program.parameters;
  ir::AdjointWriter writer(map.boundary, parameters, exponents_of(map.program, unknowns, parameters), true);
  const auto count = static_cast<int>(adjoints.size());
  std::vector<NodeId> inputs(count);
  for (int input = 0; input < count; ++input) inputs[input] = writer.input(input);
  std::vector<ir::AdjointWriter::Sum> seed_nodes(seeds.size());
  for (int i = 0; i < std::ssize(seeds); ++i) {
    if (seeds[i]) seed_nodes[i] = writer.input(count + i);
  }
  const auto [of_inputs, shares, stencils] = writer.reverse(map.program, inputs, unknowns, seed_nodes);

  const auto map_for = [&](NodeId node) {
    auto [graph, reads] = writer.expression({node});
    Map made{map.shape, map.precision, {std::move(graph), parameters}, {}, map.boundary};
    for (const int read : reads) made.inputs.push_back(read < count ? input_of(read) : seeds[read - count]);
    return made;
  };
  const auto cells_of = [&](NodeId node) {
    Adjoint whole{map.shape, map.precision};
    backward.add(whole, map_for(node));
    return whole.sum;
  };
  for (int input = 0; input < count; ++input) {
    if (of_inputs[input]) backward.add(*adjoints[input], map_for(*of_inputs[input]));
  }
  for (const auto& [parameter, share] : shares)
    backward.add(map.program.variables.at(parameter), backend.reduce(map_for(share), Reduction::sum));
  for (const auto& [weighing, operand, seed] : stencils) {
    pull_weights(backward, weighing.taps, map.program.variables, cells_of(operand),
                 weighing.boundary(map.boundary, parameters), cells_of(seed));
  }
}

// What the `bounded` node holds becomes an input, with a Map of its own.
void pull_in_two(Backward& backward, const Map& map, NodeId bounded, const Arrays& seeds, Adjoints adjoints) {
  Map inner = map;
  static_cast<minivm::Graph&>(inner.program) = part_of(map.program, map.program.nodes[bounded].operands[0]);
  Map outer = map;
  static_cast<minivm::Graph&>(outer.program) =
      rewritten(map.program, [&](minivm::GraphBuilder& builder, const minivm::Node&, NodeId id) {
        return id == bounded ? std::optional(builder.input(static_cast<int>(map.inputs.size()))) : std::nullopt;
      });
  outer.inputs.push_back(backward.backend().map(inner));
  Adjoint between{map.shape, map.precision};
  std::vector<Adjoint*> all(adjoints.begin(), adjoints.end());
  all.push_back(varying_nodes(inner.program, unknowns_in(backward, map.program, adjoints)).back() ? &between : nullptr);
  pull_back(backward, outer, seeds, all);
  if (between.sum) pull_back(backward, inner, {between.sum}, adjoints);
}

// On a larger image, whose seeds are 0 around the original. What then lands outside is folded back by the boundary.
void pull_through_windows(Backward& backward, const Map& map, Arrays seeds, Adjoints adjoints) {
  constexpr int kNear = 16;
  Backend& backend = backward.backend();
  const WindowedMap windows = windowed(map, kNear);
  const Map& larger = windows.larger;
  for (ArrayPtr& seed : seeds) {
    if (seed && windows.area != Rect::of(map.shape)) seed = window_of(backend, seed, Sides(), windows.area);
  }
  std::vector<Adjoint> own(windows.sources.size());
  std::vector<Adjoint*> wanted;
  for (const auto& [input, window] : windows.sources) {
    Adjoint& adjoint = own[wanted.size()] = {larger.shape, larger.precision};
    wanted.push_back(adjoints[input] != nullptr ? &adjoint : nullptr);
  }
  Arrays inputs(own.size());
  const auto input_of = [&](int i) {
    const auto& [input, window] = windows.sources[i];
    if (!inputs[i]) inputs[i] = window_of(backend, map.inputs[input], Sides::all(map.boundary), window);
    return inputs[i];
  };
  pull_directly(backward, larger, input_of, seeds, wanted);

  const std::vector<Margin> margins = margins_of(larger.program);
  for (std::size_t id = 0; id < margins.size(); ++id) {
    const auto& [opcode, operands, index] = larger.program.nodes[id];
    if (opcode != Opcode::input || !own[index].sum) continue;
    const auto& [input, window] = windows.sources[index];
    const bool stays_inside = margins[id] == Margin() && window == windows.area;
    backward.add(*adjoints[input], folded_window(backend, own[index].sum, window, map.shape,
                                                 stays_inside ? Boundary::Kind::fixed : map.boundary.kind));
  }
}

}  // namespace

void pull_back(Backward& backward, const Map& map, const Arrays& seeds, Adjoints adjoints) {
  if (has_own_adjoint(map.program, unknowns_in(backward, map.program, adjoints), map.boundary)) {
    const auto input_of = [&](int input) { return map.inputs[input]; };
    return pull_directly(backward, map, input_of, seeds, adjoints);
  }
  const std::vector<minivm::Node>& nodes = map.program.nodes;
  const auto bounded = std::ranges::find(nodes.rbegin(), nodes.rend(), Opcode::bounded, &minivm::Node::opcode);
  if (bounded == nodes.rend()) return pull_through_windows(backward, map, seeds, adjoints);
  pull_in_two(backward, map, static_cast<NodeId>(nodes.rend() - bounded) - 1, seeds, adjoints);
}

void pull_weights(Backward& backward, const minivm::Stencil& taps, const minivm::Variables& variables, ArrayPtr operand,
                  const Boundary& boundary, const ArrayPtr& seed, double factor) {
  const Margin reach = reach_of(taps);
  Convolution layer{seed->precision(), {reach.up + 1 + reach.down}, {reach.left + 1 + reach.right}};
  if (boundary == Boundary()) {
    std::tie(layer.rows.before, layer.rows.after) = std::pair(reach.up, reach.down);
    std::tie(layer.cols.before, layer.cols.after) = std::pair(reach.left, reach.right);
  } else {
    operand = window_of(backward.backend(), operand, Sides::all(boundary), Rect::of(seed->shape()).grown(reach));
  }
  const std::vector<double> slopes = read_cells(*backward.backend().perform(WeightGradient{layer, operand, seed}));
  for (const auto& [down, right, parameter] : taps) {
    if (const auto variable = variables.find(parameter); variable != variables.end())
      backward.add(variable->second, factor * slopes[(down + reach.up) * layer.cols.size + right + reach.left]);
  }
}

}  // namespace cnum::gradients
