#include "backends/cuda/tiling.h"

#include <algorithm>
#include <limits>

namespace cnum::cuda {
namespace {

// A display's driver ends a kernel that runs for seconds.
constexpr int kMostStepsALaunch = 4096;
// What the halos must leave of a tile's side.
constexpr int kLeastCore = 8;

// Estimates for one processor of an H100, from its data sheet. They only rank plans.
constexpr double kCyclesALaunch = 5000;
constexpr double kBytesACycle = 13;
constexpr double kFloatLanes = 128;
constexpr int kOperationsBesideTaps = 6;

template <class Real, bool kWide>
Call steps_call(int radius, const TileArguments& arguments) {
  if (radius == 1) return Steps<Real, 1, kWide>{arguments};
  return Steps<Real, 2, kWide>{arguments};
}

}  // namespace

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

StepTiling::StepTiling(const Stepping& stepping, int radius, std::int64_t steps, int processors)
    : stepping_(stepping), radius_(radius) {
  double least_cycles = std::numeric_limits<double>::infinity();
  const auto consider = [&](bool wide, std::int64_t steps_a_launch) {
    const double estimate = cycles(wide, static_cast<int>(steps_a_launch), steps, processors);
    if (estimate >= least_cycles) return;
    least_cycles = estimate;
    wide_ = wide;
    most_steps_ = static_cast<int>(steps_a_launch);
  };
  steps = std::max<std::int64_t>(steps, 1);
  // The test for settling may need one more rate. Rounding the halo up for alignment cannot pass the limit either, as
  // that is a multiple of every layout's columns.
  const int most_with_halo = (TileLayout::kHeight - kLeastCore) / 2 / radius - 1;
  for (const bool wide : {false, true}) {
    if (wide && stepping.precision != Precision::f32) continue;
    const TileLayout layout = wide ? kWideTile : kSquareTile;
    if (stepping.shape.height <= TileLayout::kHeight && stepping.shape.width <= layout.width()) {
      consider(wide, std::min<std::int64_t>(steps, kMostStepsALaunch));
      continue;
    }
    for (int count = 1; count <= most_with_halo && count <= steps; ++count) consider(wide, count);
  }
}

Axis StepTiling::axis(Index size, int side, int alignment, int rates) const {
  if (size <= side) return {static_cast<int>(size), static_cast<int>(size)};
  const auto halo = static_cast<int>(divide_up(Index{rates} * radius_, alignment)) * alignment;
  const int core = side - 2 * halo;
  return {static_cast<int>(size), core, halo, static_cast<int>(divide_up(size, core)),
          stepping_.boundary.kind == Boundary::Kind::periodic};
}

double StepTiling::cycles(bool wide, int steps_a_launch, std::int64_t steps, int processors) const {
  const Shape& shape = stepping_.shape;
  const TileLayout layout = wide ? kWideTile : kSquareTile;
  const Index tiles = shape.channels * axis(shape.height, TileLayout::kHeight, 1, steps_a_launch).tiles *
                      axis(shape.width, layout.width(), layout.cols, steps_a_launch).tiles;
  const Index cells = std::min<Index>(shape.height, TileLayout::kHeight) * layout.width();
  const auto bytes = static_cast<double>(cell_bytes(stepping_.precision));
  const int operations = (2 * radius_ + 1) * (2 * radius_ + 1) + kOperationsBesideTaps;
  const double a_cell = 3 * bytes / kBytesACycle + steps_a_launch * operations * bytes / sizeof(float) / kFloatLanes;
  const double a_launch = kCyclesALaunch + static_cast<double>(divide_up(tiles, processors) * cells) * a_cell;
  return static_cast<double>(divide_up(steps, steps_a_launch)) * a_launch;
}

void StepTiling::launch(Device& device, TileArguments arguments) const {
  const Shape& shape = stepping_.shape;
  const TileLayout layout = wide_ ? kWideTile : kSquareTile;
  const int rates = arguments.steps + (arguments.gene.status.speed ? 1 : 0);
  arguments.rows = axis(shape.height, TileLayout::kHeight, 1, rates);
  arguments.cols = axis(shape.width, layout.width(), layout.cols, rates);
  const Launch launch{shape.channels * arguments.rows.tiles * arguments.cols.tiles,
                      layout.threads(std::min(arguments.rows.size, TileLayout::kHeight)),
                      layout.shared_cells(radius_) * cell_bytes(stepping_.precision) +
                          layout.halo_cells(radius_) * sizeof(std::uint32_t)};
  if (stepping_.precision == Precision::f64)
    return device.launch(launch, steps_call<double, false>(radius_, arguments));
  device.launch(launch,
                wide_ ? steps_call<float, true>(radius_, arguments) : steps_call<float, false>(radius_, arguments));
}

}  // namespace cnum::cuda
