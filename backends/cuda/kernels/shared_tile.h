// The geometry of a tile that takes several steps, and the shared memory through which its threads pass outputs.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

// Where one tile lies on an Axis.
struct Extent {
  CNUM_DEVICE Extent(const Axis& along, int tile, int side) : axis(along), origin(tile * along.core - along.halo) {
    core = {axis.halo, std::min(axis.halo + axis.core, axis.size - origin)};
    live = axis.wraps ? Span{0, side} : Span{std::max(0, -origin), std::min(side, axis.size - origin)};
  }

  // The part of the core that lies in those rows or columns of the image.
  CNUM_DEVICE Span core_in(const Span& image) const {
    return {std::max(core.first, image.first - origin), std::min(core.last, image.last - origin)};
  }

  // The live cells whose neighbours within `radius` are known.
  CNUM_DEVICE Span informed(int radius) const {
    if (axis.halo == 0) return live;
    return {std::max(live.first, radius), std::min(live.last, axis.core + 2 * axis.halo - radius)};
  }

  // Where in the image to read `count` cells from `place` on. Cells that are not live get any that can be read.
  CNUM_DEVICE int source(int place, int count) const {
    const int position = origin + place;
    if (position < 0) return axis.wraps ? position + axis.size : 0;
    if (position >= axis.size) return axis.wraps ? position - axis.size : axis.size - count;
    return position;
  }

  const Axis& axis;
  int origin;  // In the image.
  Span core;   // The cells that this tile gives results for.
  Span live;   // Those that stand for cells of the image.
};

// The tile's outputs, with a halo around the live ones. A row is stored with each thread's first column first, then
// each one's second, and so on: the threads of a warp then always touch consecutive words, and so distinct banks.
template <class Real, int kRadius, int kCols>
class SharedTile {
 public:
  static_assert(kRadius <= kCols, "the halo has room for one thread's columns");

  CNUM_DEVICE SharedTile(const Thread& thread, int first_row)
      : cells_(static_cast<Real*>(thread.shared())), own_(cells_ + first_row * kPitch + thread.index() % kWarp) {}

  // From the thread's first cell.
  CNUM_DEVICE Real& near(int row, int col) const { return own_[offset(row, col)]; }

  // The halo treats the live cells as a whole image. Where the tile ends before the image does, that is wrong, but
  // the error moves inward no faster than the halo allows for.
  CNUM_DEVICE void plan_halo(Boundary::Kind boundary, const Span& rows, const Span& cols, const Thread& thread) {
    const int length = cols.size() + 2 * kRadius;
    const int above_and_below = 2 * kRadius * length;
    halo_cells_ = above_and_below + 2 * kRadius * rows.size();
    const auto beyond = [](int layer, int size) { return layer < kRadius ? layer - kRadius : size + layer - kRadius; };
    for (int i = thread.index(); i < halo_cells_; i += thread.threads()) {
      const int beside = i - above_and_below;
      const int row = beside < 0 ? beyond(i / length, rows.size()) : beside / (2 * kRadius);
      const int col = beside < 0 ? i % length - kRadius : beyond(beside % (2 * kRadius), cols.size());
      const auto from_row = static_cast<int>(resolve(boundary, row, rows.size()));
      const auto from_col = static_cast<int>(resolve(boundary, col, cols.size()));
      copies()[i] = {static_cast<std::uint16_t>(offset(rows.first + from_row, cols.first + from_col)),
                     static_cast<std::uint16_t>(offset(rows.first + row, cols.first + col))};
    }
  }

  CNUM_DEVICE void fill_halo(const Image& image, const Thread& thread) const {
    for (int i = thread.index(); i < halo_cells_; i += thread.threads()) {
      const Copy copy = copies()[i];
      cells_[copy.to] = image.boundary == Boundary::Kind::fixed ? image.outside.as<Real>() : cells_[copy.from];
    }
  }

 private:
  struct alignas(std::uint32_t) Copy {
    std::uint16_t from;
    std::uint16_t to;
  };

  static constexpr int kPitch = TileLayout::kLanes * kCols;
  static constexpr int kSharedCells = TileLayout{1, kCols}.shared_cells(kRadius);

  CNUM_DEVICE static int offset(int row, int col) {
    return (row + kRadius) * kPitch + (col + kCols) % kCols * TileLayout::kLanes + (col + kCols) / kCols;
  }

  CNUM_DEVICE Copy* copies() const { return reinterpret_cast<Copy*>(cells_ + kSharedCells); }

  Real* cells_;
  Real* own_;
  int halo_cells_ = 0;
};

}  // namespace CNUM_KERNELS
