#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "backends/cpu/shortcuts/tile_grid.h"

namespace cnum::cpu {

// Which tiles are awake. A tile takes the next step if it holds or reads a cell that was not at rest in this one.
class ActiveTiles {
 public:
  using Place = TileGrid::Place;

  // All are awake at first.
  ActiveTiles(const TileGrid& grid, const Taps& feedback);

  // In reading order.
  std::span<const Place> awake() const { return awake_; }
  // In the last turn.
  std::span<const Place> fallen_asleep() const { return fallen_asleep_; }
  bool is_awake(Place tile) const { return status_[grid_.number(tile)] != Status::asleep; }

  // During a step, threads may report at once, each with a list of its own for the sleepers that it disturbs.
  void report(Place tile, const CellSet& restless, std::vector<Place>& disturbed);
  // Ends a step. `disturbed` holds all such lists, and is left with each tile once.
  void turn(std::vector<Place>& disturbed);
  // Between steps, wakes the tiles that hold or read those cells, and gives the ones that slept.
  std::vector<Place> wake_around(std::int32_t channel, const Rect& cells);

 private:
  enum class Status : std::uint8_t { asleep, awake, needed };

  // A tile so many tiles away, and the cells that it reads.
  struct Reader {
    int down;
    int right;
    CellSet cells;
  };

  void need(Index number, Place tile, std::vector<Place>& disturbed);
  void need_all_around(std::int32_t channel, const Rect& cells, std::vector<Place>& disturbed);
  void wake(std::vector<Place>& sleepers);

  TileGrid grid_;
  // Tiles this far from the grid's edge have all their readers, and do not feed the boundary; the last may be ragged.
  struct {
    Index down;
    Index right;
  } border_;
  std::vector<Reader> readers_;
  std::vector<std::atomic<Status>> status_;
  std::vector<Place> awake_;
  std::vector<Place> next_awake_;
  std::vector<Place> fallen_asleep_;
};

}  // namespace cnum::cpu
