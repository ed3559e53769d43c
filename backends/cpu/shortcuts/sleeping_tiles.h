#pragma once

#include <vector>

#include "backends/cpu/shortcuts/active_tiles.h"
#include "backends/cpu/shortcuts/tiled_cells.h"

namespace cnum::cpu {

// Steps only the tiles that are awake. While a tile sleeps its goals stay, so its x is brought up to date in one move.
template <class Cell>
class SleepingTiles {
 public:
  SleepingTiles(FoldedPlan& plan, const TileKernels<Cell>& kernels, Gene gene);

  // Tells whether the state is then finite.
  bool step();
  double awake_share() const;

  // As those of Run.
  double speed(double enough) const;
  Run::Probe probe(Index row, Index col);
  Run::Result show(bool with_output);
  Run::Result finish(bool with_output, bool with_state);

 private:
  using Place = TileGrid::Place;

  // Its own cache line, since each thread grows one.
  struct alignas(kMaxVectorBytes) Disturbed {
    std::vector<Place> tiles;
  };

  // Calls visit(tile, worker) for each.
  template <class Visit>
  void share_out(std::span<const Place> tiles, Visit visit);
  void catch_up(Place sleeper);
  void catch_up_all();

  Workers& workers_;
  TileGrid grid_;
  double operations_per_tile_;
  ActiveTiles active_;
  TiledCells<Cell> cells_;
  std::int64_t now_ = 0;              // In steps.
  std::vector<std::int64_t> clocks_;  // For each sleeping tile, the step that its x belongs to.
  std::vector<Disturbed> disturbed_;  // One a thread.
};

}  // namespace cnum::cpu
