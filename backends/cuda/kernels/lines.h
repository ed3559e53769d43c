// Folding and resampling lines, in doubles.
#pragma once

#include "backends/cuda/kernels/fold.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

// A thread's share of line (outer, inner): every groups.lanes-th cell from `first` to below `end`.
struct LineShare {
  CNUM_DEVICE LineShare(const LineGroups& groups, const Thread& thread)
      : lane(thread.index() / groups.abreast % groups.lanes) {
    Index group = thread.block();
    part = take_digit(group, groups.parts);
    const int own = thread.index() / (groups.abreast * groups.lanes) * groups.abreast + thread.index() % groups.abreast;
    outer = group * (LineGroups::kThreads / groups.lanes) + own;
    inner = take_digit(outer, groups.inner);
    first = part * groups.span + lane;
    end = outer < groups.outer ? std::min((part + 1) * groups.span, groups.length) : 0;
  }

  // Folds the partial results of the part's threads, and stores the whole.
  CNUM_DEVICE void finish(const LineGroups& groups, Reduction reduction, double partial, const Thread& thread) const {
    auto* partials = static_cast<double*>(thread.shared()) + thread.index();
    *partials = partial;
    for (int half = groups.lanes / 2; half > 0; half /= 2) {
      thread.barrier();
      if (lane < half) *partials = folded(reduction, *partials, partials[Index{half} * groups.abreast]);
    }
    if (lane != 0 || outer >= groups.outer) return;
    store_cell(groups.result, (outer * groups.parts + part) * groups.inner + inner, *partials / groups.divisor);
  }

  int lane;
  Index part;
  Index outer;
  Index inner;
  Index first;
  Index end;
};

CNUM_DEVICE void run(const FoldLines& call, const Thread& thread) {
  const LineGroups& groups = call.groups;
  const LineShare share(groups, thread);
  const Index start = share.outer * groups.length * groups.inner + share.inner;
  double partial = neutral_of(call.reduction);
  for (Index at = share.first; at < share.end; at += groups.lanes) {
    partial = folded(call.reduction, partial, load_cell<double>(call.lines, start + at * groups.inner));
  }
  share.finish(groups, call.reduction, partial, thread);
}

CNUM_DEVICE void run(const Resample& call, const Thread& thread) {
  for_own_cells(call.cells, thread, [&](Index cell) {
    Index outer = cell;
    const Index inner = take_digit(outer, call.inner);
    const Index first = take_digit(outer, call.new_length) * call.taps;
    double sum = 0;
    for (Index tap = first; tap < first + call.taps; ++tap) {
      const double weight = call.weights[static_cast<int>(tap)];
      if (weight == 0) continue;
      const Index at = outer * call.length + call.places[static_cast<int>(tap)];
      sum = std::fma(weight, load_cell<double>(call.lines, at * call.inner + inner), sum);
    }
    store_cell(call.result, cell, sum);
  });
}

}  // namespace CNUM_KERNELS
