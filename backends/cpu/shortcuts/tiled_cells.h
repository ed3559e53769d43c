#pragma once

#include <span>
#include <vector>

#include "backends/cpu/folded.h"
#include "backends/cpu/shortcuts/tile_grid.h"

namespace cnum::cpu {

// A coupled gene's cells, laid out for stepping single tiles. x and the drive lie tile by tile. y lies in two planes
// with a halo, the present and the next, which agree wherever a tile sleeps.
template <class Cell>
class TiledCells {
 public:
  using Place = TileGrid::Place;

  // Starts from the gene's X0, and lets go of that array as soon as it can.
  TiledCells(FoldedPlan& plan, const TileKernels<Cell>& kernels, Gene gene);

  // Takes the tile's x through that many steps under the present y, and writes the next y. Gives the cells that were
  // not at rest, which must be none for more than one step.
  CellSet relax(Place tile, std::int64_t steps);
  // Makes the next y the present one. Its halo must then be renewed for each tile that took the step.
  void flip() { std::swap(outputs_, next_outputs_); }
  void update_halo(std::span<const Place> tiles);

  // Of the tile's cells within `area`.
  double speed(Place tile, const Rect& area) const;
  bool is_finite(Place tile) const;
  // These copy x where the tile meets `area`, which `cells` holds row by row. A write sets the present y too, whose
  // halo must then be renewed.
  void read(Place tile, const Rect& area, Cell* cells) const;
  void write(Place tile, const Rect& area, const Cell* cells);

  // y and x as arrays, each if it is wanted.
  Run::Result show(bool with_output, bool with_state) const;
  // Frees all that show() does not need.
  void keep_only_state();

  // Calls visit(tile) for every tile, on as many threads as it is worth.
  template <class Visit>
  void for_each_tile(Visit visit) const {
    const int threads = workers_.count_for(static_cast<double>(8 * grid_.count() * kTileCells));
    workers_.for_each(grid_.count() / grid_.across, threads, [&](Index line, int) {
      for (Place tile = grid_.place(line * grid_.across); tile.col < grid_.across; ++tile.col) visit(tile);
    });
  }

 private:
  View<Cell> tile_in(const Buffer& tiles, Place tile) const;
  View<Cell> plane_in(const Buffer& planes, Index channel) const;
  Cell* state_at(Place tile, Index row, Index col) const;
  TileCells<Cell> cells_of(Place tile) const;
  Buffer tiled(const Field& field) const;
  bool has_frozen(Place tile) const;
  void freeze(Place tile);
  Buffer first_outputs() const;
  template <class Convert>
  ArrayPtr untiled(Convert convert) const;

  Workers& workers_;
  TileKernels<Cell> kernels_;
  TileGrid grid_;
  Stepping stepping_;
  std::vector<typename TileCells<Cell>::Weight> feedback_;
  Buffer states_;
  Buffer drives_;
  Buffer outputs_;
  Buffer next_outputs_;
};

}  // namespace cnum::cpu
