#include "backends/cpu/shortcuts/sleeping_tiles.h"

#include <utility>

#include "backends/cpu/flush_denormals.h"

namespace cnum::cpu {
namespace {

constexpr Index kTilesPerTask = 64;
constexpr double kOperationsBesideTaps = 12;
// Threads do not doze off between two steps, so less work than usual is worth sharing.
constexpr double kEagerness = 4;

Rect area_of(const Region& region) { return Rect{0, region.height, 0, region.width}.moved(region.row, region.col); }

}  // namespace

template <class Cell>
SleepingTiles<Cell>::SleepingTiles(FoldedPlan& plan, const TileKernels<Cell>& kernels, Gene gene)
    : Array(gene.stepping.shape, gene.stepping.precision),
      workers_(plan.context().workers()),
      grid_(gene),
      operations_per_tile_(kTileCells * (static_cast<double>(gene.feedback.size()) + kOperationsBesideTaps)),
      active_(grid_, gene.feedback),
      cells_(plan, kernels, std::move(gene)),
      clocks_(grid_.count()),
      disturbed_(1) {}

template <class Cell>
template <class Visit>
void SleepingTiles<Cell>::share_out(std::span<const Place> tiles, Visit visit) {
  const Index count = std::ssize(tiles);
  const int threads = workers_.count_for(kEagerness * operations_per_tile_ * static_cast<double>(count));
  if (std::ssize(disturbed_) < threads) disturbed_.resize(threads);
  workers_.for_each(divide_up(count, kTilesPerTask), threads, [&](Index task, int worker) {
    const FlushDenormals flush;
    const Index first = task * kTilesPerTask;
    // To and fro: a front is too long for the cache, which at least has the end where the last step stopped.
    for (Index i = first; i < std::min(first + kTilesPerTask, count); ++i)
      visit(tiles[now_ % 2 == 0 ? i : count - 1 - i], worker);
  });
}

template <class Cell>
void SleepingTiles<Cell>::catch_up(Place sleeper) const {
  const std::int64_t missed = now_ - std::exchange(clocks_[grid_.number(sleeper)], now_);
  if (missed > 0) cells_.relax(sleeper, missed);
}

template <class Cell>
void SleepingTiles<Cell>::catch_up_all() {
  cells_.for_each_tile([&](Place tile) {
    const FlushDenormals flush;
    if (!active_.is_awake(tile)) catch_up(tile);
  });
}

template <class Cell>
void SleepingTiles<Cell>::step() {
  share_out(active_.awake(), [&](Place tile, int worker) {
    active_.report(tile, cells_.relax(tile, 1), disturbed_[worker].tiles);
    // Every tile takes the first step, and from then on x stays between where it is and its finite goals.
    if (now_ == 0 && !cells_.is_finite(tile)) is_finite_ = false;
  });
  ++now_;

  std::vector<Place> woken;
  for (Disturbed& some : disturbed_) {
    woken.insert(woken.end(), some.tiles.begin(), some.tiles.end());
    some.tiles.clear();
  }
  active_.turn(woken);
  for (const Place tile : active_.fallen_asleep()) clocks_[grid_.number(tile)] = now_;
  // Before the flip, while they still see the y that they slept under.
  share_out(woken, [&](Place tile, int) { catch_up(tile); });
  cells_.flip();
  cells_.update_halo(active_.fallen_asleep());
  cells_.update_halo(active_.awake());
}

template <class Cell>
double SleepingTiles<Cell>::awake_share() const {
  return static_cast<double>(active_.awake().size()) / static_cast<double>(grid_.count());
}

template <class Cell>
void SleepingTiles<Cell>::read(const Region& region, void* cells) const {
  const FlushDenormals flush;
  const Rect area = area_of(region);
  for (const Place tile : TileGrid::places_in(region.channel, area)) {
    if (!active_.is_awake(tile)) catch_up(tile);
    cells_.read(tile, area, static_cast<Cell*>(cells));
  }
}

template <class Cell>
void SleepingTiles<Cell>::write(const Region& region, const void* cells) {
  const FlushDenormals flush;
  const Rect area = area_of(region);
  // First, while they still see the y that they slept under.
  for (const Place tile : active_.wake_around(static_cast<std::int32_t>(region.channel), area)) catch_up(tile);
  const std::vector<Place> tiles = TileGrid::places_in(region.channel, area);
  for (const Place tile : tiles) {
    cells_.write(tile, area, static_cast<const Cell*>(cells));
    if (!cells_.is_finite(tile)) is_finite_ = false;
  }
  cells_.update_halo(tiles);
}

template <class Cell>
double SleepingTiles<Cell>::speed(double enough, const Rect& cells) const {
  double largest = 0;
  for (const Place tile : active_.awake()) {
    if (largest < enough) largest = std::max(largest, cells_.speed(tile, cells));
  }
  return largest;
}

template <class Cell>
Run::Probe SleepingTiles<Cell>::probe(Index row, Index col) {
  const double x = read_cells(*this, {.row = row, .col = col}).front();
  return {x, std::clamp(x, -1.0, 1.0)};
}

template <class Cell>
Run::Result SleepingTiles<Cell>::show(bool with_output) {
  catch_up_all();
  return cells_.show(with_output, true);
}

template <class Cell>
Run::Result SleepingTiles<Cell>::finish(bool with_output, bool with_state) {
  if (with_state) catch_up_all();
  cells_.keep_only_state();
  return cells_.show(with_output, with_state);
}

template class SleepingTiles<float>;
template class SleepingTiles<double>;

}  // namespace cnum::cpu
