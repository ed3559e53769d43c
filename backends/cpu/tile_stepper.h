#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/host_array.h"
#include "backends/cpu/interpreter.h"
#include "backends/cpu/tiling.h"

namespace cnum::cpu {

// Takes tiles through the steps of a pass, on one thread and in planes of its own.
//
// A band of rows is loaded, taken through every stage of every step, and stored, before the next is touched. Each
// stage trails the one before it by as many rows as a stage reaches: it then finds its neighbours computed, and
// overwrites nothing that is still needed. Only the rows between the first stage and the last need be in cache.
template <class Cell>
class TileStepper {
 public:
  struct Pass {
    const Tiling& tiling;
    Index steps;
    std::span<const std::shared_ptr<HostArray>> results;  // One for each layer.
    bool checks_finite;
  };

  // Its arguments must outlive it.
  TileStepper(const Network& network, const Scheme& scheme, const Kernels<Cell>& kernels);

  // Reads the network's fields and writes the tile of the results. Throws Diverged if the pass checks for that.
  void run(const Pass& pass, Index channel, const Rect& tile);

 private:
  void lay_out(const Tiling& tiling, const Rect& loaded);
  // Starts at the corner of `area`.
  View<Cell> view(int plane, const Rect& area) const;
  void load(Index channel, const Rect& area);
  // Notes the rows that the next load and store will touch, for the stages in between to fetch ahead.
  void expect(const Pass& pass, Index channel, const Rect& loaded, const Rect& stored);
  void run_stage(const Stage& stage, Interpreter<Cell>& interpreter, Index step, Rect area, const Rect& domain);
  void store(const Pass& pass, Index channel, const Rect& area);

  const Network& network_;
  const Scheme& scheme_;
  const Kernels<Cell>& kernels_;
  std::optional<Interpreter<Cell>> prologue_;
  std::vector<Interpreter<Cell>> stages_;
  std::vector<View<Cell>> loads_;
  std::vector<View<Cell>> outputs_;
  std::vector<const Cell*> expected_rows_;

  std::optional<Buffer> planes_;
  View<Cell> first_plane_;
  Index plane_cells_ = 0;
  Rect held_;  // What the planes cover.
};

}  // namespace cnum::cpu
