// The adjoints of moving cells: each seed goes back to where its cell came from.
#pragma once

#include "backends/ir/rect.h"
#include "vm/gradients/backward.h"

namespace cnum::gradients {

// Through a box with these sides, in reading order.
Walk dense_walk(const std::vector<Index>& sides);

// `piece.source` is the seed of the array that the piece was written to. Its `from` meets a cell twice only by a
// stride of 0.
void pull_back(const Backward& backward, const Rearrangement::Piece& piece, Adjoint& adjoint);
void pull_back(const Backward& backward, const Rearrangement& operation, ArrayPtr seed, Adjoints adjoints);

// Cell `to` of each new line gets `weight` times cell `from` of the old one, and is 0 if it gets none.
struct Transfer {
  Index from = 0;
  Index to = 0;
  double weight = 1;
};
ArrayPtr transferred(Backend& backend, const Lines& lines, std::span<const Transfer> transfers, const Shape& shape);

// The adjoint of window_of(), for an image of that height and width.
ArrayPtr folded_window(Backend& backend, ArrayPtr seed, const Rect& window, const Shape& image,
                       Boundary::Kind boundary);

}  // namespace cnum::gradients
