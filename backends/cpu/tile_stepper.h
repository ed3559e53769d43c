#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/host_array.h"
#include "backends/cpu/interpreter.h"
#include "backends/cpu/sweep.h"
#include "backends/cpu/tiling.h"

namespace cnum::cpu {

// Takes tiles through the steps of a pass, on one thread and in planes of its own.
//
// A band of rows is loaded, taken through every stage of every step, and stored, before the next is touched. Each
// stage trails the one before it by as many rows as a stage reaches: it then finds its neighbours computed, and
// overwrites nothing that is still needed. The planes hold little more than the rows between the first stage and
// the last, and so stay in the cache.
template <class Cell>
class TileStepper {
 public:
  struct Pass {
    const Tiling& tiling;
    Index steps;
    Operands operands;  // The step's fields and parameters.
    ParameterId first_varying;
    std::span<const double> varying;                      // A row for each step.
    std::span<const std::shared_ptr<HostArray>> results;  // One for each layer.
    bool checks_finite;
  };

  // Its arguments must outlive it.
  TileStepper(const Scheme& scheme, const Kernels<Cell>& kernels);

  bool is_small() const {
    return std::ranges::all_of(levels_, [](const Level& level) { return level.interpreter.is_small(); });
  }

  // Writes the tile of the results. False if the pass checks them, and one is not finite.
  bool run(const Pass& pass, Index channel, const Rect& tile);

 private:
  // A stage as even or odd steps run it.
  struct Level {
    const PlaneStage& stage;
    int parity;
    Interpreter<Cell> interpreter;
  };

  void add_level(const PlaneStage& stage, int parity);
  // Gives the planes, which are the tile's alone, as a plan that waits for its next run should hold little memory.
  Buffer lay_out(const Tiling& tiling, const Rect& loaded);
  // Moves the rows from `top` on to the start of the planes, which makes room below them.
  void slide(Index top, Index bottom);
  void aim();
  // Starts at the corner of `area`.
  View<Cell> view(int plane, const Rect& area) const;
  void load(const Pass& pass, Index channel, const Rect& area);
  // Notes the rows that the next load and store will touch, for the stages in between to fetch ahead.
  void expect(const Pass& pass, Index channel, const Rect& loaded, const Rect& stored);
  void run_level(Level& level, Rect area, const Rect& domain);
  void fill_halos(const Level& level, const Rect& area, const Rect& domain);
  bool store(const Pass& pass, Index channel, const Rect& area);

  const Scheme& scheme_;
  const Kernels<Cell>& kernels_;
  std::vector<Level> levels_;  // Those that repeat, and then the prologue if there is one.
  std::size_t period_;         // The number that repeat.
  std::vector<View<Cell>> loads_;
  std::vector<View<Cell>> outputs_;
  std::vector<const Cell*> expected_rows_;

  std::vector<double> parameters_;
  View<Cell> first_plane_;
  Index plane_cells_ = 0;
  Rect held_;  // What the planes cover.
};

}  // namespace cnum::cpu
