#include "backends/sim/programs/formula.h"

#include <algorithm>

namespace cnum::sim {

using minivm::Node;
using minivm::NodeId;
using minivm::Opcode;

Formula::Formula(Processor& pe, const Map& map, bool is_spatial)
    : pe_(pe),
      program_(map.program),
      shape_(map.shape),
      precision_(map.precision),
      boundary_(map.boundary),
      tiles_(is_spatial ? Tiles::of_image(pe, shape_.height, shape_.width) : Tiles::of_cells(pe, shape_.cells())),
      facts_(program_.nodes.size()) {
  plan_shifts();
  plan_offsets();
}

void Formula::plan_shifts() {
  for (NodeId id = 0; id < std::ssize(facts_); ++id) {
    const Node& node = program_.nodes[id];
    NodeFacts& facts = facts_[id];
    std::array<double, 3> operands{};
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      facts_[node.operands[i]].last_reader = id;
      facts.shifts &= facts_[node.operands[i]].shifts || node.opcode == Opcode::bounded;
      operands[i] = facts_[node.operands[i]].outside;
    }
    if (node.opcode == Opcode::row || node.opcode == Opcode::col) facts.shifts = false;
    if (node.opcode == Opcode::stencil) facts.shifts &= boundary_.kind == Boundary::Kind::periodic;
    facts.outside = node.opcode == Opcode::parameter ? program_.parameters[node.index] : boundary_.value;
    if (is_cell_function(node.opcode))
      facts.outside = minivm::apply(node.opcode, operands[0], operands[1], operands[2]);
    facts.outside = round_to(precision_, facts.outside);
  }
}

void Formula::plan_offsets() {
  for (const NodeId result : program_.results) {
    facts_[result].wanted = {Offset()};
    facts_[result].last_reader = static_cast<NodeId>(facts_.size());
  }
  for (auto id = std::ssize(facts_) - 1; id >= 0; --id) {
    const Node& node = program_.nodes[id];
    const Taps taps = node.opcode == Opcode::stencil ? taps_at(node) : Taps{{}};
    for (const auto& [down, right] : facts_[id].computed()) {
      for (const Tap& tap : taps) {
        for (int i = 0; i < operand_count(node.opcode); ++i)
          facts_[node.operands[i]].wanted.emplace(down + tap.down, right + tap.right);
      }
    }
  }
}

Stack Formula::place(Index pass, const Cells& cells) const {
  return pe_.place(tiles_.blocks(), pe_.word_bits(), [&](Index block, Index row, Index col) {
    const Index cell = tiles_.cell(block, row, col);
    return cell == kOutside ? 0 : round_to(precision_, cells[(pass * tiles_.cells + cell) % std::ssize(cells)]);
  });
}

void Formula::fill_padding(Index block, Block& words, double value) const {
  if (!tiles_.is_ragged()) return;
  pe_.put(words, pe_.locate([&](Index row, Index col) { return tiles_.cell(block, row, col) == kOutside; }), value);
}

std::vector<Stack> Formula::evaluate(const std::vector<Stack>& inputs) const {
  std::vector<Values> values(facts_.size());
  for (NodeId id = 0; id < std::ssize(facts_); ++id) {
    const Node& node = program_.nodes[id];
    const NodeFacts& facts = facts_[id];
    const auto compute = [&](Offset at) {
      if (node.opcode == Opcode::input) return inputs[node.index];
      if (node.opcode == Opcode::bounded) return values[node.operands[0]].at(at);
      if (node.opcode == Opcode::stencil) return stencil(taps_at(node), values[node.operands[0]], at);
      return is_cell_function(node.opcode) ? function(node, values, at) : coordinate(node.opcode, at);
    };
    if (node.opcode == Opcode::parameter) {
      // The controller supplies it with each primitive.
      const Stack everywhere = pe_.place(
          tiles_.blocks(), pe_.word_bits(), [&](Index, Index, Index) { return facts.outside; }, Home::beside);
      for (const Offset& at : facts.wanted) values[id].emplace(at, everywhere);
    } else if (facts.shifts) {
      values[id] = neighbours(pe_, tiles_, compute({}), facts.wanted, {boundary_.kind, facts.outside});
    } else {
      for (const Offset& at : facts.wanted) values[id].emplace(at, compute(at));
    }
    for (int i = 0; i < operand_count(node.opcode); ++i) {
      if (facts_[node.operands[i]].last_reader == id) values[node.operands[i]].clear();
    }
  }
  std::vector<Stack> results;
  results.reserve(program_.results.size());
  for (const NodeId result : program_.results) results.push_back(values[result].at({}));
  return results;
}

Stack Formula::coordinate(Opcode opcode, Offset at) const {
  const int bits = bits_for(std::max(shape_.height, shape_.width));
  pe_.charge(Act::add, {bits}, tiles_.blocks());  // Of the PE's own place and the block's.
  return rounded(pe_.place(
      tiles_.blocks(), bits,
      [&](Index block, Index row, Index col) {
        const Index cell = tiles_.cell(block, row, col);
        return opcode == Opcode::row ? cell / shape_.width % shape_.height + at.first : cell % shape_.width + at.second;
      },
      Home::passing));
}

Stack Formula::stencil(const Taps& taps, const Values& operand, Offset at) const {
  const auto under = [&](const Tap& tap) -> const Stack& {
    return operand.at({at.first + tap.down, at.second + tap.right});
  };
  if (taps.size() == 1 && taps[0].weight == 1) return under(taps[0]);
  std::vector<double> weights(taps.size());
  std::ranges::transform(taps, weights.begin(), &Tap::weight);
  const double unit = unit_for(weights, pe_.word_bits());
  const Stack sums = pe_.stack(1, pe_.sum_bits());
  return rounded(for_blocks(pe_, tiles_.blocks(), pe_.word_bits(), Home::passing, [&](Index block) {
    sums[0] = pe_.constant(0, pe_.sum_bits());
    for (const Tap& tap : taps) pe_.weigh(sums[0], under(tap)[block], tap.weight, unit);
    return sums[0];
  }));
}

Stack Formula::function(const Node& node, const std::vector<Values>& values, Offset at) const {
  const int count = operand_count(node.opcode);
  const auto operand = [&](int i, Index block) { return i < count ? values[node.operands[i]].at(at)[block] : Block(); };
  const auto factor = std::ranges::find(node.operands.begin(), node.operands.begin() + count, Opcode::parameter,
                                        [&](NodeId id) { return program_.nodes[id].opcode; }) -
                      node.operands.begin();
  const bool weighs_for_division = node.opcode == Opcode::divide && factor == 1 &&
                                   !pe_.machine().specification().prices[static_cast<std::size_t>(Act::divide)];
  const auto compute = [&](Processor& on, Index block) {
    if ((node.opcode != Opcode::multiply || factor == count) && !weighs_for_division) {
      return on.compute(node.opcode, operand(0, block), operand(1, block), operand(2, block));
    }
    const double number = facts_[node.operands[factor]].outside;
    const double weight = weighs_for_division ? 1 / number : number;
    Block product = on.constant(-0.0, on.word_bits());
    on.weigh(product, operand(factor == 0 ? 1 : 0, block), weight, unit_for({&weight, 1}, on.word_bits()));
    return product;
  };
  Processor trial(pe_.machine(), pe_.layout(), false);
  return rounded(for_blocks(pe_, tiles_.blocks(), compute(trial, 0).bits, Home::passing,
                            [&](Index block) { return compute(pe_, block); }));
}

Stack Formula::rounded(Stack stack) const {
  for (Index block = 0; pe_.executes() && block < stack.size(); ++block) {
    for (double& word : stack[block].words) word = round_to(precision_, word);
  }
  return stack;
}

}  // namespace cnum::sim
