#include "backends/interface/wide_stencils.h"

#include <numeric>

#include "backends/interface/map_run.h"
#include "backends/ir/minivm_builder.h"

namespace cnum {
namespace {

using minivm::Node;
using minivm::NodeId;
using minivm::Opcode;

class WideRun final : public MapRun {
 public:
  using MapRun::MapRun;
  std::string_view path() const override { return "wide-stencils"; }
};

bool is_wide(const minivm::Stencil& stencil) { return stencil.size() > kMostNarrowTaps; }

// Cells that are known, by their node.
using Stored = std::map<NodeId, ArrayPtr>;

// `map` with `root` as its result, and an input in place of each stored node. change(builder, node, id) may give
// another in place of any other; `node` names its operands in the builder.
template <class Change>
Map rebuilt(const Map& map, NodeId root, const Stored& stored, Change change) {
  const minivm::Program& program = map.program;
  std::vector<bool> is_needed(root + 1);
  is_needed[root] = true;
  for (NodeId id = root; id >= 0; --id) {
    const Node& node = program.nodes[id];
    for (int i = 0; is_needed[id] && !stored.contains(id) && i < operand_count(node.opcode); ++i)
      is_needed[node.operands[i]] = true;
  }
  Map result{map.shape, map.precision, {}, map.inputs, map.boundary};
  minivm::Builder builder;
  std::vector<NodeId> copies(root + 1);
  for (NodeId id = 0; id <= root; ++id) {
    if (!is_needed[id]) continue;
    Node node = program.nodes[id];
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = copies[node.operands[i]];
    const auto& [a, b, c] = node.operands;
    if (const auto known = stored.find(id); known != stored.end()) {
      copies[id] = builder.input(static_cast<int>(result.inputs.size()));
      result.inputs.push_back(known->second);
    } else if (const std::optional<NodeId> other = change(builder, node, id)) {
      copies[id] = *other;
    } else if (node.opcode == Opcode::stencil) {
      copies[id] = builder.stencil(a, minivm::taps_of(program.stencils[node.index], program.parameters));
    } else {
      copies[id] = node.opcode == Opcode::parameter ? builder.constant(program.parameters[node.index])
                   : node.opcode == Opcode::input   ? builder.input(node.index)
                                                    : builder.GraphBuilder::apply(node.opcode, a, b, c);
    }
  }
  result.program = builder.extract(copies[root]);
  return result;
}

Map rebuilt(const Map& map, NodeId root, const Stored& stored) {
  return rebuilt(map, root, stored, [](minivm::Builder&, const Node&, NodeId) { return std::optional<NodeId>(); });
}

// The Map of one node, with one channel if that will do.
Map map_of_node(const Map& map, NodeId root, const Stored& stored) {
  Map part = rebuilt(map, root, stored);
  const Arrays inputs = std::exchange(part.inputs, {});
  for (const int index : renumber_inputs(part.program)) part.inputs.push_back(inputs[index]);
  if (std::ranges::all_of(part.inputs, [](const ArrayPtr& input) { return input->shape().channels == 1; })) {
    part.shape = {map.shape.height, map.shape.width};
  }
  return part;
}

// What a node is outside the image, if the boundary can give that from its cells inside: the value there, which counts
// only at a fixed boundary.
std::optional<double> outside_of(const Map& map, NodeId root) {
  std::vector<std::optional<double>> values;
  for (const Node& node : std::span(map.program.nodes).first(root + 1)) {
    std::optional<double> value;
    if (node.opcode == Opcode::parameter) {
      value = map.program.parameters[node.index];
    } else if (node.opcode == Opcode::input || node.opcode == Opcode::bounded) {
      value = map.boundary.value;
    } else if (node.opcode == Opcode::stencil) {
      if (map.boundary.kind == Boundary::Kind::periodic) value = values[node.operands[0]];
    } else if (is_cell_function(node.opcode)) {
      const auto operand = [&](int i) { return i < operand_count(node.opcode) ? values[node.operands[i]] : 0.0; };
      if (operand(0) && operand(1) && operand(2))
        value = minivm::apply(node.opcode, *operand(0), *operand(1), *operand(2));
    }
    values.push_back(value ? std::optional(round_to(map.precision, *value)) : value);
  }
  return values.back();
}

}  // namespace

bool has_wide_stencil(const minivm::Graph& graph) { return std::ranges::any_of(graph.stencils, is_wide); }

bool is_smooth(Index length) {
  for (const Index prime : {2, 3, 5}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

std::shared_ptr<WideStencils::Way> WideStencils::way_for(const minivm::Stencil& stencil,
                                                         const minivm::Parameters& parameters, const Shape& shape,
                                                         Precision precision, const Boundary& boundary) {
  constexpr double kTapsPerPass = 12;
  constexpr std::size_t kMostWays = 64;
  const Shape plane{shape.height, shape.width};
  const bool is_periodic = boundary.kind == Boundary::Kind::periodic;
  const auto known = std::ranges::find_if(ways_, [&](const std::shared_ptr<Way>& way) {
    return way->plane == plane && way->precision == precision && way->is_periodic == is_periodic &&
           std::ranges::equal(stencil, way->taps, [&](const minivm::Weight& weight, const Tap& tap) {
             return weight.down == tap.down && weight.right == tap.right && weight.in(parameters) == tap.weight;
           });
  });
  if (known != ways_.end()) {
    ways_.splice(ways_.begin(), ways_, known);
    return ways_.front();
  }

  auto way = std::make_shared<Way>(Way{minivm::taps_of(stencil, parameters), plane, precision, is_periodic});
  const Taps& taps = way->taps;
  const auto is_odd = [&](const Tap& tap) {
    return tap.weight == 0 || !std::isfinite(round_to(precision, tap.weight));
  };
  const auto is_unordered = [](const Tap& a, const Tap& b) {
    return std::pair(a.down, a.right) >= std::pair(b.down, b.right);
  };
  if (reach_of(taps).widest() > minivm::kMaxMargin || std::ranges::any_of(taps, is_odd) ||
      std::ranges::adjacent_find(taps, is_unordered) != taps.end()) {
    return way;
  }
  const auto cells = static_cast<double>(plane.cells());
  const auto by_taps = static_cast<double>(taps.size());
  std::optional<Factors> factors = factors_of(taps, precision);
  const double by_factors =
      factors ? static_cast<double>(factors->column.size() + factors->row.size()) + kTapsPerPass : HUGE_VAL;
  const double least = std::min(by_taps, by_factors);
  way->fourier = fourier_sum(taps, plane, precision, is_periodic, least * cells);
  way->gain = by_taps / (way->fourier ? way->fourier->cost() / cells : least);
  if (!way->fourier && by_factors < by_taps) way->factors = std::move(factors);

  const auto add_cells = [](Index sum, const std::shared_ptr<Way>& kept) {
    return sum + 8 * std::ssize(kept->taps) + (kept->fourier ? kept->fourier->kept_cells() : 0);
  };
  while (ways_.size() >= kMostWays ||
         std::accumulate(ways_.begin(), ways_.end(), Index{0}, add_cells) > most_kept_cells_) {
    ways_.pop_back();
  }
  return ways_.emplace_front(std::move(way));
}

ArrayPtr WideStencils::summed(const Way& way, const Map& map, NodeId operand, const Stored& stored) {
  const Boundary boundary{map.boundary.kind, *outside_of(map, operand)};
  while (map.program.nodes[operand].opcode == Opcode::bounded) operand = map.program.nodes[operand].operands[0];
  const Node& node = map.program.nodes[operand];
  const ArrayPtr cells = node.opcode == Opcode::input ? converted(backend_, map.inputs[node.index], map.precision)
                                                      : backend_.map(map_of_node(map, operand, stored));
  return way.fourier->of(cells, boundary);
}

// For values that are needed outside the image, and that no boundary gives there. The larger image holds all that the
// result reads, so it may as well be periodic.
Map WideStencils::through_larger_image(const Map& map, const Margin& reach) {
  const auto& nodes = map.program.nodes;
  if (const auto bounded = std::ranges::find(nodes, Opcode::bounded, &Node::opcode); bounded != nodes.end()) {
    const ArrayPtr cells = backend_.map(map_of_node(map, bounded->operands[0], {}));
    return rebuilt(map, map.program.results.front(), {{static_cast<NodeId>(bounded - nodes.begin()), cells}});
  }
  const Rect area = Rect::of(map.shape).grown(reach);
  Map larger{
      {area.height(), area.width(), map.shape.channels}, map.precision, map.program, {}, {Boundary::Kind::periodic}};
  for (const ArrayPtr& input : map.inputs) larger.inputs.push_back(padded(input, map.boundary, reach, map.precision));
  for (Node& node : larger.program.nodes) {
    if (node.opcode != Opcode::row && node.opcode != Opcode::col) continue;
    minivm::Builder builder;
    const NodeId place = builder.apply(Opcode::subtract, builder.apply(node.opcode),
                                       builder.constant(node.opcode == Opcode::row ? reach.up : reach.left));
    node = {.opcode = Opcode::input, .index = static_cast<int>(larger.inputs.size())};
    larger.inputs.push_back(backend_.map({{area.height(), area.width()}, map.precision, builder.extract(place)}));
  }
  const ArrayPtr cells = backend_.perform(Overlay{map.shape, backend_.map(larger), nullptr, area.top, area.left});
  return {map.shape, map.precision, minivm::unary(Opcode::input), {cells}};
}

std::optional<Map> WideStencils::narrowed(const Map& map) {
  constexpr double kGainWorthCopies = 3;
  const minivm::Program& program = map.program;
  if (!has_wide_stencil(program)) return std::nullopt;
  std::vector<bool> is_read_aside(program.nodes.size());
  for (auto id = static_cast<NodeId>(program.nodes.size()); id-- > 0;) {
    const Node& node = program.nodes[id];
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      if (is_read_aside[id] || node.opcode == Opcode::stencil) is_read_aside[node.operands[i]] = true;
    }
  }

  Stored stored;
  for (NodeId id = 0; id < std::ssize(program.nodes); ++id) {
    const Node& node = program.nodes[id];
    if (node.opcode != Opcode::stencil || !is_wide(program.stencils[node.index])) continue;
    const std::shared_ptr<Way> way =
        way_for(program.stencils[node.index], program.parameters, map.shape, map.precision, map.boundary);
    const bool is_storable = outside_of(map, is_read_aside[id] ? id : node.operands[0]).has_value();
    if (way->fourier && is_storable) stored.emplace(id, summed(*way, map, node.operands[0], stored));
    // What is stored is put in first, and the rest is found by the next call.
    if (way->gain == 1 || !stored.empty()) continue;

    const Margin reach = minivm::reach_of(program);
    if (reach.widest() > minivm::kMaxMargin) continue;
    if (way->factors) {
      return rebuilt(map, program.results.front(), {}, [&](minivm::Builder& builder, const Node& copy, NodeId own) {
        if (own != id) return std::optional<NodeId>();
        return std::optional(
            builder.stencil(builder.stencil(copy.operands[0], way->factors->column), way->factors->row));
      });
    }
    if (way->gain > kGainWorthCopies) return through_larger_image(map, reach);
  }
  if (stored.empty()) return std::nullopt;
  return rebuilt(map, program.results.front(), stored);
}

Plan WideStencils::or_by_maps(const StepPtr& step, Plan plain) {
  constexpr double kGainWorthMaps = 1.5;
  constexpr Index kTapsWorthMaps = 2'000'000;
  if (step->is_exact || step->fraction_bits || std::ranges::none_of(step->stages, has_wide_stencil, &ir::Stage::graph))
    return plain;
  const bool splits = splits_stencils(*step);
  return [=, this, plain = std::move(plain)](Arrays fields, ir::Parameters parameters) -> std::unique_ptr<Run> {
    const auto gains = [&](const minivm::Stencil& stencil) {
      if (!is_wide(stencil) || step->shape.cells() * std::ssize(stencil) < kTapsWorthMaps) return false;
      const std::shared_ptr<Way> way = way_for(stencil, parameters, step->shape, step->precision, step->boundary);
      return way->gain > kGainWorthMaps && !(splits && way->factors);
    };
    for (const ir::Stage& stage : step->stages) {
      if (std::ranges::none_of(stage.graph.stencils, gains)) continue;
      return std::make_unique<WideRun>(backend_, step, std::move(fields), std::move(parameters));
    }
    return plain(std::move(fields), std::move(parameters));
  };
}

void WideStencils::sum_control(Gene& gene) {
  const auto* input = std::get_if<ArrayPtr>(&gene.input);
  if (input == nullptr || gene.control.size() <= kMostNarrowTaps) return;
  Map map{gene.stepping.shape, gene.stepping.precision, {}, {*input}, gene.stepping.boundary};
  minivm::Builder builder;
  const auto* bias = std::get_if<ArrayPtr>(&gene.bias);
  if (bias != nullptr) map.inputs.push_back(*bias);
  const NodeId sum = builder.stencil(builder.input(0), std::exchange(gene.control, {}));
  const NodeId rest = bias != nullptr ? builder.input(1) : builder.constant(std::get<double>(gene.bias));
  map.program = builder.extract(builder.apply(Opcode::add, sum, rest));
  gene.bias = backend_.map(map);
}

}  // namespace cnum
