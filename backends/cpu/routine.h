// MiniVM as the CPU runs it. Unlike a Program, a Routine weighs several values in one instruction, reaches a
// neighbour by address alone, and knows which scratch slot holds each value.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/cpu/kernels.h"

namespace cnum::cpu {

// An instruction's number, which names its result.
using Value = std::int32_t;

inline constexpr std::int32_t kNone = -1;

enum class Action : std::uint8_t {
  load,      // Routine::loads[index], which the caller supplies.
  shift,     // The operand `down` and `right` from the cell.
  bounded,   // As in MiniVM; the operand itself wherever the image's edge is out of reach.
  constant,  // `number`, kept as a single row.
  row,       // Of the canvas.
  col,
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
  double number = 0;
  Margin margin;                          // How far around a block the value is needed.
  std::int32_t slot = kNone;              // Where the value is written: a scratch slot,
  std::int32_t output = kNone;            // or else one of the caller's outputs.
  std::int32_t saturated_output = kNone;  // A sum may also write itself clamped.
};

// Taps of one value that lie one below the other.
struct TapColumn {
  Value value = kNone;
  int down = 0;  // Of the first tap.
  int right = 0;
  int taps = 0;
  std::array<double, kMaxColumnTaps> weights{};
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
  std::vector<std::vector<TapColumn>> sums;
  std::vector<Load> loads;
  int slots = 0;
  Margin margin;         // Encloses those of all instructions.
  Index operations = 0;  // A rough cost a cell: one for each tap or instruction.

  // How far from a cell the inputs are read.
  Margin reach() const;
};

// Turns instructions whose outputs are all copies into a routine: drops those that no output needs, finds margins,
// writes results straight to their outputs, and shares slots among values that are not alive together.
void schedule(Routine& routine);

}  // namespace cnum::cpu
