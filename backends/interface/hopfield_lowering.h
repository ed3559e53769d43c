// Hopfield memories through a back end's own products, maps and reductions. It adds one kernel, for a pass of recall.
#pragma once

#include <cstddef>
#include <functional>

#include "backends/interface/backend.h"

namespace cnum {

// A row for each channel of `left`, and a column for each of `right`: their inner products, in doubles. A channel has
// `depth` cells.
ArrayPtr inner_products(Backend& backend, const ArrayPtr& left, const ArrayPtr& right, Index depth);

ArrayPtr train_by_products(Backend& backend, const HopfieldTraining& training);

// The cells that a pass works on. In either form of net, sums[c] is channel c times the state: the overlap with a
// factor, or the field of a cell. So when cell i moves by d, sums[c] moves by d times cell i of channel c.
template <class Cell>
struct RecallCells {
  const Cell* net = nullptr;
  Index cells = 1;
  Index channels = 1;
  bool factored = true;
  double* sums = nullptr;
  const Cell* state = nullptr;
  Cell* next = nullptr;

  constexpr double spin(Index cell) const {
    if (!factored) return spin_for(sums[cell]);
    double field = 0;
    for (Index channel = 0; channel < channels; ++channel) {
      const double factor = net[channel * cells + cell];
      field += factor * (sums[channel] - factor * state[cell]);
    }
    return spin_for(field);
  }

  constexpr void follow(Index cell, double change, Index channel) const {
    sums[channel] += change * net[channel * cells + cell];
  }
};

// Gives the state after one pass. `sums` is in doubles, and is the pass's to overwrite.
using RecallPass = std::function<ArrayPtr(const ArrayPtr& state, const ArrayPtr& sums)>;

Recollection recall_by_passes(Backend& backend, const HopfieldRecall& recall, const RecallPass& pass);

}  // namespace cnum
