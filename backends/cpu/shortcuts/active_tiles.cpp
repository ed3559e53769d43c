#include "backends/cpu/shortcuts/active_tiles.h"

#include <utility>

namespace cnum::cpu {
namespace {

// Calls visit() with the rows or columns of tiles that hold what stands for [first, end), some perhaps twice.
template <Index kSide, class Visit>
void for_each_line(Boundary::Kind kind, Index first, Index end, Index size, Visit visit) {
  Index last = kOutside;
  for (Index position = first; position < end; ++position) {
    const Index line = resolve(kind, position, size) / kSide;
    if (std::exchange(last, line) != line) visit(static_cast<std::int32_t>(line));
  }
}

}  // namespace

ActiveTiles::ActiveTiles(const TileGrid& grid, const Taps& feedback)
    : grid_(grid),
      border_{divide_up(grid.radius, kTileHeight) + 1, divide_up(grid.radius, kTileWidth) + 1},
      status_(grid.count()) {
  const auto reader_at = [&](Index row, Index col) -> Reader& {
    const auto down = static_cast<int>(align_down(row, kTileHeight) / kTileHeight);
    const auto right = static_cast<int>(align_down(col, kTileWidth) / kTileWidth);
    const auto known =
        std::ranges::find_if(readers_, [&](const Reader& other) { return other.down == down && other.right == right; });
    return known != readers_.end() ? *known : readers_.emplace_back(Reader{down, right});
  };
  for (Index row = 0; row < kTileHeight; ++row) {
    for (Index col = 0; col < kTileWidth; ++col) {
      reader_at(row, col).cells.add(row, col);
      for (const Tap& tap : feedback) reader_at(row - tap.down, col - tap.right).cells.add(row, col);
    }
  }
  awake_.reserve(grid.count());
  for (Index number = 0; number < grid.count(); ++number) {
    awake_.push_back(grid.place(number));
    status_[number].store(Status::awake, std::memory_order_relaxed);
  }
}

[[gnu::always_inline]] inline void ActiveTiles::need(Index number, Place tile, std::vector<Place>& disturbed) {
  std::atomic<Status>& status = status_[number];
  if (status.load(std::memory_order_relaxed) == Status::asleep) {
    disturbed.push_back(tile);
  } else {
    status.store(Status::needed, std::memory_order_relaxed);
  }
}

void ActiveTiles::need_all_around(std::int32_t channel, const Rect& cells, std::vector<Place>& disturbed) {
  const Canvas& canvas = grid_.canvas;
  Rect around = grid_.with_halo(cells);
  if (canvas.boundary.kind == Boundary::Kind::fixed) around = around.within(canvas.area());
  for_each_line<kTileHeight>(canvas.boundary.kind, around.top, around.bottom, canvas.height, [&](std::int32_t row) {
    for_each_line<kTileWidth>(canvas.boundary.kind, around.left, around.right, canvas.width, [&](std::int32_t col) {
      const Place other{channel, row, col};
      need(grid_.number(other), other, disturbed);
    });
  });
}

void ActiveTiles::report(Place tile, const CellSet& restless, std::vector<Place>& disturbed) {
  if (restless.empty()) return;
  if (tile.row >= border_.down && tile.row < grid_.down - border_.down && tile.col >= border_.right &&
      tile.col < grid_.across - border_.right) {
    // Which readers are met follows no pattern, so no branch asks: for any other, the tile needs itself once more.
    const Index own = grid_.number(tile);
    for (const Reader& reader : readers_) {
      const Index number =
          own + (reader.down * grid_.across + reader.right) * static_cast<Index>(restless.meets(reader.cells));
      need(number, {tile.channel, tile.row + reader.down, tile.col + reader.right}, disturbed);
    }
    return;
  }
  if (grid_.feeds_boundary(tile)) return need_all_around(tile.channel, grid_.area(tile), disturbed);
  for (const Reader& reader : readers_) {
    const Place other{tile.channel, tile.row + reader.down, tile.col + reader.right};
    const bool exists = other.row >= 0 && other.row < grid_.down && other.col >= 0 && other.col < grid_.across;
    if (exists && restless.meets(reader.cells)) need(grid_.number(other), other, disturbed);
  }
}

void ActiveTiles::turn(std::vector<Place>& disturbed) {
  fallen_asleep_.clear();
  std::erase_if(awake_, [&](Place tile) {
    std::atomic<Status>& status = status_[grid_.number(tile)];
    const bool sleeps = status.load(std::memory_order_relaxed) != Status::needed;
    status.store(sleeps ? Status::asleep : Status::awake, std::memory_order_relaxed);
    if (sleeps) fallen_asleep_.push_back(tile);
    return sleeps;
  });
  wake(disturbed);
}

std::vector<ActiveTiles::Place> ActiveTiles::wake_around(std::int32_t channel, const Rect& cells) {
  std::vector<Place> sleepers;
  need_all_around(channel, cells, sleepers);
  wake(sleepers);
  return sleepers;
}

void ActiveTiles::wake(std::vector<Place>& sleepers) {
  std::ranges::sort(sleepers);
  sleepers.erase(std::unique(sleepers.begin(), sleepers.end()), sleepers.end());
  for (const Place tile : sleepers) status_[grid_.number(tile)].store(Status::awake, std::memory_order_relaxed);
  next_awake_.resize(awake_.size() + sleepers.size());
  std::ranges::merge(awake_, sleepers, next_awake_.begin());
  std::swap(awake_, next_awake_);
}

}  // namespace cnum::cpu
