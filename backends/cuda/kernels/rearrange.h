// Copies of boxes. Neighbouring threads write neighbouring cells.
#pragma once

#include <utility>

#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

// Where the cell lies that is `number` in the reading order of the box's first `rank` axes.
struct BoxPlace {
  CNUM_DEVICE BoxPlace(const BoxArguments& box, int rank, Index number) {
    for (int i = rank - 1; i >= 0; --i) {
      const Box::Axis& axis = box.axes[i];
      const Index digit = number < axis.side ? std::exchange(number, 0) : take_digit(number, axis.side);
      from += digit * axis.from;
      to += digit * axis.to;
    }
  }

  Index from = 0;
  Index to = 0;
};

template <class Real>
CNUM_DEVICE void run(const Typed<Real, CopyBox>& typed_call, const Thread& thread) {
  const CopyBox& call = typed_call;
  for_own_cells(call.cells, thread, [&](Index cell) {
    const BoxPlace place(call, call.axes.count, cell);
    static_cast<Real*>(call.to)[place.to] =
        call.from.cells == nullptr ? call.fill.as<Real>() : load_cell<Real>(call.from, place.from);
  });
}

// A warp reads down a column of the tile and writes along a row.
template <class Real>
CNUM_DEVICE void run(const Typed<Real, TransposeBox>& typed_call, const Thread& thread) {
  const TransposeBox& call = typed_call;
  constexpr int kWarps = TransposeBox::kThreads / kWarp;
  const Box::Axis& rows = call.axes[call.axes.count - 2];
  const Box::Axis& cols = call.axes[call.axes.count - 1];
  Index number = thread.block();
  const Index left = take_digit(number, (cols.side + kWarp - 1) / kWarp) * kWarp;
  const Index top = take_digit(number, (rows.side + kWarp - 1) / kWarp) * kWarp;
  const BoxPlace plane(call, call.axes.count - 2, number);
  auto* tile = static_cast<Real*>(thread.shared());
  const int lane = thread.index() % kWarp;
  CNUM_UNROLL
  for (int k = 0; k < kWarp; k += kWarps) {
    const int col = k + thread.index() / kWarp;
    if (top + lane >= rows.side || left + col >= cols.side) continue;
    tile[lane * TransposeBox::kPitch + col] =
        load_cell<Real>(call.from, plane.from + (top + lane) * rows.from + (left + col) * cols.from);
  }
  thread.barrier();
  CNUM_UNROLL
  for (int k = 0; k < kWarp; k += kWarps) {
    const int row = k + thread.index() / kWarp;
    if (top + row >= rows.side || left + lane >= cols.side) continue;
    static_cast<Real*>(call.to)[plane.to + (top + row) * rows.to + (left + lane) * cols.to] =
        tile[row * TransposeBox::kPitch + lane];
  }
}

}  // namespace CNUM_KERNELS
