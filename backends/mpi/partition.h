// Which rank holds which cells, and what it needs of the others'.
#pragma once

#include <vector>

#include "backends/base/array.h"
#include "backends/base/boundary.h"
#include "backends/ir/rect.h"

namespace cnum::mpi {

// An image cut into rows x cols nearly equal rectangles, one a rank, in reading order. Some may be empty.
struct Partition {
  Index height = 1;
  Index width = 1;
  int rows = 1;
  int cols = 1;

  // As the torus of ranks, unless strips are squarer. A single column is always cut into strips.
  static Partition of(const Shape& shape, int ranks, int torus_rows);

  int ranks() const { return rows * cols; }
  Rect whole() const { return {0, height, 0, width}; }
  Rect part(int rank) const;
};

// How far a result looks, up or down and left or right.
struct Depth {
  Index rows = 0;
  Index cols = 0;

  static Depth of(const Margin& reach) { return {std::max(reach.up, reach.down), std::max(reach.left, reach.right)}; }
  bool is_none() const { return rows == 0 && cols == 0; }
};

// Work on the window, as if that were the whole image, is right in the cells that the piece owns. A periodic window may
// pass the image's edge.
struct Piece {
  Rect window;
  Rect owned;

  // `area` of the image, counted from the window's corner.
  Rect inside(const Rect& area) const { return area.moved(-window.top, -window.left); }
};

// First the rank's part itself, which needs no other rank but is wrong near a cut; then a strip for each such border.
// None if the part is empty.
std::vector<Piece> pieces_of(const Partition& partition, int rank, Boundary::Kind boundary, Depth depth);

inline Region region_of(const Rect& area, Index channel) {
  return {channel, area.top, area.left, area.height(), area.width()};
}
inline Rect rect_of(const Region& region) {
  return {region.row, region.row + region.height, region.col, region.col + region.width};
}
// With the channels of `image`.
inline Shape shape_in(const Rect& area, const Shape& image) {
  return {area.height(), area.width(), image.channels, image.filters};
}

}  // namespace cnum::mpi
