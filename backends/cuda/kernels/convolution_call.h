// A convolution as tables that one kernel follows, whatever the window and the connections.
//
// A warp makes a tile of a bundle of outputs, and the warps of a block make the same tile of
// neighbouring bundles. The block loads patches of the inputs into shared memory, a round at a time, and each warp then
// takes its own list of terms from them. A patch holds every stride-th cell, so neighbouring threads read neighbouring
// cells.
#pragma once

#include "backends/cuda/kernels/arguments.h"
#include "backends/ir/layers.h"

namespace cnum::cuda {

struct Convolve : Bounds<8 * kWarp, true, 2> {
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kBundle = 8;
  static constexpr int kCellsPerThread = 4;
  static constexpr int kTileCells = kWarp * kCellsPerThread;
  static constexpr int kTerms = 4;

  // For the tile at row 0 and column 0, its first cell is that far into the input.
  struct Patch {
    Index input = 0;
    Index down = 0;
    Index right = 0;
  };

  // Up to kTerms taps, of one input or several, that the same outputs of a bundle take.
  struct alignas(16) Terms {
    std::array<std::uint16_t, kTerms> offsets{};  // In shared memory, for the tile's first cell.
    std::uint32_t first_weights = 0;              // Each of the outputs has a group of kTerms in turn.
    std::uint8_t count = 0;
    std::uint8_t outputs = 0;  // A bit for each.
  };

  struct Round {
    int first_patch = 0;
    int patches = 0;
    std::array<int, kWarps + 1> first_terms{};  // For each warp, and the end of the last one's.
  };

  struct OutputBlock {
    int first_output = 0;
    int outputs = 0;
    int first_round = 0;
    int rounds = 0;
  };

  const OutputBlock* output_blocks = nullptr;
  const Round* rounds = nullptr;
  const Patch* patches = nullptr;
  const Terms* terms = nullptr;
  const void* weights = nullptr;
  const void* bias = nullptr;
  Index output_block_count = 1;
  int width_log2 = 0;  // Of a tile.
  int patch_width = 1;
  int patch_cells = 1;
  Index inputs = 1;
  Index outputs = 1;
  Index row_stride = 1;
  Index col_stride = 1;
  Activation activation = Activation::none;

  const void* input = nullptr;
  void* result = nullptr;
  Shape input_shape;
  Shape shape;
  Index down = 1;  // Tiles.
  Index across = 1;
};

// Sums in doubles need more than 128 registers a thread.
template <>
struct Typed<double, Convolve> : Convolve {
  static constexpr int kBlocksPerProcessor = 1;
};

}  // namespace cnum::cuda
