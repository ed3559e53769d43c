#include "backends/cpu/tensors/tensors.h"

namespace cnum::cpu {

void share_ranges(Workers& workers, Index items, Index cost, const std::function<void(Index first, Index end)>& work) {
  constexpr Index kRangeCost = Index{1} << 19;
  const int threads = workers.count_for(static_cast<double>(items) * static_cast<double>(cost));
  // A single thread needs ranges only to be interrupted between them.
  const Index range = divide_up(threads == 1 ? kRangeCost << 8 : kRangeCost, cost);
  workers.for_each(divide_up(items, range), threads,
                   [&](Index task, int) { work(task * range, std::min(items, (task + 1) * range)); });
}

void store_quotients(const double* values, Index count, double divisor, const HostArray& array, Index first) {
  with_cell_type(array.precision(), [&]<class Cell>(Cell) {
    Cell* cells = array.channel<Cell>(0) + first;
    if (divisor == 1) {
      for (Index i = 0; i < count; ++i) cells[i] = static_cast<Cell>(values[i]);
    } else {
      for (Index i = 0; i < count; ++i) cells[i] = static_cast<Cell>(values[i] / divisor);
    }
  });
}

}  // namespace cnum::cpu
