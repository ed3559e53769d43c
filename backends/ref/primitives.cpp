#include "backends/ref/primitives.h"

#include <cmath>

#include "backends/base/interrupts.h"
#include "backends/ref/grid.h"
#include "backends/ref/hopfield.h"
#include "backends/ref/layers.h"
#include "backends/ref/selection.h"
#include "backends/ref/tensors.h"

namespace cnum::ref {
namespace {

// Gives `number` to the true cell at (row, col), unless it has one, and to all that it is joined to.
void flood(const Labelling& operation, Index row, Index col, Index number, Grid& labels) {
  const Grid& tags = channel_of(operation.input, 0);
  std::vector<std::pair<Index, Index>> waiting{{row, col}};
  while (!waiting.empty()) {
    const auto [y, x] = waiting.back();
    waiting.pop_back();
    if (!(tags.sample(y, x, Boundary()) > 0) || labels.at(y, x) != 0) continue;
    labels.at(y, x) = static_cast<double>(number);
    for (const Index down : {-1, 0, 1}) {
      for (const Index right : {-1, 0, 1}) {
        if (operation.diagonal || down == 0 || right == 0) waiting.emplace_back(y + down, x + right);
      }
    }
  }
}

}  // namespace

ArrayPtr perform(const Labelling& operation) {
  const Grid& tags = channel_of(operation.input, 0);
  return array_of(operation.input->shape(), operation.input->precision(), [&](Index) {
    Grid labels(tags.height(), tags.width());
    Index regions = 0;
    for (Index row = 0; row < tags.height(); ++row) {
      for (Index col = 0; col < tags.width(); ++col) {
        if (tags.at(row, col) > 0 && labels.at(row, col) == 0) flood(operation, row, col, ++regions, labels);
      }
    }
    operation.check_count(regions);
    return labels;
  });
}

ArrayPtr perform(const Voting& operation) {
  const Grid& tags = channel_of(operation.input, 0);
  const Index middle = operation.middle();
  return array_of(operation.shape(), operation.input->precision(), [&](Index) {
    Grid votes(Voting::kAngles, operation.shape().width);
    for (Index cell = 0; cell < std::ssize(tags.cells()); ++cell) {
      if (!(tags.cells()[cell] > 0)) continue;
      const Index row = cell / tags.width();
      const Index col = cell % tags.width();
      for (Index angle = 0; angle < Voting::kAngles; ++angle) {
        const auto [cos, sin] = Voting::normals()[angle];
        ++votes.at(angle, middle + std::llround(static_cast<double>(col) * cos + static_cast<double>(row) * sin));
      }
    }
    return votes;
  });
}

ArrayPtr perform(const DistanceTransform& operation) {
  const Grid& tags = channel_of(operation.input, 0);
  Grid upright(tags.height(), tags.width(), HUGE_VAL);  // To the nearest false cell of the same column.
  for (const Index step : {1, -1}) {
    std::vector<double> runs(tags.width(), HUGE_VAL);
    for (Index row = step > 0 ? 0 : tags.height() - 1; row >= 0 && row < tags.height(); row += step) {
      for (Index col = 0; col < tags.width(); ++col) {
        runs[col] = tags.at(row, col) > 0 ? runs[col] + 1 : 0;
        upright.at(row, col) = std::min(upright.at(row, col), runs[col]);
      }
    }
  }
  const bool has_false = std::ranges::min(upright.cells()) == 0;
  return array_of(operation.input->shape(), operation.input->precision(), [&](Index) {
    return Grid::of(tags.height(), tags.width(), [&](Index row, Index col) {
      if (col == 0) check_interrupt();
      double least = HUGE_VAL;
      for (Index apart = 0; has_false && apart < tags.width() && static_cast<double>(apart * apart) < least; ++apart) {
        for (const Index other : {col - apart, col + apart}) {
          if (other < 0 || other >= tags.width()) continue;
          least = std::min(least, static_cast<double>(apart * apart) + upright.at(row, other) * upright.at(row, other));
        }
      }
      return std::sqrt(least);
    });
  });
}

ArrayPtr perform(const Measuring& operation) {
  enum Column : Index { kArea, kRow, kCol, kTop, kLeft, kHeight, kWidth };
  const Grid& labels = channel_of(operation.input, 0);
  return array_of({operation.regions, Measuring::kColumns}, operation.input->precision(), [&](Index) {
    Grid table(operation.regions, Measuring::kColumns);
    for (Index cell = 0; cell < std::ssize(labels.cells()); ++cell) {
      if (!(labels.cells()[cell] > 0)) continue;
      double* own = &table.at(static_cast<Index>(labels.cells()[cell]) - 1, 0);
      const std::array<Index, 2> place{cell / labels.width(), cell % labels.width()};
      for (int axis = 0; axis < 2; ++axis) {
        const auto line = static_cast<double>(place[axis]);
        const double end = std::max(own[kTop + axis] + own[kHeight + axis], line + 1);
        own[kRow + axis] += line;
        own[kTop + axis] = own[kArea] == 0 ? line : std::min(own[kTop + axis], line);
        own[kHeight + axis] = end - own[kTop + axis];
      }
      ++own[kArea];
    }
    for (Index region = 0; region < operation.regions; ++region) {
      for (const Column sum : {kRow, kCol}) table.at(region, sum) /= std::max(table.at(region, kArea), 1.0);
    }
    return table;
  });
}

ArrayPtr perform(const Scattering& operation) {
  Grid totals(operation.rows, 1);
  Grid counts(operation.rows, 1);
  for (Index cell = 0; cell < operation.values->shape().cells(); ++cell) {
    const auto row = static_cast<Index>(cell_of(operation.indices, cell));
    const double value = cell_of(operation.values, cell);
    totals.at(row, 0) = counts.at(row, 0)++ == 0 ? value : reduced(operation.reduction, totals.at(row, 0), value);
  }
  return array_of_cells({operation.rows, 1}, operation.values->precision(),
                        [&](Index row) { return operation.result(totals.at(row, 0), counts.at(row, 0)); });
}

ArrayPtr perform_on(Backend& ref, const Operation& operation) {
  return std::visit(
      [&](const auto& own) {
        if constexpr (requires { ref::perform(own); }) return ref::perform(own);
        return ref.Backend::perform(operation);
      },
      operation);
}

}  // namespace cnum::ref
