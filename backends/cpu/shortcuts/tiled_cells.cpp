#include "backends/cpu/shortcuts/tiled_cells.h"

#include <cmath>
#include <limits>
#include <utility>

#include "backends/cpu/shortcuts/relaxation.h"
#include "backends/cpu/transfer.h"

namespace cnum::cpu {
namespace {

template <class Cell>
Cell sat(Cell x) {
  return std::min<Cell>(std::max<Cell>(x, -1), 1);
}

}  // namespace

template <class Cell>
TiledCells<Cell>::TiledCells(FoldedPlan& plan, const TileKernels<Cell>& kernels, Gene gene)
    : workers_(plan.context().workers()),
      kernels_(kernels),
      grid_(gene),
      stepping_(gene.stepping),
      states_(tiled(std::exchange(gene.start, 0.0))),
      drives_(tiled(plan.drive(gene, 1))),
      outputs_(first_outputs()),
      next_outputs_(first_outputs()) {
  for (const Tap& tap : gene.feedback) {
    feedback_.push_back({tap.down * grid_.padded_width() + tap.right, static_cast<Cell>(tap.weight)});
  }
  for_each_tile([&](Place tile) { freeze(tile); });
}

template <class Cell>
View<Cell> TiledCells<Cell>::tile_in(const Buffer& tiles, Place tile) const {
  return {tiles.cells<Cell>() + grid_.number(tile) * kTileCells, kTileWidth};
}

template <class Cell>
View<Cell> TiledCells<Cell>::plane_in(const Buffer& planes, Index channel) const {
  return View<Cell>{planes.cells<Cell>(), grid_.padded_width()}.moved(channel * grid_.padded_height() + grid_.radius,
                                                                      grid_.left_padding());
}

template <class Cell>
bool TiledCells<Cell>::has_frozen(Place tile) const {
  return stepping_.mask || grid_.area(tile) != TileGrid::whole_area(tile);
}

template <class Cell>
TileCells<Cell> TiledCells<Cell>::cells_of(Place tile) const {
  const Rect area = TileGrid::whole_area(tile);
  return {feedback_, tile_in(states_, tile).origin, tile_in(drives_, tile).origin, has_frozen(tile),
          plane_in(outputs_, tile.channel).moved(area.top, area.left)};
}

template <class Cell>
Buffer TiledCells<Cell>::tiled(const Field& field) const {
  Buffer tiles(grid_.count() * kTileCells * sizeof(Cell), stepping_.shape);
  for_each_tile(
      [&](Place tile) { gather(field, tile.channel, grid_.canvas, TileGrid::whole_area(tile), tile_in(tiles, tile)); });
  return tiles;
}

template <class Cell>
void TiledCells<Cell>::freeze(Place tile) {
  using Limits = std::numeric_limits<Cell>;
  if (!has_frozen(tile)) return;
  std::array<Cell, kTileCells> mask{};
  gather(stepping_.mask ? Field(stepping_.mask) : Field(1.0), tile.channel, grid_.canvas, grid_.area(tile),
         View<Cell>{mask.data(), kTileWidth});
  Cell* drive = tile_in(drives_, tile).origin;
  for (Index i = 0; i < kTileCells; ++i) {
    const Cell own = std::isnan(drive[i]) ? Limits::infinity() : drive[i];  // Such a cell must still diverge.
    drive[i] = mask[i] > 0 ? own : Limits::quiet_NaN();
  }
}

template <class Cell>
Buffer TiledCells<Cell>::first_outputs() const {
  const Canvas& canvas = grid_.canvas;
  Buffer planes(canvas.channels * grid_.padded_height() * grid_.padded_width() * sizeof(Cell), stepping_.shape);
  for_each_tile([&](Place tile) {
    const Rect area = TileGrid::whole_area(tile);
    const View<Cell> x = tile_in(states_, tile);
    const View<Cell> y = plane_in(planes, tile.channel).moved(area.top, area.left);
    for (Index row = 0; row < kTileHeight; ++row) std::transform(x.row(row), x.row(row + 1), y.row(row), sat<Cell>);
  });
  const Rect all_tiles{0, grid_.down * kTileHeight, 0, grid_.across * kTileWidth};
  for (Index channel = 0; channel < canvas.channels; ++channel) {
    fill_halo(plane_in(planes, channel), canvas.area(), grid_.with_halo(all_tiles), canvas);
  }
  return planes;
}

template <class Cell>
CellSet TiledCells<Cell>::relax(Place tile, std::int64_t steps) {
  const TileCells<Cell> cells = cells_of(tile);
  Cell* next_output = next_outputs_.cells<Cell>() + (cells.output.origin - outputs_.cells<Cell>());
  return kernels_.relax(cells, static_cast<Cell>(decay_over(steps, stepping_.step)), next_output);
}

template <class Cell>
void TiledCells<Cell>::update_halo(std::span<const Place> tiles) {
  const Canvas& canvas = grid_.canvas;
  if (canvas.boundary.kind == Boundary::Kind::fixed) return;
  const Rect all = grid_.with_halo(canvas.area());
  bool ends_changed = false;
  for (const Place tile : tiles) {
    if (!grid_.feeds_boundary(tile)) continue;
    const Rect area = grid_.area(tile);
    fill_halo(plane_in(outputs_, tile.channel).moved(area.top, 0), {area.top, area.bottom, 0, canvas.width},
              {area.top, area.bottom, all.left, all.right}, canvas);
    ends_changed |= area.top < grid_.radius || area.bottom > canvas.height - grid_.radius;
  }
  for (Index channel = 0; ends_changed && channel < canvas.channels; ++channel) {
    fill_halo(plane_in(outputs_, channel).moved(0, all.left), {0, canvas.height, all.left, all.right}, all, canvas);
  }
}

template <class Cell>
bool TiledCells<Cell>::is_finite(Place tile) const {
  const Cell* x = tile_in(states_, tile).origin;
  int finite = 0;  // A count, unlike an early end, lets the compiler use vectors.
  for (Index i = 0; i < kTileCells; ++i) finite += std::abs(x[i]) <= std::numeric_limits<Cell>::max() ? 1 : 0;
  return finite == kTileCells;
}

template <class Cell>
Cell* TiledCells<Cell>::state_at(Place tile, Index row, Index col) const {
  return tile_in(states_, tile).row(row % kTileHeight) + col % kTileWidth;
}

template <class Cell>
double TiledCells<Cell>::speed(Place tile, const Rect& area) const {
  const Rect part = grid_.area(tile).within(area);
  if (part.empty()) return 0;
  TileCells<Cell> cells = cells_of(tile);
  if (part == grid_.area(tile)) return kernels_.speed(cells);
  // The other cells are taken as frozen.
  alignas(kMaxVectorBytes) std::array<Cell, kTileCells> drive;
  drive.fill(std::numeric_limits<Cell>::quiet_NaN());
  for (Index row = part.top; row < part.bottom; ++row) {
    const Index first = state_at(tile, row, part.left) - cells.state;
    std::copy_n(cells.drive + first, part.width(), &drive[first]);
  }
  cells.drive = drive.data();
  cells.has_frozen = true;
  return kernels_.speed(cells);
}

template <class Cell>
void TiledCells<Cell>::read(Place tile, const Rect& area, Cell* cells) const {
  const Rect part = grid_.area(tile).within(area);
  for (Index row = part.top; row < part.bottom; ++row) {
    std::copy_n(state_at(tile, row, part.left), part.width(),
                cells + (row - area.top) * area.width() + part.left - area.left);
  }
}

template <class Cell>
void TiledCells<Cell>::write(Place tile, const Rect& area, const Cell* cells) {
  const Rect part = grid_.area(tile).within(area);
  for (Index row = part.top; row < part.bottom; ++row) {
    const Cell* x = cells + (row - area.top) * area.width() + part.left - area.left;
    std::copy_n(x, part.width(), state_at(tile, row, part.left));
    std::transform(x, x + part.width(), plane_in(outputs_, tile.channel).row(row) + part.left, sat<Cell>);
  }
}

template <class Cell>
template <class Convert>
ArrayPtr TiledCells<Cell>::untiled(Convert convert) const {
  auto array = std::make_shared<HostArray>(stepping_.shape, stepping_.precision);
  for_each_tile([&](Place tile) {
    const Rect area = grid_.area(tile);
    const View<Cell> from = tile_in(states_, tile);
    const auto to = View<Cell>{array->channel<Cell>(tile.channel), grid_.canvas.width}.moved(area.top, area.left);
    for (Index row = 0; row < area.height(); ++row) {
      std::transform(from.row(row), from.row(row) + area.width(), to.row(row), convert);
    }
  });
  return array;
}

template <class Cell>
void TiledCells<Cell>::keep_only_state() {
  for (Buffer* spent : {&drives_, &outputs_, &next_outputs_}) *spent = Buffer(0, stepping_.shape);
}

template <class Cell>
Run::Result TiledCells<Cell>::show(bool with_output, bool with_state) const {
  Run::Result result;
  if (with_output) result.output = untiled([](Cell x) { return sat(x); });
  if (with_state) result.layers.push_back(untiled(std::identity()));
  return result;
}

template class TiledCells<float>;
template class TiledCells<double>;

}  // namespace cnum::cpu
