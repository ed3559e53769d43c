// A thread for each window. Neighbouring windows share their cells through the first-level cache.
#pragma once

#include "backends/cuda/kernels/fold.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

CNUM_DEVICE void run(const Pool& call, const Thread& thread) {
  const Shape& input = call.input_shape;
  const Reduction reduction = call.kind == Pooling::Kind::max ? Reduction::max : Reduction::sum;
  for_own_cells(call.shape.channels * call.shape.height * call.shape.width, thread, [&](Index cell) {
    Index channel = cell;
    const Index col = take_digit(channel, call.shape.width);
    const Index row = take_digit(channel, call.shape.height);
    const TapRange rows = taps_within(call.rows, row, 0, input.height);
    const TapRange cols = taps_within(call.cols, col, 0, input.width);
    double total = neutral_of(reduction);
    for (Index down = rows.first; down < rows.end; ++down) {
      const Index start = (channel * input.height + call.rows.place(row, down)) * input.width;
      for (Index right = cols.first; right < cols.end; ++right) {
        total = folded(reduction, total, load_cell<double>(call.input, start + call.cols.place(col, right)));
      }
    }
    if (reduction == Reduction::sum) {
      const Index count =
          counted_taps(call.kind, call.rows, row, input.height) * counted_taps(call.kind, call.cols, col, input.width);
      if (count > 0) total /= static_cast<double>(count);
    }
    store_cell(call.result, cell, total);
  });
}

}  // namespace CNUM_KERNELS
