#include "backends/ref/primitives.h"

#include <cmath>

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
    if (!(tags.sample(y, x, {}) > 0) || labels.at(y, x) != 0) continue;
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
