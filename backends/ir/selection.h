#pragma once

#include <cmath>
#include <optional>

#include "backends/base/array.h"

namespace cnum {

// A table with a row (row, col, value) for each cell whose tag is positive, in reading order. Both arrays have one
// channel, the same size and the table's precision, which holds every row and column number exactly. The
// result is null if no cell is tagged, as an array cannot be empty.
struct Selection {
  static constexpr Index kColumns = 3;

  ArrayPtr values;
  ArrayPtr tags;
  // At least 1: only so many rows, the largest value first. NaN comes last, and ties keep reading order.
  std::optional<Index> top;

  // Of the table, if that many cells are tagged; at least one is. Throws as check_limits() does.
  Shape table_shape(Index tagged) const {
    const Shape shape{top && *top < tagged ? *top : tagged, kColumns};
    check_limits(shape);
    return shape;
  }
  ArraySlots arrays() { return {&values, &tags}; }
};

// Whether `a` comes before `b` under `top`.
inline bool outranks(double a, double b) { return a > b || (std::isnan(b) && !std::isnan(a)); }

}  // namespace cnum
