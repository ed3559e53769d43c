#include "backends/cuda/bits/cover.h"

#include <cmath>

#include "backends/cuda/bits/source.h"
#include "backends/cuda/kernels/bit_calls.h"
#include "backends/ir/bits/reach.h"

namespace cnum::cuda::bits {

std::optional<Cover> cover_of(const ir::bits::Rule& rule, int run, const Shape& shape, int processors) {
  // Estimates, in the time of one step of one tile.
  constexpr Index kLoadAndStore = 6;
  constexpr Index kLaunch = 16;
  constexpr int kMostSteps = 64;

  ir::bits::Reach reach;
  for (const ir::bits::Pass& pass : rule.passes) {
    const ir::bits::Reach own = reach_of(rule.circuit, pass);
    reach = {reach.rows + own.rows, reach.cols + own.cols};
  }
  std::optional<Cover> best;
  double least = HUGE_VAL;
  for (int steps = 1; steps <= kMostSteps; steps *= 2) {
    Cover cover{.steps = steps,
                .halo_words = static_cast<int>(divide_up(Index{steps} * reach.rows, kCellsPerWord)),
                .halo_cols = steps * reach.cols};
    const Index most_lanes = std::min<Index>(kTileThreads, column_words(shape) + Index{2} * cover.halo_words);
    const Index most_bands = divide_up(shape.width + Index{2} * cover.halo_cols, run);
    for (cover.lanes = 2 * cover.halo_words + 1; cover.lanes <= most_lanes; ++cover.lanes) {
      cover.bands = static_cast<int>(std::min<Index>(kTileThreads / cover.lanes, most_bands));
      const int core_cols = cover.bands * run - 2 * cover.halo_cols;
      if (core_cols <= 0) break;
      cover.tiles_down = static_cast<int>(divide_up(column_words(shape), cover.lanes - 2 * cover.halo_words));
      cover.tiles_across = static_cast<int>(divide_up(shape.width, core_cols));
      const Index waves = divide_up(shape.channels * cover.tiles_down * cover.tiles_across, processors);
      const double cost = static_cast<double>(waves * (steps + kLoadAndStore) + kLaunch) / steps;
      if (cost >= least) continue;
      least = cost;
      best = cover;
    }
  }
  return best;
}

}  // namespace cnum::cuda::bits
