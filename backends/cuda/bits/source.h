// CUDA source for a Rule. One source serves every shape, precision and kind of boundary.
//
// A block keeps a tile of each plane in shared memory, and takes it through several steps. A thread has one word of
// each of `run` neighbouring columns. Words lie along columns because a circuit's partial sums are those of columns,
// which a thread thus computes once for its whole run.
#pragma once

#include <vector>

#include "backends/cuda/jit/compiler_queue.h"
#include "backends/ir/bits/rule.h"

namespace cnum::cuda::bits {

inline constexpr int kTileThreads = 256;

struct Source : KernelSource {
  int run = 1;
  double operations_per_word = 0;  // In a step.
};

// With ever shorter runs, which need fewer registers. None if the rule has too many planes or gates, or no state.
std::vector<Source> sources_of(const ir::bits::Rule& rule);

}  // namespace cnum::cuda::bits
