// An operation has one boundary. This pass gives each side of each input a rule of its own: a cell near such a side
// knows that by its place, and reads the wall's value or the mirrored cell in place of its neighbour.
#pragma once

#include <map>

#include "backends/ir/minivm.h"

namespace cnum::ir {

// The operation's own boundary, for images with these sides. Sides that have it cost nothing.
Boundary base_of(std::span<const Sides> all);

struct Walls {
  Shape shape;
  Boundary base;
  Sides usual;  // Of `bounded`, and of the inputs that have none of their own.
  std::map<int, Sides> inputs;
  bool bound_places = true;  // Whether `row` and `col` have the usual sides, as in a network, or count on.
};

// The graph that gives under the base what `graph` would within the walls. New numbers are appended to `parameters`.
minivm::Graph with_sides(const minivm::Graph& graph, const Walls& walls, minivm::Parameters& parameters);

}  // namespace cnum::ir
