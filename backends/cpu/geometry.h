// Cells in memory, as the CPU back ends address them.
#pragma once

#include <algorithm>

#include "backends/base/boundary.h"
#include "backends/ir/minivm.h"
#include "backends/ir/rect.h"

namespace cnum::cpu {

// No kernel uses a wider vector. It is also the size of a cache line.
inline constexpr Index kMaxVectorBytes = 64;

// The cells that kernels keep in registers. Eight vectors are what the calling conventions pass there, and enough to
// keep the multipliers busy.
inline constexpr Index kGroupRows = 4;
inline constexpr Index kGroupVectors = 2;

constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }
// Toward minus infinity; `unit` is a power of two.
constexpr Index align_down(Index position, Index unit) { return position & -unit; }

// Rows of cells, `pitch` cells apart. A pitch of 0 repeats one row.
template <class Cell>
struct View {
  Cell* origin = nullptr;
  Index pitch = 0;

  Cell* row(Index index) const { return origin + index * pitch; }
  View moved(Index down, Index right) const { return {row(down) + right, pitch}; }
};

// The image as the kernels see it. Vectors lie along rows, so a narrow image is worked on transposed.
struct Canvas {
  Index height = 1;
  Index width = 1;
  Index channels = 1;
  Boundary boundary;
  bool transposed = false;

  static Canvas of(const Shape& shape, const Boundary& boundary) {
    constexpr Index kNarrow = 16;
    if (shape.width >= std::min(kNarrow, shape.height)) return {shape.height, shape.width, shape.channels, boundary};
    return {shape.width, shape.height, shape.channels, boundary, true};
  }

  // Each channel as one long row, for work in which no cell needs its neighbours or its place.
  static Canvas flat(const Shape& shape) { return {1, shape.plane_cells(), shape.channels}; }

  static Canvas for_graph(const minivm::Graph& graph, const Shape& shape, const Boundary& boundary) {
    return graph.stencils.empty() && !graph.knows_place() ? flat(shape) : of(shape, boundary);
  }

  // Whether groups lie along single rows, for lack of more.
  bool is_low() const { return height < kGroupRows; }
  Rect area() const { return {0, height, 0, width}; }
  // From the image's rows and columns to its own.
  Rect turned(const Rect& area) const { return transposed ? Rect{area.left, area.right, area.top, area.bottom} : area; }
  // Where a cell of an image of that width lies.
  Rect cell(Index row, Index col, Index image_width) const {
    if (height == 1 && !transposed) return Rect{0, 1, 0, 1}.moved(0, row * image_width + col);
    return turned({row, row + 1, col, col + 1});
  }
  // In cells of an array, from one row or column of the canvas to the next.
  Index row_step() const { return transposed ? 1 : width; }
  Index col_step() const { return transposed ? height : 1; }
};

}  // namespace cnum::cpu
