#pragma once

#include <vector>

#include "backends/cpu/shortcuts/active_tiles.h"
#include "backends/cpu/shortcuts/tiled_cells.h"

namespace cnum::cpu {

// Steps only the tiles that are awake. While a tile sleeps its goals stay, so its x is brought up to date in one move.
// As an Array it is x, and a write wakes only the tiles that it concerns.
template <class Cell>
class SleepingTiles final : public Array {
 public:
  SleepingTiles(FoldedPlan& plan, const TileKernels<Cell>& kernels, Gene gene);

  void step();
  // Known after the first step. If not, no further step may be taken.
  bool is_finite() const { return is_finite_; }
  double awake_share() const;

  void read(const Region& region, void* cells) const override;
  void write(const Region& region, const void* cells) override;

  // As those of Run.
  double speed(double enough, const Rect& cells) const;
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
  void catch_up(Place sleeper) const;
  void catch_up_all();

  Workers& workers_;
  TileGrid grid_;
  double operations_per_tile_;
  ActiveTiles active_;
  // A read brings sleepers up to date.
  mutable TiledCells<Cell> cells_;
  mutable std::vector<std::int64_t> clocks_;  // For each sleeping tile, the step that its x belongs to.
  std::int64_t now_ = 0;                      // In steps.
  std::atomic<bool> is_finite_ = true;
  std::vector<Disturbed> disturbed_;  // One a thread.
};

}  // namespace cnum::cpu
