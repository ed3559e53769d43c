// A box is copied a tile of its plane at a time.
#include <utility>

#include "backends/cpu/tensors/tensors.h"
#include "backends/ir/tensor_geometry.h"

namespace cnum::cpu {
namespace {

using Axis = Box::Axis;

constexpr Index kTileSide = 64;
constexpr Index kTileCells = kTileSide * kTileSide;
constexpr Index kShortRun = 8;  // A loop over fewer cells costs more than they do.

template <class From, class To>
void copy_run(const From* from, To* to, const Axis& run) {
  if (run.to == 1 && run.from == 1) {
    std::copy_n(from, run.side, to);
  } else if (run.to == 1 && run.from == 0) {
    std::fill_n(to, run.side, static_cast<To>(*from));
  } else {
#pragma GCC unroll 4
    for (Index i = 0; i < run.side; ++i) to[i * run.to] = static_cast<To>(from[i * run.from]);
  }
}

template <class From, class To>
void copy_tile(const From* from, To* to, Axis rows, Axis cols) {
  if (cols.side < std::min(kShortRun, rows.side)) std::swap(rows, cols);
  for (Index row = 0; row < rows.side; ++row) copy_run(from + row * rows.from, to + row * rows.to, cols);
}

// By way of a copy, so that both arrays are met in runs: rows a power of two apart would evict each other.
template <class From, class To>
void transpose_tile(const From* from, To* to, Axis rows, Axis cols) {
  To tile[kTileCells];
  copy_tile(from, tile, {cols.side, cols.from, kTileSide}, {rows.side, rows.from, 1});
  for (Index row = 0; row < rows.side; ++row) {
    for (Index col = 0; col < cols.side; ++col) to[row * rows.to + col * cols.to] = tile[col * kTileSide + row];
  }
}

// Counts through the cells of a box in reading order.
class Odometer {
 public:
  Odometer(const std::vector<Axis>& axes, Index number) : axes_(axes), digits_(axes.size()) {
    for (std::size_t i = axes.size(); i-- > 0; number /= axes[i].side) turn(i, number % axes[i].side);
  }

  void advance() {
    for (std::size_t i = axes_.size(); i-- > 0;) {
      if (digits_[i] + 1 < axes_[i].side) return turn(i, 1);
      turn(i, -digits_[i]);
    }
  }

  Index from() const { return from_; }
  Index to() const { return to_; }
  Index row() const { return digits_[digits_.size() - 2]; }
  Index col() const { return digits_.back(); }

 private:
  void turn(std::size_t axis, Index steps) {
    digits_[axis] += steps;
    from_ += steps * axes_[axis].from;
    to_ += steps * axes_[axis].to;
  }

  const std::vector<Axis>& axes_;
  std::vector<Index> digits_;
  Index from_ = 0;
  Index to_ = 0;
};

Axis in_steps_of(const Axis& axis, Index step) {
  return {divide_up(axis.side, step), axis.from * step, axis.to * step};
}

Axis part_of(const Axis& axis, Index step, Index number) {
  return {std::min(step, axis.side - number * step), axis.from, axis.to};
}

template <class From, class To>
void copy_box(Workers& workers, const Box& box, const From* from, To* to) {
  const bool staged = box.transposes() && std::min(box.rows().side, box.cols().side) >= kShortRun;
  const Index most_cols = staged ? kTileSide : kTileCells / (box.transposes() ? kShortRun : 1);
  const Index width = std::min(box.cols().side, most_cols);
  const Index height = std::min(box.rows().side, staged ? kTileSide : kTileCells / width);
  const auto copy = staged ? transpose_tile<From, To> : copy_tile<From, To>;
  Box tiles = box;
  tiles.axes[box.axes.size() - 2] = in_steps_of(box.rows(), height);
  tiles.axes.back() = in_steps_of(box.cols(), width);
  share_ranges(workers, tiles.cells(), height * width * kMoveCost, [&](Index first, Index end) {
    Odometer tile(tiles.axes, first);
    for (Index number = first; number < end; ++number, tile.advance()) {
      copy(from + tile.from(), to + tile.to(), part_of(box.rows(), height, tile.row()),
           part_of(box.cols(), width, tile.col()));
    }
  });
}

}  // namespace

ArrayPtr Tensors::perform(const Rearrangement& operation) const {
  auto result = std::make_shared<HostArray>(operation.shape, operation.precision);
  with_cell_type(operation.precision, [&]<class To>(To) {
    To* cells = result->channel<To>(0);
    if (operation.fill) {
      share_ranges(context_.workers(), operation.shape.cells(), kMoveCost, [&](Index first, Index end) {
        std::fill(cells + first, cells + end, static_cast<To>(*operation.fill));
      });
    }
    for (const Rearrangement::Piece& piece : operation.pieces) {
      const Box box(piece);
      with_cell_type(piece.source->precision(), [&]<class From>(From) {
        copy_box(context_.workers(), box, HostArray::of(piece.source).channel<From>(0) + box.from, cells + box.to);
      });
    }
  });
  return result;
}

}  // namespace cnum::cpu
