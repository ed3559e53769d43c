// A thread's cells under a Tiling, and weighted sums around them.
#pragma once

#include "backends/cuda/kernels/arguments.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

inline constexpr int kCells = Tiling::kCellsPerThread;

// Aligned so that it moves in as few accesses as the hardware allows.
template <class Real, int kCount = kCells>
struct alignas(kCount * sizeof(Real)) Pack {
  Real at[kCount];
};

// Neighbouring threads have neighbouring cells. A cell past the tiling's end is moved back onto it, so that it can be
// read and computed like the others; it is only not `real`. If the first is not real, none is.
struct Cells {
  CNUM_DEVICE Cells(const Tiling& tiling, Index tile, const Thread& thread) {
    const Index band = tile / tiling.across;
    channel = band / tiling.down;
    top = tiling.top + static_cast<int>(band - channel * tiling.down) * tiling.tile_height;
    left = tiling.left + (static_cast<int>(tile - band * tiling.across) << tiling.width_log2);
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) {
      const int place = thread.index() + k * thread.threads();
      row[k] = top + (place >> tiling.width_log2);
      col[k] = left + (place & ((1 << tiling.width_log2) - 1));
      real[k] = row[k] < tiling.bottom && col[k] < tiling.right;
      if (row[k] >= tiling.bottom) row[k] = tiling.bottom - 1;
      if (col[k] >= tiling.right) col[k] = tiling.right - 1;
    }
  }

  Index channel;
  int top;  // Of the tile.
  int left;
  int row[kCells];  // Neither falls below its first entry, nor rises above its last.
  int col[kCells];
  bool real[kCells];
};

// The value of one channel anywhere on the plane, where read(offset) gives a cell of the image.
template <class Real, class Read>
CNUM_DEVICE Real sample(const Image& image, Index pitch, Index row, Index col, Read read) {
  row = resolve(image.boundary, row, image.height);
  col = resolve(image.boundary, col, image.width);
  return row == kOutside || col == kOutside ? image.outside.as<Real>() : read(row * pitch + col);
}

// Adds weights [first, last) of `plane`, whose cells have the type Cell, to `sum`.
template <class Cell, class Real>
CNUM_DEVICE void gather(const Image& image, const Plane& plane, const Weights& weights, int first, int last,
                        const Cells& cells, Pack<Real>& sum) {
  const Cell* channel = static_cast<const Cell*>(plane.origin) + cells.channel * plane.channel_pitch;
  const Margin& reach = plane.reach;
  const bool clear_of_edge = cells.row[0] >= reach.up && cells.row[kCells - 1] < image.height - reach.down &&
                             cells.col[0] >= reach.left && cells.col[kCells - 1] < image.width - reach.right;
  if (clear_of_edge || !plane.bounded) {
    const Cell* own[kCells];
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) own[k] = channel + cells.row[k] * plane.pitch + cells.col[k];
    for (int i = first; i < last; ++i) {
      const Weight& weight = weights[i];
      const Index offset = weight.down * plane.pitch + weight.right;
      const Real factor = weight.value.as<Real>();
      CNUM_UNROLL
      for (int k = 0; k < kCells; ++k) sum.at[k] = std::fma(factor, static_cast<Real>(own[k][offset]), sum.at[k]);
    }
    return;
  }
  for (int i = first; i < last; ++i) {
    const Weight& weight = weights[i];
    CNUM_UNROLL
    for (int k = 0; k < kCells; ++k) {
      const Real value =
          sample<Real>(image, plane.pitch, Index{cells.row[k]} + weight.down, Index{cells.col[k]} + weight.right,
                       [&](Index offset) { return static_cast<Real>(channel[offset]); });
      sum.at[k] = std::fma(weight.value.as<Real>(), value, sum.at[k]);
    }
  }
}

}  // namespace CNUM_KERNELS
