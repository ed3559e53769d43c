// Histograms by atomic operations. The order of a sum is not fixed, which only its last bits in f64 can show.
#pragma once

#include <cstring>

#include "backends/cuda/kernels/primitive_calls.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

CNUM_DEVICE void add_to_bin(const Bins& call, Index bin, double value, double count) {
  atomic_add(call.counts + bin, count);
  if (call.reduction == Reduction::sum) return atomic_add(call.totals + bin, value);
  auto* const total = reinterpret_cast<Index*>(call.totals + bin);
  while (true) {
    const Index old_bits = load_fresh(total);
    double joined = 0;
    memcpy(&joined, &old_bits, sizeof joined);
    joined = folded(call.reduction, joined, value);
    Index new_bits = 0;
    memcpy(&new_bits, &joined, sizeof joined);
    if (new_bits == old_bits || replace_if(total, old_bits, new_bits)) return;
  }
}

CNUM_DEVICE void scatter_run(const Bins& call, Index first) {
  Index bin = -1;
  double total = 0;
  double count = 0;
  for (Index cell = first; cell < first + Bins::kRun && cell < call.cells; ++cell) {
    const auto own_bin = static_cast<Index>(load_cell<double>(call.indices, cell));
    const auto value = load_cell<double>(call.values, cell);
    if (own_bin != bin && bin >= 0) add_to_bin(call, bin, total, count);
    total = own_bin == bin ? folded(call.reduction, total, value) : value;
    count = own_bin == bin ? count + 1 : 1;
    bin = own_bin;
  }
  add_to_bin(call, bin, total, count);
}

CNUM_DEVICE void vote_from(const Bins& call, Index cell) {
  if (!(load_cell<double>(call.values, cell) > 0)) return;
  const Index distances = call.bins / Voting::kAngles;
  const auto col = static_cast<double>(take_digit(cell, call.width));
  for (Index angle = 0; angle < Voting::kAngles; ++angle) {
    const Index distance = call.normals[angle].distance(static_cast<double>(cell), col);
    atomic_add(call.counts + angle * distances + distances / 2 + distance, 1);
  }
}

CNUM_DEVICE void run(const Bins& call, const Thread& thread) {
  if (call.phase == Bins::Phase::vote)
    return for_own_cells(call.cells, thread, [&](Index cell) { vote_from(call, cell); });
  if (call.phase == Bins::Phase::scatter) {
    const Index runs = (call.cells + Bins::kRun - 1) / Bins::kRun;
    return for_own_cells(runs, thread, [&](Index run) { scatter_run(call, run * Bins::kRun); });
  }
  for_own_cells(call.bins, thread, [&](Index bin) {
    if (call.phase == Bins::Phase::clear) {
      call.totals[bin] = neutral_of(call.reduction);
      call.counts[bin] = 0;
    } else {
      const double count = call.counts[bin];
      const double total = call.normals != nullptr ? count : call.totals[bin];
      store_cell(call.result, bin, count == 0 ? 0 : call.averages ? total / count : total);
    }
  });
}

}  // namespace CNUM_KERNELS
