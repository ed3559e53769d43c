// A pass of Hopfield recall.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

template <class Real>
CNUM_DEVICE void run(const Spins<Real>& call, const Thread& thread) {
  const Index cell = Index{thread.block()} * thread.threads() + thread.index();
  if (cell < call.pass.cells) call.pass.next[cell] = static_cast<Real>(call.pass.spin(cell));
}

// Few cells change, so the threads try a window of cells at once. All is right up to the first that changes; the sums
// follow that one, and the next window starts after it.
template <class Real>
CNUM_DEVICE void run(const SpinsInTurn<Real>& call, const Thread& thread) {
  const RecallCells<Real>& pass = call.pass;
  auto* changes_to = static_cast<Real*>(thread.shared());  // 0 for a cell that stays.
  const int me = thread.index();
  for (Index start = 0; start < pass.cells;) {
    const Index mine = start + me;
    changes_to[me] = 0;
    if (mine < pass.cells) {
      const auto spin = static_cast<Real>(pass.spin(mine));
      pass.next[mine] = spin;  // A later window writes it again if it was tried too soon.
      if (spin != pass.state[mine]) changes_to[me] = spin;
    }
    if (thread.all(changes_to[me] == 0)) {
      start += thread.threads();
      continue;
    }
    const Index end = start + thread.threads() < pass.cells ? start + thread.threads() : pass.cells;
    Index cell = start;
    while (cell + 1 < end && changes_to[cell - start] == 0) ++cell;
    const double change = static_cast<double>(changes_to[cell - start]) - pass.state[cell];
    for (Index channel = me; channel < pass.channels; channel += thread.threads()) pass.follow(cell, change, channel);
    thread.barrier();
    start = cell + 1;
  }
}

}  // namespace CNUM_KERNELS
