#include "backends/cpu/selection.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "backends/base/interrupts.h"
#include "backends/cpu/host_array.h"

namespace cnum::cpu {
namespace {

constexpr Index kSelectionRun = Index{1} << 15;

// Calls work(run, first, end) for runs that cover `count` items.
template <class Work>
void for_each_selection_run(Context& context, Index count, const Work& work) {
  constexpr double kOperationsPerItem = 8;
  const int threads = context.workers().count_for(kOperationsPerItem * static_cast<double>(count));
  context.workers().for_each(divide_up(count, kSelectionRun), threads, [&](Index run, int) {
    work(run, run * kSelectionRun, std::min(count, (run + 1) * kSelectionRun));
  });
}

template <class Cell>
ArrayPtr select_cells(Context& context, const Selection& operation) {
  const Shape& shape = operation.tags->shape();
  const Cell* tags = HostArray::of(operation.tags).channel<Cell>(0);
  const Cell* values = HostArray::of(operation.values).channel<Cell>(0);

  // Each run is counted first, so that it knows where its cells go in the list.
  std::vector<Index> starts(divide_up(shape.cells(), kSelectionRun) + 1);
  for_each_selection_run(context, shape.cells(), [&](Index run, Index first, Index end) {
    starts[run + 1] = std::count_if(tags + first, tags + end, [](Cell tag) { return tag > 0; });
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Index tagged = starts.back();
  if (tagged == 0) return nullptr;
  auto table = std::make_shared<HostArray>(operation.table_shape(tagged), operation.values->precision());
  const Index rows = table->shape().height;

  const Buffer list(tagged * sizeof(Index), shape);
  auto* cells = list.cells<Index>();
  for_each_selection_run(context, shape.cells(), [&](Index run, Index first, Index) {
    for (Index cell = first, place = starts[run]; place < starts[run + 1]; ++cell) {
      cells[place] = cell;
      place += tags[cell] > 0 ? 1 : 0;
    }
  });

  if (operation.top) {
    const auto comes_first = interruptible(
        [&](Index a, Index b) { return outranks(values[a], values[b]) || (a < b && !outranks(values[b], values[a])); });
    std::nth_element(cells, cells + rows, cells + tagged, comes_first);
    std::sort(cells, cells + rows, comes_first);
  }

  for_each_selection_run(context, rows, [&](Index, Index first, Index end) {
    Cell* entry = table->channel<Cell>(0) + first * Selection::kColumns;
    for (const Index* cell = cells + first; cell != cells + end; ++cell) {
      const Index row = *cell / shape.width;
      *entry++ = static_cast<Cell>(row);
      *entry++ = static_cast<Cell>(*cell % shape.width);
      *entry++ = values[*cell];
    }
  });
  return table;
}

}  // namespace

ArrayPtr perform(Context& context, const Selection& operation) {
  return with_cell_type(operation.values->precision(),
                        [&]<class Cell>(Cell) { return select_cells<Cell>(context, operation); });
}

}  // namespace cnum::cpu
