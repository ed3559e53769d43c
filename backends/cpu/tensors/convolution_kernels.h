// The vector loops of a convolution, compiled once for each instruction set. They work in whole vectors.
#pragma once

#include <array>
#include <span>
#include <tuple>
#include <vector>

#include "backends/cpu/geometry.h"
#include "backends/ir/layers.h"

namespace cnum::cpu {

inline constexpr Index kMaxBlockOutputs = 8;

// Some outputs of a block, and inputs that are connected to all of them.
template <class Cell>
struct Connections {
  std::vector<Index> outputs;  // Rows of the block's sums.
  std::vector<Index> inputs;   // Rows of the staged cells.
  std::vector<Cell> weights;   // Input, tap, output.
};

// The cells of a seed and a line that meet.
struct RowsInPairs {
  Index height = 1;
  Index width = 0;  // Of whole vectors.
  Index seed_pitch = 0;
  Index line_pitch = 0;
};

template <class Cell>
struct ConvolutionKernels {
  Index lanes = 1;
  Index block_outputs = 1;  // As many as the registers hold sums for.
  // Adds to the first `count` sums of each output. `taps` has the distance of each tap from its sum's place. Sums
  // start from `bias`, which has one number for each row, unless that is null.
  void (*add)(const Connections<Cell>& connections, View<const Cell> staged, std::span<const Index> taps, Index count,
              const Cell* bias, View<Cell> sums) = nullptr;
  // Adds to totals[i * lines.size() + j] the sum of the products of seeds[i] and lines[j].
  void (*correlate)(std::span<const Cell* const> seeds, std::span<const Cell* const> lines, const RowsInPairs& rows,
                    double* totals) = nullptr;
  // Writes exactly `width` cells of each row.
  void (*activate)(Activation activation, View<const Cell> sums, Index height, Index width, View<Cell> out) = nullptr;
};

using ConvolutionKernelTables = std::tuple<ConvolutionKernels<float>, ConvolutionKernels<double>>;

// For the best instruction set of this processor.
ConvolutionKernelTables choose_convolution_kernels();

}  // namespace cnum::cpu
