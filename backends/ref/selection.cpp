#include "backends/ref/selection.h"

#include <algorithm>
#include <array>

#include "backends/base/interrupts.h"
#include "backends/ref/grid.h"

namespace cnum::ref {

ArrayPtr perform(const Selection& operation) {
  using Row = std::array<double, Selection::kColumns>;
  const Grid& values = channel_of(operation.values, 0);
  const Grid& tags = channel_of(operation.tags, 0);
  std::vector<Row> rows;
  for (Index row = 0; row < tags.height(); ++row) {
    check_interrupt();
    for (Index col = 0; col < tags.width(); ++col) {
      if (tags.at(row, col) > 0)
        rows.push_back({static_cast<double>(row), static_cast<double>(col), values.at(row, col)});
    }
  }
  if (rows.empty()) return nullptr;
  if (operation.top) std::ranges::stable_sort(rows, interruptible(outranks), [](const Row& row) { return row.back(); });
  return array_of_cells(operation.table_shape(std::ssize(rows)), operation.values->precision(),
                        [&](Index cell) { return rows[cell / Selection::kColumns][cell % Selection::kColumns]; });
}

}  // namespace cnum::ref
