// Paksoy's programs on whole lines of the array, and the operations that are made of them.
#pragma once

#include "backends/ir/operations.h"
#include "backends/ir/tensor_operations.h"
#include "backends/sim/processor.h"

namespace cnum::sim {

// Of a PE's row or column, in Paksoy's programs.
inline constexpr int kIndexBits = 12;

// A matrix cut into pieces of the grid's size, each of them a block, in reading order.
struct Pieces {
  Pieces(const Grid& array, Index matrix_height, Index matrix_width)
      : grid(array),
        height(matrix_height),
        width(matrix_width),
        down(divide_up(height, grid.rows)),
        across(divide_up(width, grid.cols)) {}

  Index blocks() const { return down * across; }
  // For a matrix that starts at that cell of an array.
  Placement from(Index first) const;

  Grid grid;
  Index height;
  Index width;
  Index down;
  Index across;
};

// Chooses the processor's grid, and gives its side.
Index use_square(Processor& pe, Index side);

// Tags the PEs at that place along the axis.
Block line_at(Processor& pe, Axis axis, Index place);
// The tags of the line after.
Block next_line(Processor& pe, const Block& line, Axis axis);

// On a square grid.
Block transposed(Processor& pe, const Block& block);
// Copies the tagged line along the axis to all others.
Block spread(Processor& pe, const Block& block, const Block& line, Axis axis);
// Every PE gets the fold of its line along the axis.
Block accumulated(Processor& pe, const Block& block, Axis axis, Reduction reduction);
// The controller gets the fold of all words.
double total(Processor& pe, Block block, Reduction reduction);

Cells run(Processor& pe, const Transposition& operation);
Cells run(Processor& pe, const Spreading& operation);
Cells run(Processor& pe, const Accumulation& operation);
Cells run(Processor& pe, const LineReduction& operation);

}  // namespace cnum::sim
