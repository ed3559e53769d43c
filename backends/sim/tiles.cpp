#include "backends/sim/tiles.h"

#include <algorithm>

namespace cnum::sim {
namespace {

// A shift along one axis. A block has a place along the axis, and one beside it.
class Shift {
 public:
  Shift(Processor& pe, const Tiles& tiles, const Stack& source, Axis axis)
      : pe_(pe),
        tiles_(tiles),
        source_(source),
        axis_(axis),
        size_(axis == Axis::down ? tiles.height : tiles.width),
        tile_(axis == Axis::down ? tiles.tile_height : tiles.tile_width),
        beside_(tiles.blocks() / tile_) {}

  Index size() const { return size_; }

  // `by` is within the image's size, and at most 1 if the edge repeats. The boundary is no mirror.
  Stack run(Index by, const Boundary& boundary) const {
    const bool fills_array = size_ == tile_ * pe_.side(axis_);
    const bool wraps = boundary.kind == Boundary::Kind::periodic && fills_array;
    Stack result = moved(by, wraps);
    if (wraps || (boundary.kind == Boundary::Kind::fixed && boundary.value == 0 && fills_array)) return result;
    const Index instead = boundary.kind == Boundary::Kind::periodic ? by - (by > 0 ? size_ : -size_) : 0;
    mend(result, first_past_edge(by), std::abs(by), instead, boundary);
    return result;
  }

  // The source shifted by `to` between mirrors, where `reached` is it shifted by `from`. What comes in at the edge
  // goes the other way, so each such line of cells is brought from the source by itself.
  Stack mirrored(const Stack& reached, Index from, Index to) const {
    Index by = (to - from) % (2 * size_);
    if (std::abs(by) > size_) by -= by > 0 ? 2 * size_ : -2 * size_;
    if (by == 0) return reached;
    Stack result = Shift(pe_, tiles_, reached, axis_).moved(by, false);
    constexpr Boundary kMirror{Boundary::Kind::zeroflux};
    for (Index line = first_past_edge(by), end = line + std::abs(by); line < end; ++line) {
      mend(result, line, 1, resolve(kMirror.kind, line + to, size_) - line, kMirror);
    }
    return result;
  }

 private:
  Stack moved(Index by, bool wraps) const {
    Stack result = pe_.stack(tiles_.blocks(), source_.bits(), Home::beside);
    for_places(0, tile_, by,
               [&](Index place, Index other) { result[block(place, other)] = brought(place, other, by, wraps); });
    return result;
  }

  // The first of the lines of cells that look past the image's edge.
  Index first_past_edge(Index by) const { return by > 0 ? size_ - by : 0; }

  // Gives `count` lines from `first` on the fixed value, or else the source's cells `instead` further on.
  void mend(const Stack& result, Index first, Index count, Index instead, const Boundary& boundary) const {
    for_places(first % tile_, std::min(count, tile_), instead, [&](Index place, Index other) {
      const Block past_edge = pe_.locate([&](Index row, Index col) {
        const Index at = (axis_ == Axis::down ? row : col) * tile_ + place;
        return at >= first && at < first + count;
      });
      if (boundary.kind == Boundary::Kind::fixed)
        return pe_.put(result[block(place, other)], past_edge, boundary.value);
      pe_.put(result[block(place, other)], past_edge, brought(place, other, instead, false));
    });
  }

  Index block(Index place, Index other) const {
    return axis_ == Axis::down ? place * tiles_.tile_width + other : other * tiles_.tile_width + place;
  }

  Index place_after(Index place, Index by) const { return resolve(Boundary::Kind::periodic, place + by, tile_); }

  Block brought(Index place, Index other, Index by, bool wraps) const {
    const Index from = place_after(place, by);
    return pe_.hop(source_[block(from, other)], axis_, (from - place - by) / tile_, wraps);
  }

  // Visits `count` places from `first` on, going round the tile, in runs whose blocks hop equally far for `by`.
  void for_places(Index first, Index count, Index by, const std::function<void(Index, Index)>& visit) const {
    while (count > 0) {
      const Index run = std::min({count, tile_ - first, tile_ - place_after(first, by)});
      pe_.repeat(run * beside_, [&](Index i) { visit(first + i / beside_, i % beside_); });
      first = (first + run) % tile_;
      count -= run;
    }
  }

  Processor& pe_;
  const Tiles& tiles_;
  const Stack& source_;
  Axis axis_;
  Index size_;
  Index tile_;
  Index beside_;
};

// Goes outward from 0 on both sides.
std::map<Index, Stack> walk(Processor& pe, const Tiles& tiles, const Stack& source, Axis axis,
                            const std::set<Index>& places, const Boundary& boundary) {
  std::map<Index, Stack> reached{{0, source}};
  Index last = 0;
  const auto go_to = [&](Index place) {
    reached.emplace(place, boundary.kind == Boundary::Kind::zeroflux
                               ? Shift(pe, tiles, source, axis).mirrored(reached.at(last), last, place)
                               : shifted(pe, tiles, reached.at(last), axis, place - last, boundary));
    last = place;
  };
  std::for_each(places.upper_bound(0), places.end(), go_to);
  last = 0;
  std::for_each(std::reverse_iterator(places.lower_bound(0)), places.rend(), go_to);
  return reached;
}

}  // namespace

Tiles Tiles::of_image(Processor& pe, Index height, Index width, Grid multiple) {
  const Grid grid = pe.use(pe.machine().grid_for(height, width));
  const auto side = [](Index least, Index unit) { return least < unit ? least : divide_up(least, unit) * unit; };
  return {grid,
          height,
          width,
          height * width,
          side(divide_up(height, grid.rows), multiple.rows),
          side(divide_up(width, grid.cols), multiple.cols)};
}

Tiles Tiles::of_cells(Processor& pe, Index cells) {
  const Grid grid = pe.use(pe.machine().grid_for(1, cells));
  const Index blocks = divide_up(cells, grid.pes());
  return {grid, 0, grid.pes(), cells, blocks, 1};
}

Index Tiles::cell(Index block, Index row, Index col) const {
  if (height == 0) {
    const Index at = block * width + row * grid.cols + col;
    return at < cells ? at : kOutside;
  }
  row = row * tile_height + block / tile_width;
  col = col * tile_width + block % tile_width;
  return row < height && col < width ? row * width + col : kOutside;
}

Placement Tiles::from(Index first) const {
  return [tiles = *this, first](Index block, Index row, Index col) {
    const Index at = tiles.cell(block, row, col);
    return at == kOutside ? kOutside : first + at;
  };
}

Stack shifted(Processor& pe, const Tiles& tiles, const Stack& source, Axis axis, Index by, const Boundary& boundary) {
  const Shift shift(pe, tiles, source, axis);
  if (boundary.kind == Boundary::Kind::zeroflux) return shift.mirrored(source, 0, by);
  by = boundary.kind == Boundary::Kind::periodic ? by % shift.size() : std::clamp(by, -shift.size(), shift.size());
  if (by == 0) return source;
  if (boundary.kind != Boundary::Kind::nearest) return shift.run(by, boundary);
  Stack result = source;
  pe.repeat(std::abs(by), [&](Index) { result = Shift(pe, tiles, result, axis).run(by > 0 ? 1 : -1, boundary); });
  return result;
}

std::map<Offset, Stack> neighbours(Processor& pe, const Tiles& tiles, const Stack& source,
                                   const std::set<Offset>& offsets, const Boundary& boundary) {
  std::set<Index> columns;
  std::map<Index, std::set<Index>> rows_of_column;
  for (const auto& [down, right] : offsets) {
    columns.insert(right);
    rows_of_column[right].insert(down);
  }
  std::map<Offset, Stack> result;
  for (const auto& [right, column] : walk(pe, tiles, source, Axis::across, columns, boundary)) {
    for (const auto& [down, stack] : walk(pe, tiles, column, Axis::down, rows_of_column[right], boundary)) {
      result.emplace(Offset(down, right), stack);
    }
  }
  return result;
}

Stack for_blocks(Processor& pe, Index size, int bits, Home home, const std::function<Block(Index)>& block) {
  Stack result = pe.stack(size, bits, home);
  pe.repeat(size, [&](Index i) { result[i].words = block(i).words; });
  return result;
}

}  // namespace cnum::sim
