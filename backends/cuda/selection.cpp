#include "backends/cuda/selection.h"

#include <climits>

#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

Index* indices_in(const Buffer& buffer) { return static_cast<Index*>(buffer.get()); }

struct CellList {
  Buffer cells;
  Index count = 0;
};

CellList compacted(Context& context, Precision precision, Compact call) {
  call.runs = divide_up(call.count, Compact::kRun);
  const Launch launch{divide_up(call.runs, Compact::kThreads), Compact::kThreads};
  const Buffer places = context.memory().allocate(call.buckets * call.runs * sizeof(Index));
  call.places = indices_in(places);
  context.device().launch(launch, typed(precision, call));
  const Buffer total = running_sums(context, places, call.buckets * call.runs);

  CellList result{.count = call.count};
  if (call.list == nullptr) context.device().copy({Transfer::Way::to_host, &result.count, total.get(), sizeof(Index)});
  if (result.count == 0) return result;
  result.cells = context.memory().allocate(result.count * sizeof(Index));
  call.compacted = indices_in(result.cells);
  context.device().launch(launch, typed(precision, call));
  return result;
}

}  // namespace

Buffer running_sums(Context& context, const Buffer& numbers, Index count) {
  const Index runs = divide_up(count, Tally::kRun);
  Buffer totals = context.memory().allocate(runs * sizeof(Index));
  const Launch launch{divide_up(runs, Tally::kThreads), Tally::kThreads};
  Tally call{.numbers = indices_in(numbers), .count = count, .totals = indices_in(totals)};
  context.device().launch(launch, call);
  Buffer sum = runs > 1 ? running_sums(context, totals, runs) : std::move(totals);
  call.spreads = true;
  context.device().launch(launch, call);
  return sum;
}

ArrayPtr perform(Context& context, const Selection& operation) {
  const Shape& shape = operation.tags->shape();
  const Precision precision = operation.values->precision();
  const void* values = plane_of(*operation.values).origin;
  CellList list = compacted(context, precision, {.image = plane_of(*operation.tags).origin, .count = shape.cells()});
  if (list.count == 0) return nullptr;
  std::shared_ptr<DeviceArray> table = context.array(operation.table_shape(list.count), precision);

  // A radix sort, from the lowest digit.
  constexpr int kDigitBits = 4;
  const int key_bits = operation.top ? static_cast<int>(cell_bytes(precision)) * CHAR_BIT : 0;
  for (int shift = 0; shift < key_bits; shift += kDigitBits) {
    list = compacted(context, precision,
                     {.image = values,
                      .list = indices_in(list.cells),
                      .count = list.count,
                      .buckets = 1 << kDigitBits,
                      .shift = shift});
  }

  const Index rows = table->shape().height;
  context.device().launch(
      {divide_up(rows, Tabulate::kThreads), Tabulate::kThreads},
      typed(precision, Tabulate{{}, indices_in(list.cells), rows, values, shape.width, table->cells()}));
  return table;
}

}  // namespace cnum::cuda
