// Work on each cell of an image. An operation says what is meant, never how. The VM has checked it: each array has the
// operation's height and width, and either its channels or one, which then stands for each.
#pragma once

#include <limits>

#include "backends/base/array.h"
#include "backends/base/boundary.h"
#include "backends/base/random.h"
#include "backends/ir/minivm.h"

namespace cnum {

// An image computed cell by cell. Inputs may have either precision, and are converted as they are read.
struct Map {
  Shape shape;
  Precision precision = Precision::f32;
  minivm::Program program;
  Arrays inputs;
  Boundary boundary;
  bool may_flush = false;  // Whether denormal numbers, which some processors are slow on, may count as zero.
};

// A Map without its numbers and arrays: all that a plan for it may depend on.
struct MapForm {
  explicit MapForm(const Map& map)
      : shape(map.shape), precision(map.precision), boundary(map.boundary), graph(map.program) {}
  bool operator==(const MapForm&) const = default;

  Shape shape;
  Precision precision;
  Boundary boundary;
  minivm::Graph graph;
};

// One number from all cells of a Map. Sums are kept in doubles, in an order that no thread count changes. Any NaN
// among the cells gives NaN.
enum class Reduction : std::uint8_t { sum, min, max };

constexpr double neutral_of(Reduction reduction) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  if (reduction == Reduction::sum) return 0;
  return reduction == Reduction::min ? kInfinite : -kInfinite;
}

// Joins two partial results; NaN if either is.
constexpr double folded(Reduction reduction, double a, double b) {
  if (reduction == Reduction::sum) return a + b;
  const bool beats = reduction == Reduction::min ? b < a : b > a;
  return beats || b != b ? b : a;
}

// Cell i, in the order of cell_index(), is at(i) rounded.
struct Noise {
  enum class Distribution : std::uint8_t { uniform, normal };
  Shape shape;
  Precision precision = Precision::f32;
  Distribution distribution = Distribution::uniform;
  std::uint64_t key = 0;
  double offset = 0;
  double scale = 1;

  double at(Index cell) const {
    return offset + scale * (distribution == Distribution::uniform ? uniform_at(key, cell) : normal_at(key, cell));
  }
};

}  // namespace cnum
