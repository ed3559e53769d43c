// How far from a cell a rule's gates are needed.
#pragma once

#include <algorithm>
#include <climits>

#include "backends/ir/bits/rule.h"

namespace cnum::ir::bits {

// The shifts at which a gate is read, along one axis.
struct Span {
  Index low = INT_MAX;
  Index high = INT_MIN;

  bool is_empty() const { return low > high; }
  void cover(const Span& other, Index shift) {
    low = std::min(low, other.low + shift);
    high = std::max(high, other.high + shift);
  }
  bool operator==(const Span&) const = default;
};

// For each gate, where a shift is down * `per_row` + right * `per_col`. Empty if the pass does not need it.
std::vector<Span> spans_of(const Circuit& circuit, const Pass& pass, Index per_row, Index per_col);

// The most rows and columns from a cell, to either side, at which a plane is read.
struct Reach {
  int rows = 0;
  int cols = 0;
};

Reach reach_of(const Circuit& circuit, const Pass& pass);
// Of the pass that reads farthest.
Reach halo_of(const Rule& rule);

}  // namespace cnum::ir::bits
