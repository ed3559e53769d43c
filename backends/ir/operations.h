// The operations that make one array from others. The caller has checked every side and place. Those declared here are
// what array machines have instructions for, and their result has their input's precision.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "backends/ir/hopfield.h"
#include "backends/ir/layers.h"
#include "backends/ir/selection.h"
#include "backends/ir/tensor_operations.h"

namespace cnum {

enum class Line : std::uint8_t { row, col };

// These treat each channel alike.

struct Transposition {
  ArrayPtr input;
  ArraySlots arrays() { return {&input}; }
};

// Every such line becomes a copy of line `index`.
struct Spreading {
  ArrayPtr input;
  Line line = Line::row;
  Index index = 0;
  ArraySlots arrays() { return {&input}; }
};

// Every cell gets the sum of its line.
struct Accumulation {
  ArrayPtr input;
  Line line = Line::row;
  ArraySlots arrays() { return {&input}; }
};

// The cells of `patch` that fall within `shape` when its corner is put at (top, left). The others are those of
// `canvas`, which is absent if there are none. Either may have one channel for all.
struct Overlay {
  Shape shape;
  ArrayPtr patch;
  ArrayPtr canvas;
  Index top = 0;
  Index left = 0;
  ArraySlots arrays() { return {&patch, &canvas}; }
};

// 1 where the bits `cares` of a whole number, in two's complement, are those of `ones`; else 0.
struct Matching {
  ArrayPtr input;
  std::uint64_t ones = 0;
  std::uint64_t cares = 0;
  ArraySlots arrays() { return {&input}; }
};

// These take one channel, and read its cells by truth.

// 1 at the first true cell in reading order, and 0 elsewhere.
struct FirstTrue {
  ArrayPtr input;
  ArraySlots arrays() { return {&input}; }
};

// Regions of true cells get 1, 2, ... in the reading order of their first cells; other cells get 0.
struct Labelling {
  ArrayPtr input;
  bool diagonal = true;  // Whether cells that meet at a corner are joined.

  // Throws Error if the result's precision cannot tell so many apart.
  void check_count(Index regions) const;
  ArraySlots arrays() { return {&input}; }
};

// Each true cell's Euclidean distance to the nearest false one of the image, which is infinite if there is none.
struct DistanceTransform {
  ArrayPtr input;
  ArraySlots arrays() { return {&input}; }
};

// Row k - 1 is of the cells that hold k: their count, their mean row and column, and the top, left, height and width of
// the box around them. It is all 0 if there are none. No cell holds more than `regions`, and each is whole.
struct Measuring {
  static constexpr Index kColumns = 7;

  ArrayPtr input;
  Index regions = 1;
  ArraySlots arrays() { return {&input}; }
};

// Hough's transform: for each whole degree, how many true cells lie on each line with that normal.
struct Voting {
  static constexpr Index kAngles = 180;

  struct Normal {
    double cos = 1;
    double sin = 0;

    // col cos + row sin, with halves away from 0.
    constexpr Index distance(double row, double col) const {
      const double exact = col * cos + row * sin;
      constexpr double kBelowHalf = 0.5 - 0x1p-54;  // With 0.5, the sum could round up to the next whole number.
      return static_cast<Index>(exact + (exact < 0 ? -kBelowHalf : kBelowHalf));
    }
  };

  ArrayPtr input;

  static const std::vector<Normal>& normals();
  // The result's column for a distance of 0: the image's diagonal, rounded up.
  Index middle() const;
  Shape shape() const { return {kAngles, 2 * middle() + 1}; }
  ArraySlots arrays() { return {&input}; }
};

// A column whose row k folds the values that have index k, in doubles. A row that gets none is 0, and a NaN wins.
struct Scattering {
  ArrayPtr values;
  ArrayPtr indices;  // Of the same shape and precision: whole numbers below `rows`.
  Index rows = 1;
  Reduction reduction = Reduction::sum;
  bool averages = false;  // Divides each sum by its count.

  // A row of the result, from the fold of its `count` values.
  constexpr double result(double total, double count) const {
    if (count == 0) return 0;
    return averages ? total / count : total;
  }
  ArraySlots arrays() { return {&values, &indices}; }
};

using Operation = std::variant<Rearrangement, LineReduction, Resampling, Product, Pooling, Selection, HopfieldTraining,
                               Transposition, Spreading, Accumulation, Overlay, Matching, FirstTrue, Labelling,
                               DistanceTransform, Measuring, Voting, Scattering, WeightGradient>;

}  // namespace cnum
