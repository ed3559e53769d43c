// Union and find without locks: a parent only ever moves to an earlier cell of the same region.
#pragma once

#include "backends/cuda/kernels/primitive_calls.h"
#include "backends/cuda/kernels/tensor.h"

namespace CNUM_KERNELS {

// Halves the path on its way. A parent that another thread has just lowered is still an ancestor.
CNUM_DEVICE Index root_of(Index* parents, Index cell) {
  for (Index parent = load_fresh(parents + cell); parent != cell; parent = load_fresh(parents + cell)) {
    const Index grandparent = load_fresh(parents + parent);
    if (grandparent != parent) atomic_min(parents + cell, grandparent);
    cell = grandparent;
  }
  return cell;
}

CNUM_DEVICE void join(Index* parents, Index a, Index b) {
  if (load_fresh(parents + b) < 0) return;
  while (true) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    if (a == b) return;
    const Index later = a < b ? b : a;
    if (replace_if(parents + later, later, a < b ? a : b)) return;
  }
}

CNUM_DEVICE void run(const Regions& call, const Thread& thread) {
  for_own_cells(call.cells, thread, [&](Index cell) {
    Index* const parents = call.parents;
    if (call.phase == Regions::Phase::plant) {
      parents[cell] = load_cell<double>(call.tags, cell) > 0 ? cell : -1;
    } else if (call.phase == Regions::Phase::mark) {
      call.numbers[cell] = parents[cell] == cell ? 1 : 0;
    } else if (call.phase == Regions::Phase::number) {
      const bool is_true = load_fresh(parents + cell) >= 0;
      store_cell(call.labels, cell, is_true ? static_cast<double>(call.numbers[root_of(parents, cell)] + 1) : 0);
    } else if (load_fresh(parents + cell) >= 0) {
      const Index col = cell % call.width;
      const Index above = cell - call.width;
      if (col > 0) join(parents, cell, cell - 1);
      if (above < 0) return;
      join(parents, cell, above);
      if (call.diagonal && col > 0) join(parents, cell, above - 1);
      if (call.diagonal && col + 1 < call.width) join(parents, cell, above + 1);
    }
  });
}

}  // namespace CNUM_KERNELS
