#include "backends/cuda/tiling.h"

#include <algorithm>
#include <limits>

namespace cnum::cuda {

Tiling tiling_of(const Shape& shape, const Margin& margin, int threads, const Margin& reach) {
  constexpr int kCellsInASector = 8;  // About so many are fetched in vain with each piece of a row.
  const int cells = threads * Tiling::kCellsPerThread;
  Tiling tiling{-margin.up, -margin.left, static_cast<int>(shape.height + margin.down),
                static_cast<int>(shape.width + margin.right)};
  Tiling best;
  Index least_read = std::numeric_limits<Index>::max();
  for (; (1 << tiling.width_log2) <= cells; ++tiling.width_log2) {
    const Index width = Index{1} << tiling.width_log2;
    tiling.tile_height = cells >> tiling.width_log2;
    tiling.down = divide_up(tiling.bottom - tiling.top, tiling.tile_height);
    tiling.across = divide_up(tiling.right - tiling.left, width);
    tiling.count = tiling.down * tiling.across * shape.channels;
    const Index read = tiling.count * (tiling.tile_height + reach.up + reach.down) *
                       (width + reach.left + reach.right + kCellsInASector);
    if (read < least_read) best = tiling;
    least_read = std::min(least_read, read);
  }
  return best;
}

}  // namespace cnum::cuda
