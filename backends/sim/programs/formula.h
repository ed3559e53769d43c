#pragma once

#include "backends/sim/tiles.h"

namespace cnum::sim {

// A MiniVM program on folded images.
//
// Nodes have values outside the image too, which no PE holds. A node can be computed once and then shifted only if
// those values follow from the boundary; any other is computed anew for each neighbour that reads it.
class Formula {
 public:
  // Chooses the processor's grid: one that keeps neighbours side by side if `is_spatial`. `map` must outlive it.
  Formula(Processor& pe, const Map& map, bool is_spatial);

  const Tiles& tiles() const { return tiles_; }
  // The cells go through the array in so many parts: one for each channel, or all at once.
  Index passes() const { return shape_.cells() / tiles_.cells; }
  Placement placement(Index pass) const { return tiles_.from(pass * tiles_.cells); }
  // `cells` may have one channel for all.
  Stack place(Index pass, const Cells& cells) const;

  // Gives the words of the PEs that hold no cell that value.
  void fill_padding(Index block, Block& words, double value) const;

  std::vector<Stack> evaluate(const std::vector<Stack>& inputs) const;

 private:
  using Values = std::map<Offset, Stack>;

  struct NodeFacts {
    bool shifts = true;
    double outside = 0;  // At a fixed boundary.
    std::set<Offset> wanted;
    minivm::NodeId last_reader = 0;

    std::set<Offset> computed() const { return shifts ? std::set{Offset()} : wanted; }
  };

  void plan_shifts();
  void plan_offsets();
  Taps taps_at(const minivm::Node& node) const { return taps_of(program_.stencils[node.index], program_.parameters); }
  Stack coordinate(minivm::Opcode opcode, Offset at) const;
  Stack stencil(const Taps& taps, const Values& operand, Offset at) const;
  Stack function(const minivm::Node& node, const std::vector<Values>& values, Offset at) const;
  Stack rounded(Stack stack) const;

  Processor& pe_;
  const minivm::Program& program_;
  Shape shape_;
  Precision precision_;
  Boundary boundary_;
  Tiles tiles_;
  std::vector<NodeFacts> facts_;
};

}  // namespace cnum::sim
