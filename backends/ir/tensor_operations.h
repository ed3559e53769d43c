// Operations that see an array as a run of cells in the order of cell_index(), whatever its shape. Their inputs may
// have either precision, and are converted as they are read. The caller has checked every side and place.
#pragma once

#include <optional>
#include <vector>

#include "backends/ir/map.h"

namespace cnum {

// Cell (i0, i1, ...) of a box is cell offset + i0 * strides[0] + i1 * strides[1] + ... of an array.
struct Walk {
  Index offset = 0;
  std::vector<Index> strides;
};

// Moves cells and computes nothing: transposing, slicing, joining, padding, broadcasting.
struct Rearrangement {
  // A box of any rank and no empty side. Strides in `from` may be zero or negative; `to` meets no cell twice.
  struct Piece {
    ArrayPtr source;
    std::vector<Index> sides;
    Walk from;
    Walk to;
  };

  Shape shape;
  Precision precision = Precision::f32;
  std::vector<Piece> pieces;   // A later one overwrites an earlier one.
  std::optional<double> fill;  // Of the cells that no piece writes; absent if there are none.
  ArraySlots arrays() {
    ArraySlots all;
    for (Piece& piece : pieces) all.push_back(&piece.source);
    return all;
  }
};

// An array as outer * inner lines. Cell `at` of line (o, i) is cell (o * length + at) * inner + i.
struct Lines {
  ArrayPtr array;
  Index outer = 1;
  Index length = 1;
  Index inner = 1;
};

// One cell for each line, as Backend::reduce gives one number for an image.
struct LineReduction {
  Shape shape;  // Of outer * inner cells.
  Precision precision = Precision::f32;
  Lines lines;
  Reduction reduction = Reduction::sum;
  double divisor = 1;  // Applied in doubles.
  ArraySlots arrays() { return {&lines.array}; }
};

// New lines from old. Cell j of each is the sum, over t from j * taps to below (j + 1) * taps, of weights[t] times
// cell places[t] of the old line. A tap of weight 0 is not read.
struct Resampling {
  Shape shape;
  Precision precision = Precision::f32;
  Lines lines;
  Index taps = 1;
  std::vector<Index> places;
  std::vector<double> weights;

  Index new_length() const { return std::ssize(places) / taps; }
  ArraySlots arrays() { return {&lines.array}; }
};

// Matrix products. Cell (b * rows + i) * cols + j is the sum over k of left(b, i, k) * right(b, j, k), kept in at
// least the result's precision, in an order that no thread count changes.
struct Product {
  // Entry (b, i, k) is cell b * batch_stride + i * stride + k * depth_stride. No stride is negative.
  struct Factor {
    ArrayPtr array;
    Index batch_stride = 0;
    Index stride = 0;
    Index depth_stride = 1;
  };

  Shape shape;
  Precision precision = Precision::f32;
  Index batch = 1;
  Index rows = 1;
  Index cols = 1;
  Index depth = 1;
  Factor left;
  Factor right;
  ArraySlots arrays() { return {&left.array, &right.array}; }
};

}  // namespace cnum
