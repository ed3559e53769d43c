#include "backends/ir/passes/sides.h"

#include <set>

#include "backends/ir/minivm_builder.h"

namespace cnum::ir {
namespace {

class SideWriter : private minivm::GraphBuilder {
 public:
  using Node = minivm::Node;
  using NodeId = minivm::NodeId;
  using Opcode = minivm::Opcode;

  SideWriter(const minivm::Graph& graph, const Walls& walls, minivm::Parameters& parameters)
      : graph_(graph), walls_(walls), parameters_(parameters), facts_(graph.nodes.size()) {
    most_nodes_ = minivm::kMaxNodes;
  }

  minivm::Graph write() {
    const auto count = static_cast<NodeId>(facts_.size());
    for (NodeId id = 0; id < count; ++id) classify(id);
    for (NodeId id = count; id-- > 0;) pass_on_offsets(id);
    for (NodeId id = 0; id < count; ++id) {
      facts_[id].here = here(id);
      for (auto& [offset, value] : facts_[id].shifted) value = computed_at(id, offset);
    }
    std::vector<NodeId> results = graph_.results;
    for (NodeId& result : results) result = facts_[result].here;
    return graph(results);
  }

 private:
  using Offset = std::pair<int, int>;  // Down and right.

  // What a value is beyond one side.
  struct Wall {
    Boundary::Kind kind = Boundary::Kind::fixed;
    NodeId value = 0;  // If it is fixed.
    bool is_base = true;
  };

  struct Facts {
    bool is_number = false;
    bool is_plain = true;                      // The base gives its neighbours.
    std::optional<std::array<Wall, 4>> walls;  // If its cells outside follow from its own inside.
    NodeId here = 0;                           // Right in the cells of the image.
    std::map<Offset, NodeId> shifted;          // Those that are read, if it is not plain and has no walls.
  };

  static std::span<const NodeId> operands_of(const Node& node) {
    return std::span(node.operands).first(operand_count(node.opcode));
  }

  NodeId number(double value) {
    const auto [known, is_new] =
        numbers_.try_emplace(std::bit_cast<std::uint64_t>(value), static_cast<int>(parameters_.size()));
    if (is_new) parameters_.push_back(value);
    return parameter(known->second);
  }

  void classify(NodeId id) {
    const Node& node = graph_.nodes[id];
    Facts& facts = facts_[id];
    const bool is_place = node.opcode == Opcode::row || node.opcode == Opcode::col;
    if (node.opcode == Opcode::input || node.opcode == Opcode::bounded || (is_place && walls_.bound_places)) {
      const bool has_own = node.opcode == Opcode::input && walls_.inputs.contains(node.index);
      const Sides& sides = has_own ? walls_.inputs.at(node.index) : walls_.usual;
      facts.is_plain = sides == Sides::all(walls_.base);
      facts.walls = std::array<Wall, 4>();
      std::ranges::transform(sides.of, facts.walls->begin(), [&](const Boundary& side) {
        return Wall{side.kind, number(side.value), side == walls_.base};
      });
      return;
    }
    facts.is_number = node.opcode == Opcode::parameter || is_cell_function(node.opcode);
    for (const NodeId operand : operands_of(node)) {
      facts.is_plain &= facts_[operand].is_plain;
      facts.is_number &= facts_[operand].is_number;
    }
    if (facts.is_number) {
      facts.here = here(id);
    } else if (is_cell_function(node.opcode)) {
      facts.walls = walls_of_function(node);
    }
  }

  // A function of images with the same kinds of wall has those too, and so is computed once and not for each tap.
  std::optional<std::array<Wall, 4>> walls_of_function(const Node& node) {
    std::array<Wall, 4> walls;
    for (std::size_t side = 0; side < walls.size(); ++side) {
      std::optional<Boundary::Kind> kind;
      Node outside = node;
      for (int i = 0; i < operand_count(node.opcode); ++i) {
        const Facts& operand = facts_[node.operands[i]];
        outside.operands[i] = operand.here;
        if (operand.is_number) continue;
        if (!operand.walls) return std::nullopt;
        const Wall& wall = (*operand.walls)[side];
        if (std::exchange(kind, wall.kind).value_or(wall.kind) != wall.kind) return std::nullopt;
        outside.operands[i] = wall.value;
        walls[side].is_base &= wall.is_base;
      }
      walls[side].kind = *kind;
      walls[side].value = copy(outside, graph_);
    }
    return walls;
  }

  void pass_on_offsets(NodeId id) {
    const Node& node = graph_.nodes[id];
    const minivm::Stencil taps = node.opcode == Opcode::stencil ? graph_.stencils[node.index] : minivm::Stencil{{}};
    for (const NodeId operand : operands_of(node)) {
      Facts& facts = facts_[operand];
      const auto want = [&](Offset from) {
        for (const minivm::Weight& tap : taps)
          facts.shifted.try_emplace({from.first + tap.down, from.second + tap.right});
      };
      if (facts.is_plain || facts.walls) continue;
      want({});
      for (const auto& [offset, unused] : facts_[id].shifted) want(offset);
    }
  }

  NodeId here(NodeId id) {
    Node node = graph_.nodes[id];
    if (node.opcode == Opcode::stencil && !facts_[id].is_plain) return computed_at(id, {});
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = facts_[node.operands[i]].here;
    return copy(node, graph_);
  }

  NodeId computed_at(NodeId id, Offset offset) {
    Node node = graph_.nodes[id];
    if (node.opcode == Opcode::stencil) return sum_at(graph_.stencils[node.index], node.operands[0], offset);
    for (int i = 0; i < operand_count(node.opcode); ++i) node.operands[i] = at(node.operands[i], offset);
    return copy(node, graph_);
  }

  // Taps that cross only sides of the base stay a stencil.
  NodeId sum_at(const minivm::Stencil& taps, NodeId operand, Offset from) {
    minivm::Stencil unhindered;
    std::map<minivm::ParameterId, NodeId> by_weight;
    for (const minivm::Weight& tap : taps) {
      const Offset offset{from.first + tap.down, from.second + tap.right};
      const NodeId value = at(operand, offset);
      if (value == neighbour(facts_[operand].here, offset.first, offset.second)) {
        unhindered.push_back({offset.first, offset.second, tap.parameter});
      } else if (const auto [sum, is_new] = by_weight.try_emplace(tap.parameter, value); !is_new) {
        sum->second = apply(Opcode::add, sum->second, value);
      }
    }
    std::optional<NodeId> total;
    if (!unhindered.empty()) total = weigh(facts_[operand].here, unhindered);
    for (const auto& [weight, sum] : by_weight) {
      const NodeId term = weight == minivm::kUnitWeight ? sum : apply(Opcode::multiply, parameter(weight), sum);
      total = total ? apply(Opcode::add, *total, term) : term;
    }
    return *total;
  }

  NodeId at(NodeId id, Offset offset) {
    const Facts& facts = facts_[id];
    const int down = offset.first;
    const int right = offset.second;
    if (facts.is_number) return facts.here;
    if (facts.is_plain) return neighbour(facts.here, down, right);
    if (!facts.walls) return facts.shifted.at(offset);
    const Wall& level = (*facts.walls)[down < 0 ? Sides::kTop : Sides::kBottom];
    Wall upright = (*facts.walls)[right < 0 ? Sides::kLeft : Sides::kRight];
    // In a corner, the base's value would not outlast the choice by the row.
    upright.is_base &= upright.kind != Boundary::Kind::fixed || down == 0 || level.is_base;
    return across(upright, Opcode::col, walls_.shape.width, right, [&](int cols) {
      const auto [known, is_new] = by_rows_.try_emplace({id, down, cols});
      if (is_new) {
        known->second = across(level, Opcode::row, walls_.shape.height, down,
                               [&](int rows) { return neighbour(facts.here, rows, cols); });
      }
      return known->second;
    });
  }

  // read(offset), but for the cells from which that lies beyond the wall.
  NodeId across(const Wall& wall, Opcode axis, Index size, int offset, const std::function<NodeId(int)>& read) {
    NodeId value = read(offset);
    if (offset == 0 || wall.is_base) return value;
    const Index count = std::min<Index>(std::abs(offset), size);
    const Index first = offset < 0 ? 0 : size - count;
    const auto where = [&](Opcode relation, Index line, NodeId then) {
      return apply(Opcode::select, apply(relation, apply(axis), number(static_cast<double>(line))), then, value);
    };
    if (wall.kind == Boundary::Kind::fixed)
      return offset < 0 ? where(Opcode::less, count, wall.value) : where(Opcode::greater_equal, first, wall.value);
    for (Index line = first; line < first + count; ++line)
      value = where(Opcode::equal, line, read(static_cast<int>(resolve(wall.kind, line + offset, size) - line)));
    return value;
  }

  const minivm::Graph& graph_;
  const Walls& walls_;
  minivm::Parameters& parameters_;
  std::vector<Facts> facts_;
  std::map<std::uint64_t, minivm::ParameterId> numbers_;
  std::map<std::tuple<NodeId, int, int>, NodeId> by_rows_;
};

}  // namespace

// No choice among near cells can stand for a periodic side.
Boundary base_of(std::span<const Sides> all) {
  std::vector<Boundary> sides;
  for (const Sides& own : all) sides.insert(sides.end(), own.of.begin(), own.of.end());
  return std::ranges::max(sides, {}, [&](const Boundary& side) {
    return std::pair(side.kind == Boundary::Kind::periodic, std::ranges::count(sides, side));
  });
}

minivm::Graph with_sides(const minivm::Graph& graph, const Walls& walls, minivm::Parameters& parameters) {
  return SideWriter(graph, walls, parameters).write();
}

}  // namespace cnum::ir
