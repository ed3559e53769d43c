#pragma once

#include <cstddef>

#include "backends/cpu/scheme.h"

namespace cnum::cpu {

// How one pass cuts up the canvas. Each tile also computes a halo, as wide as its steps reach, and so needs nothing
// from other tiles until the pass ends. The choice affects speed alone: every tiling gives the same bits.
struct Tiling {
  Index steps = 0;   // The most that a pass may take.
  Index height = 0;  // Of a tile.
  Index width = 0;
  Index band = 0;   // The rows that go through all steps before the next are loaded.
  Index pitch = 0;  // Of a tile's planes, which hold its halo too.
  Index plane_rows = 0;
  // The cells that are ever computed. Along an axis where this is the image, a halo is filled by the boundary after
  // each stage. A periodic image that is cut along an axis goes on endlessly there, and its halos wrap when loaded.
  Rect domain;

  Index tiles_per_channel(const Canvas& canvas) const {
    return divide_up(canvas.height, height) * divide_up(canvas.width, width);
  }
  Rect tile(const Canvas& canvas, Index index) const {
    const Index across = divide_up(canvas.width, width);
    return Rect{0, height, 0, width}.moved(index / across * height, index % across * width).within(canvas.area());
  }
};

// For `steps` steps in all, which are shared evenly among the passes.
Tiling choose_tiling(const Canvas& canvas, const Scheme& scheme, Index cell_bytes, Index steps, int threads);

}  // namespace cnum::cpu
