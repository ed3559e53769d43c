// A stencil by Fourier transforms of overlapping tiles (overlap-save).
//
// A transform spreads its rounding, and any NaN, over its whole tile. So cells that are not finite are left out of it,
// and a sum that is too small to trust is taken again tap by tap. Where many sums need such care, a second transform
// counts the cells of some kind under the stencil, which finds those that must be NaN, zero or a whole number.
#pragma once

#include <memory>

#include "backends/base/array.h"
#include "backends/cpu/wide/fourier_kernels.h"
#include "backends/cpu/workers.h"

namespace cnum::cpu::wide {

// How tiles lie along one axis of the image.
struct Axis {
  Index length = 0;  // Of a transform.
  Index before = 0;  // How far a tile starts before its first sum.
  Index sums = 0;    // In a tile.
  Index tiles = 0;
};

struct Tiles {
  // The cheapest. A periodic image of a fitting size is one tile, with no overlap.
  Tiles(const Shape& shape, const Margin& reach, bool is_periodic);

  Index cells() const { return down.length * across.length; }
  // For one channel, in the multiply-adds of a sum tap by tap.
  double cost() const;

  Axis down;
  Axis across;
};

class TiledSum {
 public:
  // The weights are finite, and in reading order.
  static std::unique_ptr<TiledSum> make(Workers& workers, const FourierTables& kernels, const Taps& taps,
                                        const Tiles& tiles, Precision precision);
  virtual ~TiledSum() = default;

  // `operand` has the precision, and the size that the tiles are for. Gives null if the sums need f64, to be exact or
  // to stay in range.
  virtual ArrayPtr of(const ArrayPtr& operand, const Boundary& boundary) = 0;
};

}  // namespace cnum::cpu::wide
