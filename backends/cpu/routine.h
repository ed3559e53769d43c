// MiniVM as the CPU runs it. Unlike a Graph, a Routine weighs several values in one instruction, reaches a
// neighbour by address alone, and knows which values stay in registers and where the others wait.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/cpu/kernels.h"

namespace cnum::cpu {

// An instruction's number, which names its result.
using Value = std::int32_t;

using minivm::ParameterId;
using Parameters = std::span<const double>;

inline constexpr std::int32_t kNone = -1;
// Like minivm::kUnitWeight, but always 0.
inline constexpr ParameterId kZeroWeight = -2;

inline double number_of(ParameterId id, Parameters parameters) {
  return id >= 0 ? parameters[id] : id == kZeroWeight ? 0 : 1;
}

enum class Action : std::uint8_t {
  load,      // Routine::loads[index], which the caller supplies.
  shift,     // The operand `down` and `right` from the cell.
  bounded,   // As in MiniVM; the operand itself wherever the image's edge is out of reach.
  constant,  // `number`. Its neighbours are never read.
  row,       // Of the canvas.
  col,
  // These are links of a chain.
  sum,       // Routine::sums[index], on top of the operand if there is one and of `number` otherwise.
  function,  // kCellFunctions[index].
  copy,
};

struct Instruction {
  Action action = Action::copy;
  std::array<Value, 3> operands{kNone, kNone, kNone};
  std::int32_t index = 0;
  int down = 0;
  int right = 0;
  ParameterId number = kZeroWeight;
  Margin margin;  // How far around a block the value is needed.
  // Where the value is written, if anywhere.
  std::int32_t output = kNone;     // One of the caller's.
  std::int32_t slot = kNone;       // Scratch for a block.
  std::int32_t temporary = kNone;  // Scratch for one group.

  std::int32_t chain = kNone;  // Instructions of one chain have one margin, and run as one loop.
  bool ends_chain = false;
  Value held = kNone;  // The operand that is still in the registers.
};

// Taps of one value.
struct TapCluster {
  Value value = kNone;
  bool saturated = false;  // Whether they weigh sat(value).
  int down = 0;            // Of the top left corner.
  int right = 0;
  int rows = 0;
  int across = 0;  // From the first column to the last.
  Pattern pattern = Pattern::column;
  std::array<ParameterId, 9> weights = [] {
    std::array<ParameterId, 9> zeros{};
    zeros.fill(kZeroWeight);
    return zeros;
  }();

  bool is_own_cell() const { return down == 0 && right == 0 && rows == 1 && across == 0 && !saturated; }
};

// An input, seen `down` and `right` from the cell. Taps that are far apart use different loads, so that no margin
// need span the distance.
struct Load {
  int input = 0;
  int down = 0;
  int right = 0;
  Margin margin;
};

struct Routine {
  std::vector<Instruction> instructions;
  std::vector<std::vector<TapCluster>> sums;
  std::vector<Load> loads;
  int slots = 0;
  int temporaries = 0;
  Margin margin;              // Encloses those of all instructions.
  Index operations = 0;       // A rough cost a cell: one for each tap or instruction.
  bool may_contract = false;  // Whether a product and a sum may be rounded as one.

  // How far from a cell the inputs are read.
  Margin reach() const;
};

// Turns instructions whose outputs are all copies into a routine: drops those that no output needs, finds margins,
// writes results straight to their outputs, forms chains, and shares scratch among values that are not alive together.
void schedule(Routine& routine, Boundary::Kind boundary);

}  // namespace cnum::cpu
