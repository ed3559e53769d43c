// The vector code, compiled once for each instruction set.
//
// Work is done by chains of links. A group of cells is kept in registers, and each link does one thing to it and jumps
// to the next, so any sequence of links is one fused loop. Links read whole groups, and write whole rows of one.
// A cell's result never depends on its place in a call.
#pragma once

#include <array>
#include <tuple>

#include "backends/cpu/geometry.h"
#include "backends/ir/networks.h"

namespace cnum::cpu {

// With a group and a loaded vector, this many weights still fit in 16 registers.
inline constexpr int kMaxColumnTaps = 5;

// Taps that share their loads.
enum class Pattern : std::uint8_t {
  column,  // One below the other.
  twins,   // Two columns with the same weights, which are added first.
  cross,   // Of a 3 x 3 square.
  square,
};

template <class Cell>
struct Link {
  using Code = void (*)();  // Its true type depends on the instruction set.

  struct Operand {
    View<Cell> cells;
    Index moves = -1;  // A mask for the group's offset: 0 where the same cells serve each group.
  };

  Code code = nullptr;
  std::array<Operand, 2> operands{};
  Index twin = 0;                 // From the first column to the second.
  std::array<Cell, 9> weights{};  // Column after column.
};

template <class Cell>
struct Kernels {
  using Code = typename Link<Cell>::Code;
  // `upcoming` is null, or a row that will soon be needed. It is fetched between the multiplications, where that costs
  // nothing.
  using Loop = void (*)(const Link<Cell>* chain, const Rect& area, const Cell* upcoming);

  Index lanes = 1;
  bool generates_code = false;  // Then the links serve only where that fails.
  Loop run = nullptr;

  Code load = nullptr;
  Code store = nullptr;
  Code stop = nullptr;
  Code fill = nullptr;        // With the first weight.
  Code scale_onto = nullptr;  // The first weight times the group, plus the operand.
  // Adds the weighted operand, which `saturated` first clamps to [-1, 1], a NaN giving any value.
  Code (*weigh)(Pattern pattern, int rows, bool saturated) = nullptr;
  // In the order of kCellFunctions, then by which operand the group is. The others are the link's.
  std::array<std::array<Code, 3>, minivm::kCellFunctions.size()> cell_functions{};

  double (*reduce)(Reduction reduction, View<Cell> cells, Index height, Index width) = nullptr;
  bool (*all_finite)(View<Cell> cells, Index height, Index width) = nullptr;

  Index group_width() const { return kGroupVectors * lanes; }
};

using KernelTables = std::tuple<Kernels<float>, Kernels<double>>;

// Each fills its part of the tables for the best instruction set of this processor.
void choose_cell_kernels(KernelTables& tables);
void choose_sum_kernels(KernelTables& tables);
void choose_reduce_kernels(KernelTables& tables);

}  // namespace cnum::cpu
