#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "backends/base/array.h"
#include "backends/base/boundary.h"
#include "backends/base/host_memory.h"
#include "backends/base/random.h"

namespace cnum::ref {

// One channel of an image. Cells are doubles at either precision; in f32 they hold rounded values.
class Grid {
 public:
  Grid(Index height, Index width, double fill = 0)
      : height_(height),
        width_(width),
        claim_(height * width * sizeof(double), {height, width}),
        cells_(height * width, fill) {}

  // The grid whose cells are value(row, col).
  template <class Value>
  static Grid of(Index height, Index width, Value value) {
    Grid grid(height, width);
    for (Index row = 0; row < height; ++row) {
      for (Index col = 0; col < width; ++col) grid.at(row, col) = value(row, col);
    }
    return grid;
  }

  Grid copy() const {
    return of(height_, width_, [&](Index row, Index col) { return at(row, col); });
  }

  Index height() const { return height_; }
  Index width() const { return width_; }
  const std::vector<double>& cells() const { return cells_; }
  double& at(Index row, Index col) { return cells_[row * width_ + col]; }
  double at(Index row, Index col) const { return cells_[row * width_ + col]; }

  // The value anywhere on the plane.
  double sample(Index row, Index col, const Boundary& boundary) const {
    row = resolve(boundary.kind, row, height_);
    col = resolve(boundary.kind, col, width_);
    return row == kOutside || col == kOutside ? boundary.value : at(row, col);
  }

  double sample(Index row, Index col, const Sides& sides) const {
    const Boundary& upright = sides.of[col < 0 ? Sides::kLeft : Sides::kRight];
    col = resolve(upright.kind, col, width_);
    return col == kOutside ? upright.value : sample(row, col, sides.of[row < 0 ? Sides::kTop : Sides::kBottom]);
  }

 private:
  Index height_;
  Index width_;
  MemoryClaim claim_;
  std::vector<double> cells_;
};

class GridArray final : public Array {
 public:
  GridArray(const Shape& shape, Precision precision, std::vector<Grid> channels)
      : Array(shape, precision), channels_(std::move(channels)) {}

  // A single channel stands for each of many.
  const Grid& channel(Index index) const { return channels_[channels_.size() == 1 ? 0 : index]; }

  void read(const Region& region, void* cells) const override {
    with_cell_type(precision(), [&]<class Cell>(Cell) {
      auto* next = static_cast<Cell*>(cells);
      for (Index row = region.row; row < region.row + region.height; ++row) {
        for (Index col = region.col; col < region.col + region.width; ++col) {
          *next++ = static_cast<Cell>(channels_[region.channel].at(row, col));
        }
      }
    });
  }

  void write(const Region& region, const void* cells) override {
    with_cell_type(precision(), [&]<class Cell>(Cell) {
      const auto* next = static_cast<const Cell*>(cells);
      for (Index row = region.row; row < region.row + region.height; ++row) {
        for (Index col = region.col; col < region.col + region.width; ++col) {
          channels_[region.channel].at(row, col) = *next++;
        }
      }
    });
  }

 private:
  std::vector<Grid> channels_;
};

inline const Grid& channel_of(const ArrayPtr& array, Index channel) {
  return dynamic_cast<const GridArray&>(*array).channel(channel);
}

// The array whose channel c is make(c), rounded to `precision`.
template <class Make>
std::shared_ptr<GridArray> array_of(const Shape& shape, Precision precision, Make make) {
  { const MemoryClaim refuses_at_once_what_cannot_fit(shape.cells() * sizeof(double), shape); }
  std::vector<Grid> channels;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    Grid& grid = channels.emplace_back(make(channel));
    for (Index row = 0; row < shape.height; ++row) {
      for (Index col = 0; col < shape.width; ++col) grid.at(row, col) = round_to(precision, grid.at(row, col));
    }
  }
  return std::make_shared<GridArray>(shape, precision, std::move(channels));
}

// Both count cells in the order of cell_index().
inline double cell_of(const ArrayPtr& array, Index cell) {
  const Index plane = array->shape().plane_cells();
  return static_cast<const GridArray&>(*array).channel(cell / plane).cells().at(cell % plane);
}

template <class Value>
ArrayPtr array_of_cells(const Shape& shape, Precision precision, Value value) {
  return array_of(shape, precision, [&](Index channel) {
    return Grid::of(shape.height, shape.width,
                    [&](Index row, Index col) { return value(cell_index(shape, channel, row, col)); });
  });
}

}  // namespace cnum::ref
