// The vector loop of a gene whose cells do not feel each other: the drive and all steps, in registers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>

#include "backends/cpu/geometry.h"

namespace cnum::cpu {

// Euler steps of x' = goal - x, where goal = self * y + sum(B * u) + z + bias.
template <class Cell>
struct UncoupledJob {
  struct Weight {
    Index down;
    Index right;
    Cell value;
  };

  std::span<const Weight> control;
  Cell z = 0;
  Cell self = 0;  // The centre of A.
  double step = 1;
  std::int64_t steps = 0;
  // Given only if no cell ever turns back, and nothing but y is wanted: how far the steps take a cell that is not
  // saturated, for each unit of its first x'.
  std::optional<Cell> gain;
  std::optional<Cell> enough;  // If given, the job measures speeds, and ends at the first that is not below this.

  // Any of these may have no origin, if there is no such image or it is not wanted.
  View<Cell> input;
  View<Cell> bias;
  View<Cell> mask;
  View<Cell> start;
  View<Cell> output;
  View<Cell> state;
  Cell start_number = 0;  // Stands for a missing `start`.
};

// What a job saw in at least one cell.
struct Findings {
  bool diverged = false;
  bool drive_not_finite = false;
  bool jumped = false;  // By the gain, with no steps.
  double speed = 0;     // The largest; infinite for NaN.

  void add(const Findings& other) {
    diverged |= other.diverged;
    drive_not_finite |= other.drive_not_finite;
    jumped |= other.jumped;
    speed = std::max(speed, other.speed);
  }
};

template <class Cell>
struct UncoupledKernel {
  Index group = 1;  // Rows are read and written in whole groups of so many cells, a power of two.
  Findings (*run)(const UncoupledJob<Cell>& job, Index height, Index width) = nullptr;
};

using UncoupledKernels = std::tuple<UncoupledKernel<float>, UncoupledKernel<double>>;

// For the best instruction set of this processor.
UncoupledKernels choose_uncoupled_kernels();

}  // namespace cnum::cpu
