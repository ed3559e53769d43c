#pragma once

#include <vector>

#include "backends/cpu/shortcuts/tile_kernels.h"
#include "backends/ir/networks.h"

namespace cnum::cpu {

// A gene's image cut into small tiles, which are numbered in reading order, channel after channel.
struct TileGrid {
  // Of a tile, counted in tiles.
  struct Place {
    std::int32_t channel;
    std::int32_t row;
    std::int32_t col;

    auto operator<=>(const Place&) const = default;
  };

  explicit TileGrid(const Gene& gene)
      : canvas{gene.stepping.shape.height, gene.stepping.shape.width, gene.stepping.shape.channels,
               gene.stepping.boundary},
        radius(reach_of(gene.feedback).widest()),
        down(divide_up(canvas.height, kTileHeight)),
        across(divide_up(canvas.width, kTileWidth)) {}

  Index count() const { return canvas.channels * down * across; }
  Index number(Place tile) const { return (tile.channel * down + tile.row) * across + tile.col; }
  Place place(Index number) const {
    return {static_cast<std::int32_t>(number / across / down), static_cast<std::int32_t>(number / across % down),
            static_cast<std::int32_t>(number % across)};
  }
  // Of a cell of the first channel.
  static Place place_of(Index row, Index col) {
    return {0, static_cast<std::int32_t>(row / kTileHeight), static_cast<std::int32_t>(col / kTileWidth)};
  }

  // Those that hold some cells of a channel, in reading order.
  static std::vector<Place> places_in(Index channel, const Rect& cells) {
    const Place first = place_of(cells.top, cells.left);
    const Place last = place_of(cells.bottom - 1, cells.right - 1);
    std::vector<Place> tiles;
    for (Place tile{static_cast<std::int32_t>(channel), first.row}; tile.row <= last.row; ++tile.row) {
      for (tile.col = first.col; tile.col <= last.col; ++tile.col) tiles.push_back(tile);
    }
    return tiles;
  }

  // The last tiles may reach past the image.
  static Rect whole_area(Place tile) {
    return Rect{0, kTileHeight, 0, kTileWidth}.moved(tile.row * kTileHeight, tile.col * kTileWidth);
  }
  Rect area(Place tile) const { return whole_area(tile).within(canvas.area()); }
  Rect with_halo(const Rect& cells) const { return cells.grown({radius, radius, radius, radius}); }
  // Whether cells of the tile may stand for places outside the image.
  bool feeds_boundary(Place tile) const {
    const Rect reached = with_halo(area(tile));
    return canvas.boundary.kind != Boundary::Kind::fixed && reached.within(canvas.area()) != reached;
  }

  // Of a plane that holds all tiles and a halo, with aligned rows. An odd number of cache lines of floats from row to
  // row spreads a tile over the cache's sets.
  Index left_padding() const { return round_up(radius, kTileWidth); }
  Index padded_width() const { return ((across + 2 * left_padding() / kTileWidth) | 1) * kTileWidth; }
  Index padded_height() const { return down * kTileHeight + 2 * Index{radius}; }

  Canvas canvas;
  int radius;  // Of A.
  Index down;
  Index across;
};

}  // namespace cnum::cpu
