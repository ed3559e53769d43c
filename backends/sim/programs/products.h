// Products of vectors and matrices, after Paksoy. A vector lies in reading order on a square grid.
#pragma once

#include "backends/sim/programs/lines.h"

namespace cnum::sim {

// Of a cell that is +1 or -1, in Paksoy's programs.
inline constexpr int kSignBits = 4;

// With the grid chosen. `cells` has the vector from `first` on, `stride` apart.
Stack place_vector(Processor& pe, Index length, int bits, const Cells& cells, Index first = 0, Index stride = 1);

// Calls `use` with the number and the words of each piece of left * right^T. Both are in the array, and have so many
// cells.
void outer_pieces(Processor& pe, const Stack& left, Index rows, const Stack& right, Index cols, bool has_signs,
                  const std::function<void(Index piece, const Block& product)>& use);

Cells run(Processor& pe, const Product& operation);

}  // namespace cnum::sim
