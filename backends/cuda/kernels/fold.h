// Reductions, in doubles and in an order that depends on the count alone.
#pragma once

#include "backends/cuda/kernels/calls.h"
#include "backends/cuda/kernels/platform.h"

namespace CNUM_KERNELS {

CNUM_DEVICE void run(const Fold& call, const Thread& thread) {
  auto* partials = static_cast<double*>(thread.shared());
  const int me = thread.index();
  const Index first = Index{thread.block()} * Fold::kSpan;
  double partial = neutral_of(call.reduction);
  for (Index i = first + me; i < first + Fold::kSpan && i < call.count; i += thread.threads()) {
    partial = folded(call.reduction, partial, call.values[i]);
  }
  partials[me] = partial;
  for (int half = thread.threads() / 2; half > 0; half /= 2) {
    thread.barrier();
    if (me < half) partials[me] = folded(call.reduction, partials[me], partials[me + half]);
  }
  if (me == 0) call.results[thread.block()] = partials[0];
}

}  // namespace CNUM_KERNELS
