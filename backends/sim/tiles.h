// An image folded onto the array. Each PE holds a tile of neighbouring cells, and a stack has a block for each place
// in a tile, so only a tile's border has to hop.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "backends/sim/processor.h"

namespace cnum::sim {

struct Tiles {
  // These choose the processor's grid. Tile sides that are at least `multiple` become multiples of it.
  static Tiles of_image(Processor& pe, Index height, Index width, Grid multiple = {});
  // For work in which no cell needs its neighbours.
  static Tiles of_cells(Processor& pe, Index cells);

  Index blocks() const { return tile_height * tile_width; }
  bool is_ragged() const { return blocks() * grid.pes() > cells; }
  // kOutside in the padding.
  Index cell(Index block, Index row, Index col) const;
  // For an image that starts at that cell of an array.
  Placement from(Index first) const;

  Grid grid;
  Index height = 1;  // 0 for cells that are no image: each block then has the next ones in order.
  Index width = 1;
  Index cells = 1;
  Index tile_height = 1;
  Index tile_width = 1;
};

// Each cell gets the value of the one `by` further along the axis, or what the boundary has there.
Stack shifted(Processor& pe, const Tiles& tiles, const Stack& source, Axis axis, Index by, const Boundary& boundary);

using Offset = std::pair<Index, Index>;  // Down, right.

// The image as each of these neighbours has it. Each is reached from the one before it, so a dense window costs one
// shift a tap.
std::map<Offset, Stack> neighbours(Processor& pe, const Tiles& tiles, const Stack& source,
                                   const std::set<Offset>& offsets, const Boundary& boundary);

// The stack whose blocks are block(i).
Stack for_blocks(Processor& pe, Index size, int bits, Home home, const std::function<Block(Index)>& block);

}  // namespace cnum::sim
