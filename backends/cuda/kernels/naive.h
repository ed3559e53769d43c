// The kernel that one would write first. The benchmark measures the tuned ones against it.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

CNUM_DEVICE void run(const NaiveStep& call, const Thread& thread) {
  const int side = call.side;
  const int cell = thread.block() * thread.threads() + thread.index();
  const int row = cell / side;
  const int col = cell % side;
  if (row >= side) return;
  const float x = call.state[cell];
  float rate = call.drive[cell] - x;
  CNUM_UNROLL
  for (int tap = 0; tap < 9; ++tap) {
    const int from_row = row + tap / 3 - 1;
    const int from_col = col + tap % 3 - 1;
    if (from_row < 0 || from_row >= side || from_col < 0 || from_col >= side) continue;
    rate = std::fma(call.feedback[tap], saturated(call.state[from_row * side + from_col]), rate);
  }
  call.next_state[cell] = std::fma(call.step, rate, x);
}

}  // namespace CNUM_KERNELS
