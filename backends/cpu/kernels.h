// The vector loops, compiled once for each instruction set. Those that write do so in whole vectors, and so read and
// write up to lanes - 1 cells past the end of each row. A cell's result never depends on its place in a call.
#pragma once

#include <array>
#include <span>
#include <tuple>

#include "backends/cpu/geometry.h"
#include "vm/core/operations.h"

namespace cnum::cpu {

// A weighted sum is fastest on groups of kSumRows rows that are kFastPitch cells apart, where every address is a
// constant offset. The pitch is an odd number of cache lines of floats, so that rows fall in different cache sets.
inline constexpr Index kSumRows = 8;
inline constexpr Index kFastPitch = 592;

// With kSumRows sums and one loaded vector, this many weights still fit in 16 registers.
inline constexpr int kMaxColumnTaps = 5;

template <class Cell>
struct WeightedSum {
  // Taps that lie one below the other, and so can share their loads.
  struct Column {
    View<Cell> top;  // What the first tap reads.
    int taps = 0;
    std::array<Cell, kMaxColumnTaps> weights{};
  };

  View<Cell> addend;  // If it has no origin, the sum starts from `offset`.
  Cell offset = 0;
  std::span<const Column> columns;
  View<Cell> out;        // May be the addend, or a column of one tap.
  View<Cell> saturated;  // If it has an origin, gets the sum clamped to [-1, 1]; a NaN gives any value.
  // Null, or a row that will soon be needed. It is fetched between the multiplications, where waiting costs nothing.
  const Cell* upcoming = nullptr;
};

template <class Cell>
struct Kernels {
  using Operands = std::array<View<Cell>, 3>;
  using CellKernel = void (*)(const Operands& operands, View<Cell> out, Index height, Index width);

  Index lanes = 1;
  std::array<CellKernel, minivm::kCellFunctions.size()> cell_functions{};  // In the order of kCellFunctions.
  void (*sum)(const WeightedSum<Cell>& sum, Index height, Index width) = nullptr;
  double (*reduce)(Reduction reduction, View<Cell> cells, Index height, Index width) = nullptr;
  bool (*all_finite)(View<Cell> cells, Index height, Index width) = nullptr;
};

using KernelTables = std::tuple<Kernels<float>, Kernels<double>>;

// Each fills its part of the tables for the best instruction set of this processor.
void choose_cell_kernels(KernelTables& tables);
void choose_sum_kernels(KernelTables& tables);
void choose_reduce_kernels(KernelTables& tables);

// Joins two partial results; a NaN wins.
inline double combine(Reduction reduction, double a, double b) {
  if (reduction == Reduction::sum || std::isnan(a) || std::isnan(b)) return a + b;
  return reduction == Reduction::min ? std::min(a, b) : std::max(a, b);
}

}  // namespace cnum::cpu
