// A convolution's weights in the order that its kernels read them, without the absent connections.
#pragma once

#include <vector>

#include "backends/cpu/tensors/convolution_kernels.h"

namespace cnum::cpu {

// Neighbouring outputs whose sums share the registers.
template <class Cell>
struct OutputBlock {
  Index first_output = 0;
  std::vector<Cell> bias;
  // The first has every output, and perhaps no input, so that it can start the sums.
  std::vector<Connections<Cell>> connections;
};

// Blocks of one group, which share a staged copy of their inputs.
template <class Cell>
struct Bundle {
  std::vector<Index> inputs;  // The channel in each row of the staged cells.
  std::vector<OutputBlock<Cell>> blocks;
};

template <class Cell>
std::vector<Bundle<Cell>> pack_weights(const Convolution& layer, Index block_outputs);

}  // namespace cnum::cpu
