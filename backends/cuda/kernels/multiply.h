// Matrix products.
#pragma once

#include "backends/cuda/kernels/cells.h"
#include "backends/cuda/kernels/lines.h"

namespace CNUM_KERNELS {

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Dots>& typed_call, const Thread& thread) {
  const Dots& call = typed_call;
  const LineShare share(call.groups, thread);
  Index row = share.inner;
  const Index col = take_digit(row, call.cols);
  const Index left = share.outer * call.left.batch_stride + row * call.left.stride;
  const Index right = share.outer * call.right.batch_stride + col * call.right.stride;
  Real sum = 0;
  for (Index k = share.first; k < share.end; k += call.groups.lanes) {
    sum = std::fma(load_cell<Real>(call.left.tensor, left + k * call.left.depth_stride),
                   load_cell<Real>(call.right.tensor, right + k * call.right.depth_stride), sum);
  }
  share.finish(call.groups, Reduction::sum, sum, thread);
}

// Loads a slice of a factor's lines from cell `corner`, step after step, with zeros past `lines` and `depth`.
// Neighbouring threads follow the shorter stride.
template <class Real>
CNUM_DEVICE void load_slice(const Factor& factor, Index corner, Index lines, Index depth, const Thread& thread,
                            Real* slice) {
  const bool along_depth = factor.depth_stride < factor.stride;
  CNUM_UNROLL
  for (int first = 0; first < Multiply::kTile * Multiply::kSlice; first += Multiply::kThreads) {
    const int i = first + thread.index();
    const int line = along_depth ? i / Multiply::kSlice : i % Multiply::kTile;
    const int step = along_depth ? i % Multiply::kSlice : i / Multiply::kTile;
    const Index cell = corner + line * factor.stride + step * factor.depth_stride;
    slice[step * Multiply::kPitch + line] = line < lines && step < depth ? load_cell<Real>(factor.tensor, cell) : 0;
  }
}

template <class Real>
CNUM_DEVICE void run(const Typed<Real, Multiply>& typed_call, const Thread& thread) {
  const Multiply& call = typed_call;
  constexpr int kTile = Multiply::kTile;
  constexpr int kPatch = Multiply::kPatch;
  using Line = Pack<Real, kPatch>;
  Index matrix = thread.block();
  const Index left = take_digit(matrix, (call.cols + kTile - 1) / kTile) * kTile;
  const Index top = take_digit(matrix, (call.rows + kTile - 1) / kTile) * kTile;
  Index batch = matrix;
  const Index first = take_digit(batch, call.parts) * call.span;
  const Index end = std::min(first + call.span, call.depth);
  const int row = thread.index() / (kTile / kPatch) * kPatch;
  const int col = thread.index() % (kTile / kPatch) * kPatch;
  const bool has_results = top + row < call.rows && left + col < call.cols;
  auto* lefts = static_cast<Real*>(thread.shared());
  Real* rights = lefts + Index{Multiply::kSlice} * Multiply::kPitch;

  Line sums[kPatch] = {};
  for (Index k = first; k < end; k += Multiply::kSlice) {
    const auto corner = [&](const Factor& factor, Index line) {
      return batch * factor.batch_stride + line * factor.stride + k * factor.depth_stride;
    };
    if (k > first) thread.barrier();
    load_slice(call.left, corner(call.left, top), call.rows - top, end - k, thread, lefts);
    load_slice(call.right, corner(call.right, left), call.cols - left, end - k, thread, rights);
    thread.barrier();
    if (!has_results) continue;
    CNUM_UNROLL
    for (int step = 0; step < Multiply::kSlice; ++step) {
      const Line a = *reinterpret_cast<const Line*>(&lefts[step * Multiply::kPitch + row]);
      const Line b = *reinterpret_cast<const Line*>(&rights[step * Multiply::kPitch + col]);
      CNUM_UNROLL
      for (int i = 0; i < kPatch; ++i) {
        CNUM_UNROLL
        for (int j = 0; j < kPatch; ++j) sums[i].at[j] = std::fma(a.at[i], b.at[j], sums[i].at[j]);
      }
    }
  }
  CNUM_UNROLL
  for (int i = 0; i < kPatch; ++i) {
    CNUM_UNROLL
    for (int j = 0; j < kPatch; ++j) {
      if (top + row + i >= call.rows || left + col + j >= call.cols) continue;
      store_cell(call.result, (matrix * call.rows + top + row + i) * call.cols + left + col + j, sums[i].at[j]);
    }
  }
}

}  // namespace CNUM_KERNELS
