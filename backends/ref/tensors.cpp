#include "backends/ref/tensors.h"

#include <algorithm>
#include <cmath>

#include "backends/ref/grid.h"

namespace cnum::ref {
namespace {

// Cell `at` of the line that holds result `cell`, if the result's lines have `new_length` cells.
double line_cell(const Lines& lines, Index cell, Index new_length, Index at) {
  const Index outer = cell / lines.inner / new_length;
  return cell_of(lines.array, (outer * lines.length + at) * lines.inner + cell % lines.inner);
}

double entry(const Product::Factor& factor, Index batch, Index line, Index depth) {
  return cell_of(factor.array, batch * factor.batch_stride + line * factor.stride + depth * factor.depth_stride);
}

// Where the cell that is `number` in the box's reading order lies.
Index place_of(const Walk& walk, const std::vector<Index>& sides, Index number) {
  Index place = walk.offset;
  for (std::size_t axis = sides.size(); axis-- > 0; number /= sides[axis]) {
    place += number % sides[axis] * walk.strides[axis];
  }
  return place;
}

}  // namespace

double reduced(Reduction reduction, double so_far, double cell) {
  if (reduction == Reduction::sum || std::isnan(so_far) || std::isnan(cell)) return so_far + cell;
  return reduction == Reduction::min ? std::min(so_far, cell) : std::max(so_far, cell);
}

ArrayPtr perform(const Rearrangement& operation) {
  Grid cells(1, operation.shape.cells(), operation.fill.value_or(NAN));
  for (const auto& [source, sides, from, to] : operation.pieces) {
    Index count = 1;
    for (const Index side : sides) count *= side;
    for (Index number = 0; number < count; ++number) {
      cells.at(0, place_of(to, sides, number)) = cell_of(source, place_of(from, sides, number));
    }
  }
  return array_of_cells(operation.shape, operation.precision, [&](Index cell) { return cells.at(0, cell); });
}

ArrayPtr perform(const LineReduction& operation) {
  return array_of_cells(operation.shape, operation.precision, [&](Index cell) {
    double result = line_cell(operation.lines, cell, 1, 0);
    for (Index at = 1; at < operation.lines.length; ++at) {
      result = reduced(operation.reduction, result, line_cell(operation.lines, cell, 1, at));
    }
    return result / operation.divisor;
  });
}

ArrayPtr perform(const Resampling& operation) {
  return array_of_cells(operation.shape, operation.precision, [&](Index cell) {
    const Index first = cell / operation.lines.inner % operation.new_length() * operation.taps;
    double sum = 0;
    for (Index tap = first; tap < first + operation.taps; ++tap) {
      if (operation.weights[tap] == 0) continue;
      sum += operation.weights[tap] * line_cell(operation.lines, cell, operation.new_length(), operation.places[tap]);
    }
    return sum;
  });
}

ArrayPtr perform(const Product& operation) {
  return array_of_cells(operation.shape, operation.precision, [&](Index cell) {
    const Index batch = cell / operation.cols / operation.rows;
    const Index row = cell / operation.cols % operation.rows;
    double sum = 0;
    for (Index k = 0; k < operation.depth; ++k) {
      sum += entry(operation.left, batch, row, k) * entry(operation.right, batch, cell % operation.cols, k);
    }
    return sum;
  });
}

}  // namespace cnum::ref
