#pragma once

#include <vector>

#include "backends/cuda/device.h"

namespace cnum::cuda {

// What Convolve follows, on the host.
struct ConvolutionTables {
  std::vector<Convolve::OutputBlock> output_blocks;
  std::vector<Convolve::Round> rounds;
  std::vector<Convolve::Patch> patches;
  std::vector<Convolve::Terms> terms;
  std::vector<double> weights;
  int patch_width = 1;
  int patch_cells = 1;
  int warps = 1;  // Of the largest block of outputs.
  std::size_t shared_bytes = 0;
};

// For tiles of 2^width_log2 columns.
ConvolutionTables tables_of(const Convolution& layer, int width_log2);

}  // namespace cnum::cuda
