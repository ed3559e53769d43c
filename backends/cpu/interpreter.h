#pragma once

#include <span>
#include <vector>

#include "backends/cpu/buffer.h"
#include "backends/cpu/routine.h"

namespace cnum::cpu {

// The fewest rows worth running a routine on at once: whole groups for its sums, and more than its margin.
inline Index band_height(const Routine& routine) {
  return round_up(std::max(1, 2 * (routine.margin.up + routine.margin.down)), kSumRows);
}

// Runs a routine on one thread. Each instruction covers a block of cells before the next starts, and blocks are small
// enough for the values in between to stay in the first-level cache.
template <class Cell>
class Interpreter {
 public:
  // The routine and the kernels must outlive it.
  Interpreter(const Routine& routine, const Kernels<Cell>& kernels, const Canvas& canvas);

  // All views start at the corner of `area`, which is inside the image unless that is periodic. `loads` hold their
  // margins, and a vector more may be read on either side. Rows of `outputs` are written in whole vectors.
  // `upcoming` is as for a WeightedSum.
  void run(const Rect& area, std::span<const View<Cell>> loads, std::span<const View<Cell>> outputs,
           const Cell* upcoming = nullptr);

 private:
  struct Layout {
    Index block_height;
    Index block_width;
    Index pitch;       // Of the slots.
    Index slot_cells;  // From one slot to the next.
    Index corner;      // From a slot's first cell to that of the block.
  };

  static Layout layout_for(const Routine& routine, const Canvas& canvas, Index lanes);

  // Gives the value's view. It and `out` start at the corner of `block`.
  View<Cell> execute(const Instruction& instruction, const Rect& block, View<Cell> out, View<Cell> saturated);
  View<Cell> bound(const Instruction& instruction, const Rect& block, View<Cell> out) const;

  const Routine& routine_;
  const Kernels<Cell>& kernels_;
  Canvas canvas_;
  Layout layout_;
  Buffer slots_;
  std::vector<View<Cell>> values_;
  const Cell* upcoming_ = nullptr;  // For the block's first sum.
  std::vector<std::vector<typename WeightedSum<Cell>::Column>> sums_;
};

}  // namespace cnum::cpu
