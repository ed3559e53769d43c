// Moves cells between arrays and scratch memory. All that the CPU back ends know of boundaries is here.
#pragma once

#include <algorithm>
#include <variant>

#include "backends/cpu/geometry.h"
#include "backends/cpu/host_array.h"
#include "backends/ir/networks.h"

namespace cnum::cpu {

// As std::fill_n(), in groups that -O2 makes vector stores of.
template <class Cell>
void fill_cells(Cell* out, Index count, Cell value) {
  constexpr Index kGroup = 8;
  for (; count >= kGroup; count -= kGroup) out = std::fill_n(out, kGroup, value);
  std::fill_n(out, count, value);
}

// Columns whose cells lie evenly apart in the image: forward, backward in a mirror, or all at one place.
struct ColumnRun {
  Index direction;
  Index count;
};

// The run that starts at `col`. It may go past `end`.
inline ColumnRun column_run(const Canvas& canvas, Index col, Index end) {
  using Kind = Boundary::Kind;
  const Kind kind = canvas.boundary.kind;
  if (col >= 0 && col < canvas.width) return {1, canvas.width - col};
  if (kind == Kind::fixed || kind == Kind::nearest) return {0, (col < 0 ? 0 : end) - col};
  const Index from = resolve(kind, col, canvas.width);
  const bool is_mirrored = kind == Kind::zeroflux && resolve(Kind::periodic, col, 2 * canvas.width) != from;
  return is_mirrored ? ColumnRun{-1, from + 1} : ColumnRun{1, canvas.width - from};
}

// Reads `area`, which may lie anywhere, from cells that are `row_step` and `col_step` apart.
template <class Stored, class Cell>
void gather_cells(const Stored* cells, Index row_step, Index col_step, const Canvas& canvas, const Rect& area,
                  View<Cell> to) {
  const Boundary::Kind kind = canvas.boundary.kind;
  for (Index col = area.left; col < area.right;) {
    const Index from_col = resolve(kind, col, canvas.width);
    const ColumnRun run = column_run(canvas, col, area.right);
    const Index count = std::min(run.count, area.right - col);
    const Index step = run.direction * col_step;
    for (Index row = area.top; row < area.bottom; ++row) {
      Cell* out = to.row(row - area.top) + (col - area.left);
      const Index from_row = resolve(kind, row, canvas.height);
      if (from_row == kOutside || from_col == kOutside) {
        fill_cells(out, count, static_cast<Cell>(canvas.boundary.value));
        continue;
      }
      const Stored* in = cells + from_row * row_step + from_col * col_step;
      if (step == 0) {
        fill_cells(out, count, static_cast<Cell>(*in));
      } else if (step == 1 && count > 1) {
        std::copy_n(in, count, out);
      } else {
        for (Index i = 0; i < count; ++i) out[i] = static_cast<Cell>(in[i * step]);
      }
    }
    col += count;
  }
}

// Copies `area` of one channel to `to`, with what the boundary gives outside the image.
template <class Cell>
void gather(const Field& field, Index channel, const Canvas& canvas, const Rect& area, View<Cell> to) {
  if (const auto* number = std::get_if<double>(&field)) return gather_cells(number, 0, 0, canvas, area, to);
  const HostArray& array = HostArray::of(std::get<ArrayPtr>(field));
  with_cell_type(array.precision(), [&]<class Stored>(Stored) {
    gather_cells(array.channel<Stored>(channel), canvas.row_step(), canvas.col_step(), canvas, area, to);
  });
}

// Copies `from` to `area`, inside the image, of one channel.
template <class Cell>
void scatter(View<Cell> from, const Canvas& canvas, const Rect& area, HostArray& array, Index channel) {
  const Index step = canvas.col_step();
  for (Index row = area.top; row < area.bottom; ++row) {
    const Cell* in = from.row(row - area.top);
    Cell* out = array.channel<Cell>(channel) + row * canvas.row_step() + area.left * step;
    if (step == 1) {
      std::copy_n(in, area.width(), out);
    } else {
      for (Index i = 0; i < area.width(); ++i) out[i * step] = in[i];
    }
  }
}

// `cells` starts at the corner of `known`. Fills the rest of `wanted`, which is outside the image, by the boundary.
// The cells that stand for those places must be in the same memory, if not in `known`.
template <class Cell>
void fill_halo(View<Cell> cells, const Rect& known, const Rect& wanted, const Canvas& canvas) {
  const auto fixed = static_cast<Cell>(canvas.boundary.value);
  const auto fill_column = [&](Index col) {
    const Index from = resolve(canvas.boundary.kind, col, canvas.width);
    Cell* out = cells.origin + (col - known.left);
    const Cell* in = from == kOutside ? &fixed : out + (from - col);
    const Index in_pitch = from == kOutside ? 0 : cells.pitch;
#pragma GCC unroll 4
    for (Index rows = known.height(); rows > 0; --rows, out += cells.pitch, in += in_pitch) *out = *in;
  };
  const auto fill_row = [&](Index row) {
    const Index from = resolve(canvas.boundary.kind, row, canvas.height);
    Cell* out = cells.row(row - known.top) + (wanted.left - known.left);
    if (from == kOutside) {
      fill_cells(out, wanted.width(), fixed);
    } else {
      std::copy_n(out + (from - row) * cells.pitch, wanted.width(), out);
    }
  };
  for (Index col = wanted.left; col < known.left; ++col) fill_column(col);
  for (Index col = known.right; col < wanted.right; ++col) fill_column(col);
  for (Index row = wanted.top; row < known.top; ++row) fill_row(row);
  for (Index row = known.bottom; row < wanted.bottom; ++row) fill_row(row);
}

}  // namespace cnum::cpu
