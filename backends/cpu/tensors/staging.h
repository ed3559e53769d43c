#pragma once

#include <vector>

#include "backends/cpu/geometry.h"
#include "backends/ir/layers.h"

namespace cnum::cpu {

// How the input of a tile of results is copied, so that any window becomes a list of distances in one long row.
//
// Padding is written out, and a stride is undone by giving each of its phases a plane. All planes have the pitch of
// the tile's sums, which therefore run on from one row to the next, with a few unused places between.
class Staging {
 public:
  static constexpr Index kMaxShift = 32;  // Of a tap within its plane.

  // `inputs` is the most channels that are staged at once.
  Staging(const Window& rows, const Window& cols, const Shape& result, Index inputs, Index cell_bytes);

  Index tiles() const { return divide_up(result_.bottom, tile_height_) * divide_up(result_.right, tile_width_); }
  Rect tile(Index index) const;
  Index pitch() const { return tile_width_ + cols_.halo; }
  Index plane_cells() const { return (tile_height_ + rows_.halo) * pitch(); }
  Index channel_cells() const { return std::ssize(rows_.origins) * std::ssize(cols_.origins) * plane_cells(); }
  // Row by row through the window.
  const std::vector<Index>& taps() const { return taps_; }

  // Copies what `tile` needs of one channel, which has `shape`, to channel_cells() at `staged`.
  template <class Cell>
  void stage(const Cell* channel, const Shape& shape, const Rect& tile, Cell* staged) const;

 private:
  // Taps share a plane if they are a few whole strides apart.
  struct Axis {
    struct Tap {
      Index plane;
      Index shift;
    };

    Axis(const Window& window, Index positions);

    Index stride;
    std::vector<Index> origins;  // Of each plane, in the input.
    std::vector<Tap> taps;
    Index halo = 0;  // The largest shift.
  };

  Axis rows_;
  Axis cols_;
  Rect result_;
  Index tile_height_;
  Index tile_width_;
  std::vector<Index> taps_;
};

}  // namespace cnum::cpu
