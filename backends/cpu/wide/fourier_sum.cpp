#include "backends/cpu/wide/fourier_sum.h"

#include <atomic>
#include <cmath>
#include <mutex>
#include <numeric>

#include "backends/base/interrupts.h"
#include "backends/cpu/transfer.h"
#include "backends/interface/wide_stencils.h"
#include "backends/ir/weights.h"

namespace cnum::cpu::wide {
namespace {

constexpr Index kWidestStrip = 2 * kMaxVectorBytes / sizeof(float);
constexpr double kTapsPerTileCell = 76;  // What the transforms cost.

// Lengths are multiples of `unit`. `waste` is what a tile costs besides its length.
Axis cheapest_axis(Index size, Index before, Index after, bool is_periodic, Index unit, Index waste) {
  constexpr Index kLongest = 1024;
  constexpr Index kLongestCached = 640;
  Axis best;
  double least = HUGE_VAL;
  for (Index length = unit; length <= kLongest; length += unit) {
    Axis axis = is_periodic && length == size ? Axis{length, 0, length} : Axis{length, before, length - before - after};
    if (axis.sums < 1 || !is_smooth(length)) continue;
    axis.tiles = divide_up(size, axis.sums);
    const double cost =
        static_cast<double>(axis.tiles * (length + waste)) * (std::log2(length) + (length > kLongestCached ? 14 : 10));
    if (cost >= least) continue;
    least = cost;
    best = axis;
  }
  return best;
}

template <class Cell>
class CellTiledSum final : public TiledSum {
 public:
  CellTiledSum(Workers& workers, const FourierKernels<Cell>& kernels, const Taps& taps, const Tiles& tiles)
      : workers_(workers),
        kernels_(kernels),
        taps_(taps),
        reach_(reach_of(taps)),
        tiles_(tiles),
        down_(tiles.down.length),
        across_(tiles.across.length),
        strip_width_(2 * kernels.lanes),
        strips_(across_.length / strip_width_),
        lines_(divide_up(down_.length / 2 + 1, kernels.lanes)),
        unit_(unit_of(taps, kPrecision)),
        heaviest_(std::min<std::size_t>(taps.size(), 32)) {
    for (const Tap& tap : taps) {
      total_weight_ += std::abs(tap.weight);
      weight_norm_ += tap.weight * tap.weight;
      const Span place{tap.down + reach_.up, tap.right + reach_.left};
      if (spans_.empty() || spans_.back().row != place.row || place.col >= spans_.back().col + kernels.lanes) {
        spans_.push_back(place);
        span_weights_.resize(spans_.size() * kernels.lanes);
      }
      span_weights_[(spans_.size() - 1) * kernels.lanes + place.col - spans_.back().col] =
          static_cast<Cell>(tap.weight);
    }
    weight_norm_ = std::sqrt(weight_norm_);
    std::ranges::partial_sort_copy(taps, heaviest_,
                                   [](const Tap& a, const Tap& b) { return std::abs(a.weight) > std::abs(b.weight); });
  }

  ArrayPtr of(const ArrayPtr& operand, const Boundary& boundary) override {
    const Shape& shape = operand->shape();
    const auto result = std::make_shared<HostArray>(shape, kPrecision);
    const Index per_channel = tiles_.down.tiles * tiles_.across.tiles;
    const Index count = shape.channels * per_channel;
    const int threads = workers_.count_for(static_cast<double>(shape.channels) * tiles_.cost());
    const bool shares_tiles = count % threads != 0 && count < Index{4} * threads;
    std::atomic<bool> is_precise = true;
    workers_.for_each(count, shares_tiles ? 1 : threads, [&](Index index, int) {
      const Rect sums = Rect{0, tiles_.down.sums, 0, tiles_.across.sums}.moved(
          index % per_channel / tiles_.across.tiles * tiles_.down.sums,
          index % tiles_.across.tiles * tiles_.across.sums);
      const Index channel = index / per_channel;
      const Tile tile{HostArray::of(operand).channel<Cell>(channel),
                      {shape.height, shape.width, 1, boundary},
                      sums.within(Rect::of(shape)),
                      View<Cell>{result->channel<Cell>(channel), shape.width}.moved(sums.top, sums.left),
                      shares_tiles ? threads : 1};
      if (is_precise && !sum_tile(tile)) is_precise = false;
    });
    return is_precise ? result : nullptr;
  }

 private:
  static constexpr bool kIsSingle = sizeof(Cell) == sizeof(float);
  static constexpr Precision kPrecision = kIsSingle ? Precision::f32 : Precision::f64;
  // A sum of up to this many steps is off by far less than half a step.
  static constexpr double kMostSteps = kIsSingle ? 0x1p18 : 0x1p47;
  // Terms that add up to less than this share of the tile's scale have too few right digits.
  static constexpr double kDoubtful = kIsSingle ? 0x1p-12 : 0x1p-16;
  // With sizes from the inverse of this up to it, a transform neither overflows nor meets denormal numbers.
  static constexpr double kLargest = kIsSingle ? 0x1p80 : 0x1p950;

  struct Tile {
    const Cell* image;
    Canvas canvas;
    Rect sums;
    View<Cell> result;  // At the first of its sums.
    int threads;
  };

  // Made on first use, by whichever thread comes first.
  struct Spectrum {
    std::once_flag is_made;
    std::optional<Buffer> lines;
  };

  Buffer room_for(Index cells) const { return {cells * sizeof(Cell), {down_.length, across_.length}}; }
  // One more row keeps the strips from falling on the same cache sets.
  Index strip_cells() const { return (down_.length + 1) * strip_width_; }
  Index line_cells() const { return across_.length * strip_width_; }
  Buffer new_strips() const { return room_for(strips_ * strip_cells()); }
  View<Cell> strips_in(const Buffer& buffer) const { return {buffer.cells<Cell>(), strip_cells()}; }
  Index cols_in(const Tile& tile, Index strip) const {
    return std::clamp<Index>(tile.sums.width() - strip * strip_width_, 0, strip_width_);
  }

  template <class Work>
  void for_each_strip_of_sums(const Tile& tile, Work work) {
    workers_.for_each(divide_up(tile.sums.width(), strip_width_), tile.threads, [&](Index strip, int) { work(strip); });
  }

  const Cell* spectrum(bool of_ones) {
    Spectrum& spectrum = spectra_[of_ones ? 1 : 0];
    std::call_once(spectrum.is_made, [&] {
      const Buffer buffer = new_strips();
      const View<Cell> strips = strips_in(buffer);
      std::fill_n(strips.origin, strips_ * strip_cells(), Cell{0});
      for (const Tap& tap : taps_) {
        const Index row = resolve(Boundary::Kind::periodic, -tap.down - tiles_.down.before, down_.length);
        const Index col = resolve(Boundary::Kind::periodic, -tap.right - tiles_.across.before, across_.length);
        strips.row(col / strip_width_)[row * strip_width_ + col % strip_width_] +=
            of_ones ? 1 : static_cast<Cell>(tap.weight);
      }
      for (Index strip = 0; strip < strips_; ++strip) kernels_.forward(down_, strips.row(strip), {});
      Cell* const lines = spectrum.lines.emplace(room_for(lines_ * line_cells())).template cells<Cell>();
      for (Index line = 0; line < lines_; ++line) {
        kernels_.to_line(down_, line * kernels_.lanes, strips, strips_, lines + line * line_cells());
        kernels_.forward(across_, lines + line * line_cells(), {});
      }
      const auto scale = static_cast<Cell>(0.25 / static_cast<double>(tiles_.cells()));
      for (Cell& cell : std::span(lines, lines_ * line_cells())) cell *= scale;
    });
    return spectrum.lines->template cells<Cell>();
  }

  // `area` in the image itself if it lies there, or else a copy in `room`.
  static View<const Cell> cells_at(const Tile& tile, const Rect& area, View<Cell> room) {
    if (area.within(tile.canvas.area()) == area) {
      return View<const Cell>{tile.image, tile.canvas.width}.moved(area.top, area.left);
    }
    gather_cells(tile.image, tile.canvas.width, 1, tile.canvas, area, room);
    return {room.origin, room.pitch};
  }

  // A strip's worth of a channel's cells, about there, to fetch ahead; null where that cannot help.
  View<const Cell> strip_near(const Cell* channel, const Tile& tile, Index top, Index left) const {
    const Canvas& canvas = tile.canvas;
    // Rows that are a large power of two apart share cache sets, and would push each other out.
    constexpr Index kCacheBytes = Index{1} << 20;
    if ((canvas.width & -canvas.width) * down_.length * Index{sizeof(Cell)} > kCacheBytes) return {};
    if (canvas.height < down_.length || left < 0 || left + strip_width_ > canvas.width) return {};
    return View<const Cell>{channel, canvas.width}.moved(std::clamp<Index>(top, 0, canvas.height - down_.length), left);
  }

  // Values are also transformed down the strips, while those are in the cache.
  Survey load(const Tile& tile, Reading reading, double grain, View<Cell> strips) {
    std::vector<Survey> parts(3 * strips_);
    workers_.for_each(strips_, tile.threads, [&](Index strip, int) {
      const Index top = tile.sums.top - tiles_.down.before;
      const Index left = tile.sums.left - tiles_.across.before + strip * strip_width_;
      const std::array cuts{top, std::clamp<Index>(0, top, top + down_.length),
                            std::min(top + down_.length, tile.canvas.height), top + down_.length};
      for (Index part = 0; part < 3; ++part) {
        const Rect area{cuts[part], cuts[part + 1], left, left + strip_width_};
        if (area.empty()) continue;
        Cell* to = strips.row(strip) + (area.top - top) * strip_width_;
        parts[3 * strip + part] = kernels_.load(reading, static_cast<Cell>(grain),
                                                cells_at(tile, area, {to, strip_width_}), area.height(), to);
      }
      if (reading != Reading::values) return;
      kernels_.forward(down_, strips.row(strip), strip_near(tile.image, tile, top, left + strip_width_));
    });
    return std::accumulate(parts.begin(), parts.end(), Survey(), [](const Survey& a, const Survey& b) {
      return Survey{std::max(a.largest, b.largest), a.marked + b.marked, a.infinite + b.infinite};
    });
  }

  void filter_lines(const Tile& tile, View<Cell> strips, const Cell* spectrum) {
    const Buffer room = room_for(tile.threads * line_cells());
    workers_.for_each(lines_, tile.threads, [&](Index index, int thread) {
      Cell* line = room.cells<Cell>() + thread * line_cells();
      kernels_.to_line(down_, index * kernels_.lanes, strips, strips_, line);
      kernels_.filter(across_, spectrum + index * line_cells(), line);
      kernels_.from_line(down_, index * kernels_.lanes, strips, strips_, line);
    });
  }

  // Turns marks into the number of them under each cell's stencil.
  void count_marks(const Tile& tile, View<Cell> marks) {
    workers_.for_each(strips_, tile.threads, [&](Index strip, int) { kernels_.forward(down_, marks.row(strip), {}); });
    filter_lines(tile, marks, spectrum(true));
    for_each_strip_of_sums(tile, [&](Index strip) { kernels_.inverse(down_, marks.row(strip), {}); });
  }

  Extremes store(const Tile& tile, View<Cell> strips, Index strip) const {
    const Index cols = cols_in(tile, strip);
    return kernels_.store(strips.row(strip), down_.length, cols == 0 ? 0 : tile.sums.height(), cols,
                          tile.result.moved(0, cols == 0 ? 0 : strip * strip_width_));
  }

  // Whether the cell's largest terms alone add up to `size`. If so, a small sum has cancelled, and tap by tap it would
  // be no better.
  bool has_terms_of(const Tile& tile, Index row, Index col, double size) const {
    const Canvas& canvas = tile.canvas;
    for (const Tap& tap : heaviest_) {
      const Index from_row = resolve(canvas.boundary.kind, row + tap.down, canvas.height);
      const Index from_col = resolve(canvas.boundary.kind, col + tap.right, canvas.width);
      const bool is_outside = from_row == kOutside || from_col == kOutside;
      size -=
          std::abs(tap.weight * (is_outside ? canvas.boundary.value : tile.image[from_row * canvas.width + from_col]));
      if (size <= 0) return true;
    }
    return false;
  }

  // Takes the sums at those places of a strip, which are in order, tap by tap; but not if their terms reach `enough`.
  void sum_directly(const Tile& tile, Index strip, std::span<const std::int32_t> places, double enough) const {
    if (places.empty()) return;
    const Index left = tile.sums.left + strip * strip_width_;
    const Rect area = Rect{places.front() / strip_width_, places.back() / strip_width_ + 1, 0, cols_in(tile, strip)}
                          .moved(tile.sums.top, left)
                          .grown(reach_);
    std::optional<Buffer> room;
    View<const Cell> cells;
    for (const Index place : places) {
      const Index row = place / strip_width_;
      const Index col = place % strip_width_;
      if (enough < HUGE_VAL && has_terms_of(tile, tile.sums.top + row, left + col, enough)) continue;
      if (!room) {
        room.emplace(room_for(area.height() * area.width()));
        cells = cells_at(tile, area, {room->cells<Cell>(), area.width()});
      }
      if (col == 0) check_interrupt();
      tile.result.row(row)[strip * strip_width_ + col] =
          kernels_.weigh(spans_, span_weights_.data(), cells.moved(row - places.front() / strip_width_, col));
    }
  }

  // Calls visit(place, sum) for each sum of a strip, and takes those directly for which it gives true.
  template <class Visit>
  void sum_directly_if(const Tile& tile, Index strip, Visit visit) const {
    std::vector<std::int32_t> places;
    for (Index row = 0; row < tile.sums.height(); ++row) {
      for (Index col = 0; col < cols_in(tile, strip); ++col) {
        const auto place = static_cast<std::int32_t>(row * strip_width_ + col);
        if (visit(place, tile.result.row(row)[strip * strip_width_ + col])) places.push_back(place);
      }
    }
    sum_directly(tile, strip, places, HUGE_VAL);
  }

  // Sums that can be exact: where `marks` is 0 they are multiples of `step`.
  struct Grid {
    std::optional<Buffer> marks;
    double step = 0;
  };

  // Empty unless the cells so read leave room for a stencil with no mark under it.
  Grid grid_of(const Tile& tile, Reading reading, double grain) {
    Grid grid{new_strips(), reading == Reading::off_grid ? grain * unit_ : 0};
    const double marked = load(tile, reading, grain, strips_in(*grid.marks)).marked;
    if (marked == 0) return grid;
    // A periodic image may lie under the stencil more than once.
    const bool wraps = reach_.up + reach_.down >= down_.length || reach_.left + reach_.right >= across_.length;
    if (static_cast<double>(tiles_.cells() - (wraps ? 1 : std::ssize(taps_))) < marked) return {};
    count_marks(tile, strips_in(*grid.marks));
    return grid;
  }

  // Gives false if the sums need f64.
  bool sum_finite(const Tile& tile, View<Cell> strips, double largest) {
    Grid grid;
    if (unit_ != 0) {
      const double grain = std::exp2(std::ceil(std::log2(largest * total_weight_ / unit_ / kMostSteps)));
      grid = grid_of(tile, Reading::off_grid, kIsSingle ? std::min(grain, 1.0) : grain);
      if (kIsSingle && grid.marks && grain > 1) return false;
    }
    filter_lines(tile, strips, spectrum(false));
    std::vector<Extremes> sizes(strips_);
    workers_.for_each(strips_, tile.threads, [&](Index strip, int) {
      const Cell* channel = tile.result.moved(-tile.sums.top, -tile.sums.left).origin;
      kernels_.inverse(down_, strips.row(strip),
                       strip_near(channel, tile, tile.sums.top, tile.sums.left + strip * strip_width_));
      sizes[strip] = store(tile, strips, strip);
    });
    const double scale = weight_norm_ * largest + std::ranges::max(sizes, {}, &Extremes::largest).largest;
    const auto doubt = static_cast<Cell>(kDoubtful * scale);
    const auto review = [&](Index strip, std::int32_t* places) {
      if (!grid.marks && sizes[strip].least >= doubt) return Index{0};
      return kernels_.review(strips.row(strip), grid.marks ? strips_in(*grid.marks).row(strip) : nullptr,
                             tile.sums.height(), cols_in(tile, strip), static_cast<Cell>(grid.step), doubt, places);
    };

    std::atomic<Index> doubtful = 0;
    if (!grid.marks) {
      for_each_strip_of_sums(tile, [&](Index strip) { doubtful += review(strip, nullptr); });
      if (doubtful == 0) return true;
      const double direct_cost = 2 * static_cast<double>(doubtful * std::ssize(span_weights_));
      if (direct_cost > kTapsPerTileCell * static_cast<double>(tiles_.cells()))
        grid = grid_of(tile, Reading::not_zero, 1);
    }
    for_each_strip_of_sums(tile, [&](Index strip) {
      const Buffer room = room_for(strip_cells());
      const std::span places(room.cells<std::int32_t>(), review(strip, room.cells<std::int32_t>()));
      if (grid.marks) store(tile, strips, strip);
      sum_directly(tile, strip, places, doubt);
    });
    return true;
  }

  // Likewise.
  bool sum_tile(const Tile& tile) {
    const Buffer buffer = new_strips();
    const View<Cell> strips = strips_in(buffer);
    const Survey survey = load(tile, Reading::values, 1, strips);
    const auto [least, most] = std::minmax({survey.largest, total_weight_, survey.largest * total_weight_});
    if (survey.largest == 0) {
      for (Index row = 0; row < tile.sums.height(); ++row)
        std::fill_n(tile.result.row(row), tile.sums.width(), Cell{0});
    } else if (least < 1 / kLargest || most > kLargest) {
      if (kIsSingle) return false;
      for_each_strip_of_sums(tile,
                             [&](Index strip) { sum_directly_if(tile, strip, [](Index, Cell&) { return true; }); });
      return true;
    } else if (!sum_finite(tile, strips, survey.largest)) {
      return false;
    }
    if (survey.marked == 0) return true;

    const bool has_infinity = load(tile, Reading::not_finite, 1, strips).infinite > 0;
    count_marks(tile, strips);
    for_each_strip_of_sums(tile, [&](Index strip) {
      sum_directly_if(tile, strip, [&](Index place, Cell& sum) {
        if (strips.row(strip)[place] < 0.5) return false;
        sum = std::numeric_limits<Cell>::quiet_NaN();
        return has_infinity;
      });
    });
    return true;
  }

  Workers& workers_;
  const FourierKernels<Cell>& kernels_;
  Taps taps_;
  Margin reach_;
  Tiles tiles_;
  Passes<Cell> down_;
  Passes<Cell> across_;
  Index strip_width_;
  Index strips_;
  Index lines_;
  double unit_;
  double total_weight_ = 0;
  double weight_norm_ = 0;
  Taps heaviest_;
  std::vector<Span> spans_;
  std::vector<Cell> span_weights_;
  std::array<Spectrum, 2> spectra_;  // Of the weights, and of a 1 for each.
};

}  // namespace

Tiles::Tiles(const Shape& shape, const Margin& reach, bool is_periodic)
    : down(cheapest_axis(shape.height, reach.up, reach.down, is_periodic, 2, kWidestStrip)),
      across(cheapest_axis(shape.width, reach.left, reach.right, is_periodic, kWidestStrip, kWidestStrip / 4)) {}

double Tiles::cost() const {
  return kTapsPerTileCell * static_cast<double>(down.tiles * (down.length + kWidestStrip)) *
         static_cast<double>(across.tiles * across.length);
}

std::unique_ptr<TiledSum> TiledSum::make(Workers& workers, const FourierTables& kernels, const Taps& taps,
                                         const Tiles& tiles, Precision precision) {
  return with_cell_type(precision, [&]<class Cell>(Cell) -> std::unique_ptr<TiledSum> {
    return std::make_unique<CellTiledSum<Cell>>(workers, std::get<FourierKernels<Cell>>(kernels), taps, tiles);
  });
}

}  // namespace cnum::cpu::wide
