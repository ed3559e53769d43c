#include "backends/cpu/tiling.h"

#include <algorithm>

#include "backends/cpu/interpreter.h"

namespace cnum::cpu {
namespace {

constexpr Index kEndless = Index{1} << 50;
constexpr Index kCacheBytes = 384 << 10;  // What a tile may keep in a second-level cache of 512 KiB.
constexpr Index kBandBytes = 8192;        // Of a plane. A stage finds its planes' bands in the first-level cache.
constexpr Index kMaxHalo = 32;            // Cells on each side, unless one step needs more.
constexpr Index kMinHalo = 8;             // Fewer steps a pass cost more than missing the cache does.
constexpr Index kSlidesApart = 3;         // Planes hold this many times the rows in flight, so that few are moved.
constexpr Index kMaxBand = 16;
constexpr Index kMaxTileHeight = 1024;
constexpr Index kMinTileHeight = 64;
constexpr Index kRowsPerHaloRow = 8;  // Bounds the share of repeated work in a low tile.
constexpr Index kTilesPerThread = 4;  // So that a slow thread holds up the others only briefly.

// The most steps whose reach, `per_step` cells each, stays within `halo`.
Index steps_within(Index halo, Index per_step) {
  return per_step == 0 ? kEndless : std::max<Index>(1, halo / per_step);
}

// The size of the fewest equal parts, none above `most`, that cover `size`; a multiple of `unit`.
Index even_part(Index size, Index most, Index unit) { return round_up(divide_up(size, divide_up(size, most)), unit); }

Index tile_height(const Canvas& canvas, Index tiles_across, Index reach_per_step, int threads) {
  const Index least = std::max(kMinTileHeight, kRowsPerHaloRow * reach_per_step);
  const Index others = tiles_across * canvas.channels;
  Index down = divide_up(canvas.height, std::max(kMaxTileHeight, least));
  if (threads > 1) {
    // Below full height a tile repeats more work, so small images get just one tile a thread.
    const Index roomy = std::min(divide_up(kTilesPerThread * threads, others), canvas.height / (kMaxTileHeight / 4));
    down = std::max({down, roomy, divide_up(threads, others)});
    if (others * down % threads != 0 && others * down < kTilesPerThread * threads) down = round_up(down, threads);
    down = std::clamp<Index>(canvas.height / least, 1, down);
  }
  return std::min(canvas.height, round_up(divide_up(canvas.height, down), kGroupRows));
}

}  // namespace

Tiling choose_tiling(const Canvas& canvas, const Scheme& scheme, Index cell_bytes, Index steps, int threads) {
  const Margin& reach = scheme.reach;
  const auto stages = static_cast<Index>(scheme.stages.size());
  const Index row_reach = stages * std::max(reach.up, reach.down);  // Of a step.
  const Index col_reach = stages * std::max(reach.left, reach.right);
  const Index line = kMaxVectorBytes / cell_bytes;
  Tiling tiling;

  const Index most_col_halo = kMaxHalo * Index{sizeof(float)} / cell_bytes;  // The same share of a row of doubles.
  const Index col_halo = round_up(std::max(most_col_halo, col_reach), line);
  const Index row_cells = kBandBytes / cell_bytes / std::min(canvas.height, kGroupRows);
  const Index most_width = std::max(align_down(row_cells, line), 4 * col_halo);
  tiling.width = std::min(canvas.width, even_part(canvas.width, most_width, line));
  tiling.height = tile_height(canvas, divide_up(canvas.width, tiling.width), row_reach, threads);

  const bool cuts_rows = tiling.height < canvas.height;
  const bool cuts_cols = tiling.width < canvas.width;
  const Index halo = cuts_cols ? col_halo : round_up(col_reach, line);
  // An odd number of cache lines spreads the rows over the cache's sets.
  tiling.pitch = ((divide_up(tiling.width + 2 * halo, line) + kGroupVectors) | 1) * line;
  const Index row_bytes = scheme.planes() * (tiling.width + (cuts_cols ? 2 * col_halo : line)) * cell_bytes;
  const Index cached_rows = kCacheBytes / row_bytes;
  // In a narrow tile, starting a stage and filling its halo would outweigh the work on a few rows.
  const Index roomy_band = cuts_cols ? 0 : std::min(kMaxBand, 2 * kBandBytes / cell_bytes / tiling.width);
  const Index band = std::max(band_height(scheme.stages.front().routine), align_down(roomy_band, kGroupRows));
  const bool banded = cuts_rows || canvas.height > std::max(cached_rows, 2 * band);
  const bool periodic = canvas.boundary.kind == Boundary::Kind::periodic;
  const bool endless_rows = periodic && banded;  // The last rows come too late to fill the halo above the first.
  const bool has_row_halo = cuts_rows || endless_rows;

  Index most_steps = kEndless;
  if (cuts_cols) most_steps = steps_within(most_col_halo, col_reach);
  if (banded) most_steps = std::min(most_steps, steps_within(std::max(kMinHalo, cached_rows - band), row_reach));
  if (has_row_halo) {
    most_steps = std::min(most_steps, steps_within(std::min(kMaxHalo, tiling.height / kRowsPerHaloRow), row_reach));
  }
  tiling.steps = steps == 0 ? 0 : even_part(steps, most_steps, 1);
  tiling.band = banded ? band : kEndless;
  tiling.plane_rows = tiling.height + 2 * row_reach * (has_row_halo ? std::max<Index>(1, tiling.steps) : 1);
  if (banded) {
    const Index in_flight = row_reach * (tiling.steps + 1) + band;
    tiling.plane_rows = std::min(tiling.plane_rows, in_flight * kSlidesApart);
  }

  tiling.domain = canvas.area();
  if (endless_rows) tiling.domain = tiling.domain.grown({1, 1, 0, 0}, kEndless);
  if (periodic && cuts_cols) tiling.domain = tiling.domain.grown({0, 0, 1, 1}, kEndless);
  return tiling;
}

}  // namespace cnum::cpu
