// The arguments of the kernels that label, vote and scatter.
#pragma once

#include "backends/cuda/kernels/tensor_calls.h"
#include "backends/ir/operations.h"

namespace cnum::cuda {

// Regions as trees of cells, each with its first cell for a root. A launch does one phase, in this order.
struct Regions : Bounds<256, false> {
  enum class Phase : std::uint8_t {
    plant,   // Each true cell is a tree.
    join,    // With its neighbours above and to the left.
    mark,    // `numbers` gets 1 at each root, and else 0.
    number,  // From the running sums of those marks.
  };
  Phase phase = Phase::plant;
  Tensor tags;
  Tensor labels;
  Index cells = 1;
  Index width = 1;
  bool diagonal = true;
  Index* parents = nullptr;  // -1 at a false cell.
  Index* numbers = nullptr;
};

// Totals in doubles that any thread may add to. A launch does one phase.
struct Bins : Bounds<256, false, 2> {
  static constexpr int kRun = 16;  // Cells that a thread scatters. It folds those that share a bin before it adds them.

  enum class Phase : std::uint8_t { clear, vote, scatter, finish };
  Phase phase = Phase::clear;
  Index bins = 1;
  double* totals = nullptr;
  double* counts = nullptr;
  Reduction reduction = Reduction::sum;
  bool averages = false;
  Tensor values;  // For votes, the tags.
  Tensor indices;
  Tensor result;
  Index cells = 1;
  Index width = 1;
  const Voting::Normal* normals = nullptr;
};

}  // namespace cnum::cuda
