#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/buffer.h"
#include "backends/cpu/chain.h"
#include "backends/cpu/jit/generated_chain.h"

namespace cnum::cpu {

// The fewest rows worth running a routine on at once: whole groups, and more than the margin that it computes.
Index band_height(const Routine& routine);

// Runs a routine on one thread. Each chain covers a block of cells before the next starts, and blocks are small enough
// for the values in between to stay in the first-level cache.
template <class Cell>
class Interpreter {
 public:
  // The routine and the kernels must outlive it.
  Interpreter(const Routine& routine, const Kernels<Cell>& kernels, const Canvas& canvas);

  void set_parameters(Parameters parameters);
  // Whether its memory is little enough to keep between calls.
  bool is_small() const { return scratch_.bytes() <= std::size_t{128} << 10; }

  // Says where the loads and outputs are. All views start at the corner of `frame`.
  void aim(const Rect& frame, std::span<const View<Cell>> loads, std::span<const View<Cell>> outputs);

  // `area` is inside the image unless that is periodic. The loads hold their margins around it, and a vector more may
  // be read on the left, and a group more below and on the right. Rows of the outputs are written in whole widths of a
  // group. `upcoming` is as for Kernels::run.
  void run(const Rect& area, const Cell* upcoming = nullptr) {
    if (routine_.slots > 0) return run_in_blocks(area, upcoming);
    for (Loop& loop : loops_) run_loop(loop, area.moved(-frame_.top, -frame_.left), upcoming);
  }

 private:
  struct Layout {
    Index block_height;
    Index block_width;
    Index pitch;       // Of the slots.
    Index slot_cells;  // From one slot to the next.
    Index corner;      // From a slot's first cell to that of the block.
  };

  // A chain, as machine code if there is any. Its links are made only if they are needed.
  struct Loop {
    std::unique_ptr<jit::GeneratedChain<Cell>> generated;
    std::optional<Chain<Cell>> links;
  };

  void aim_loop(Loop& loop) { loop.generated ? loop.generated->aim(values_) : loop.links->aim(values_); }
  void run_loop(Loop& loop, const Rect& area, const Cell* upcoming);

  static Layout layout_for(const Routine& routine, const Canvas& canvas, Index lanes);
  Buffer new_scratch() const;
  View<Cell> slot(const Instruction& instruction) const;

  void run_in_blocks(const Rect& area, const Cell* upcoming);
  // Sets the view of a value that is a load, an output or a shift. It then starts at the corner of `block`.
  void locate(Value id, const Rect& block);
  // What the instruction computes, counted from the corner of `block`.
  Rect extent(const Instruction& instruction, const Rect& block) const;
  View<Cell> coordinates(const Instruction& instruction, const Rect& block) const;
  View<Cell> bound(const Instruction& instruction, const Rect& block) const;

  const Routine& routine_;
  const Kernels<Cell>& kernels_;
  Canvas canvas_;
  Layout layout_;
  Buffer scratch_;                  // Slots, temporaries, constants.
  std::vector<View<Cell>> values_;  // Each starts at the block's corner.
  std::vector<Loop> loops_;
  Rect frame_;
  std::vector<View<Cell>> loads_;
  std::vector<View<Cell>> outputs_;
};

}  // namespace cnum::cpu
