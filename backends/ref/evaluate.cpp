#include "backends/ref/evaluate.h"

#include <optional>

namespace cnum::ref {
namespace {

using minivm::Node;
using minivm::NodeId;
using minivm::Opcode;

// Computes one node after another, each on the image and as far around it as later nodes look.
class Evaluation {
 public:
  Evaluation(const minivm::Program& program, const std::vector<const Grid*>& inputs, const Domain& domain)
      : program_(program), inputs_(inputs), domain_(domain), margins_(margins_of(program)), grids_(margins_.size()) {}

  std::vector<Grid> results() {
    const auto count = static_cast<NodeId>(program_.nodes.size());
    std::vector<NodeId> last_reader(count);
    for (NodeId id = 0; id < count; ++id) {
      const Node& node = program_.nodes[id];
      for (int i = 0; i < operand_count(node.opcode); ++i) last_reader[node.operands[i]] = id;
    }
    for (const NodeId result : program_.results) last_reader[result] = count;

    for (NodeId id = 0; id < count; ++id) {
      const Node& node = program_.nodes[id];
      if (node.opcode == Opcode::parameter || node.opcode == Opcode::input) continue;
      const Margin& margin = margins_[id];
      grids_[id] = Grid::of(domain_.height + margin.up + margin.down, domain_.width + margin.left + margin.right,
                            [&](Index row, Index col) { return compute(node, row - margin.up, col - margin.left); });
      for (int i = 0; i < operand_count(node.opcode); ++i) {
        if (last_reader[node.operands[i]] == id) grids_[node.operands[i]].reset();
      }
    }

    std::vector<Grid> grids;
    for (const NodeId result : program_.results) {
      grids.push_back(
          Grid::of(domain_.height, domain_.width, [&](Index row, Index col) { return value(result, row, col); }));
    }
    return grids;
  }

 private:
  double rounded(double number) const { return round_to(domain_.precision, number); }

  double value(NodeId id, Index row, Index col) const {
    const Node& node = program_.nodes[id];
    if (node.opcode == Opcode::parameter) return rounded(program_.parameters[node.index]);
    if (node.opcode == Opcode::input) {
      const Grid& input = *inputs_[node.index];
      return rounded(domain_.sides ? input.sample(row, col, *domain_.sides) : input.sample(row, col, domain_.boundary));
    }
    return rounded(grids_[id]->at(row + margins_[id].up, col + margins_[id].left));
  }

  double compute(const Node& node, Index row, Index col) const {
    switch (node.opcode) {
      case Opcode::row:
        return static_cast<double>(row);
      case Opcode::col:
        return static_cast<double>(col);
      case Opcode::stencil: {
        double sum = is_plain_neighbour(program_.stencils[node.index]) ? -0.0 : 0.0;
        for (const minivm::Weight& tap : program_.stencils[node.index]) {
          sum += tap.in(program_.parameters) * value(node.operands[0], row + tap.down, col + tap.right);
        }
        return sum;
      }
      case Opcode::bounded:
        row = resolve(domain_.boundary.kind, row, domain_.height);
        col = resolve(domain_.boundary.kind, col, domain_.width);
        return row == kOutside || col == kOutside ? domain_.boundary.value : value(node.operands[0], row, col);
      default: {
        std::array<double, 3> operands{};
        for (int i = 0; i < operand_count(node.opcode); ++i) operands[i] = value(node.operands[i], row, col);
        return minivm::apply(node.opcode, operands[0], operands[1], operands[2]);
      }
    }
  }

  const minivm::Program& program_;
  const std::vector<const Grid*>& inputs_;
  const Domain& domain_;
  std::vector<Margin> margins_;
  std::vector<std::optional<Grid>> grids_;
};

}  // namespace

std::vector<Grid> evaluate(const minivm::Program& program, const std::vector<const Grid*>& inputs,
                           const Domain& domain) {
  return Evaluation(program, inputs, domain).results();
}

}  // namespace cnum::ref
