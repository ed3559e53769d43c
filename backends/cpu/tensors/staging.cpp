#include "backends/cpu/tensors/staging.h"

#include <map>

namespace cnum::cpu {
namespace {

constexpr Index kStagedBytes = 192 << 10;  // With sums and weights, this stays in a second-level cache of 512 KiB.
constexpr Index kMaxTileCells = 4096;
constexpr Index kMinTileCells = 96;  // The longest run of sums that a kernel keeps in registers.

// `to` gets `count` cells of a row of `width`, from column `first` on and `stride` apart, with zeros outside the row.
template <class Cell>
void copy_padded(const Cell* row, Index width, Index first, Index stride, Index count, Cell* to) {
  const Index begin = std::min(count, divide_up(std::max<Index>(0, -first), stride));
  const Index end = std::clamp(divide_up(std::max<Index>(0, width - first), stride), begin, count);
  std::fill(to, to + begin, Cell{0});
  if (stride == 1 && begin < end) {
    std::copy(row + (first + begin), row + (first + end), to + begin);
  } else if (stride == 2) {  // Only a known stride is vectorised.
    for (Index i = begin; i < end; ++i) to[i] = row[first + 2 * i];
  } else {
    for (Index i = begin; i < end; ++i) to[i] = row[first + stride * i];
  }
  std::fill(to + end, to + count, Cell{0});
}

}  // namespace

Staging::Axis::Axis(const Window& window, Index positions) : stride(window.stride) {
  const Index most_shift = std::min(kMaxShift, positions / 2);  // Bounds the share of unused places.
  std::map<Index, Index> plane_of_phase;
  for (Index tap = 0; tap < window.size; ++tap) {
    const Index place = window.place(0, tap);
    auto [known, is_new] = plane_of_phase.try_emplace(tap * window.dilation % stride);
    Index& plane = known->second;
    if (is_new || (place - origins[plane]) / stride > most_shift) {
      plane = std::ssize(origins);
      origins.push_back(place);
    }
    taps.push_back({plane, (place - origins[plane]) / stride});
    halo = std::max(halo, taps.back().shift);
  }
}

Staging::Staging(const Window& rows, const Window& cols, const Shape& result, Index inputs, Index cell_bytes)
    : rows_(rows, result.height), cols_(cols, result.width), result_{0, result.height, 0, result.width} {
  const Index planes = std::max<Index>(1, inputs) * std::ssize(rows_.origins) * std::ssize(cols_.origins);
  const Index cells = std::clamp(kStagedBytes / cell_bytes / planes, kMinTileCells, kMaxTileCells);
  const Index least_height =
      std::min(result.height, 1 + 2 * rows_.halo);  // So that most staged rows are the tile's own.
  const Index most_width = std::max(kMinTileCells, cells / (least_height + rows_.halo));
  tile_width_ = divide_up(result.width, divide_up(result.width, most_width));
  const Index most_height = std::max(least_height, cells / pitch() - rows_.halo);
  tile_height_ = divide_up(result.height, divide_up(result.height, most_height));
  for (const Axis::Tap& row : rows_.taps) {
    for (const Axis::Tap& col : cols_.taps) {
      taps_.push_back((row.plane * std::ssize(cols_.origins) + col.plane) * plane_cells() + row.shift * pitch() +
                      col.shift);
    }
  }
}

Rect Staging::tile(Index index) const {
  const Index across = divide_up(result_.right, tile_width_);
  return Rect{0, tile_height_, 0, tile_width_}
      .moved(index / across * tile_height_, index % across * tile_width_)
      .within(result_);
}

template <class Cell>
void Staging::stage(const Cell* channel, const Shape& shape, const Rect& tile, Cell* staged) const {
  for (const Index top : rows_.origins) {
    for (const Index left : cols_.origins) {
      for (Index i = 0; i < tile.height() + rows_.halo; ++i) {
        const Index row = top + (tile.top + i) * rows_.stride;
        Cell* to = staged + i * pitch();
        if (row < 0 || row >= shape.height) {
          std::fill_n(to, pitch(), Cell{0});
        } else {
          copy_padded(channel + row * shape.width, shape.width, left + tile.left * cols_.stride, cols_.stride, pitch(),
                      to);
        }
      }
      staged += plane_cells();
    }
  }
}

template void Staging::stage(const float*, const Shape&, const Rect&, float*) const;
template void Staging::stage(const double*, const Shape&, const Rect&, double*) const;

}  // namespace cnum::cpu
