// Reducing and resampling lines, in doubles. Vectors lie across neighbouring lines, or along a line that has none.
#include <cstdlib>

#include "backends/cpu/tensors/tensors.h"

namespace cnum::cpu {
namespace {

// A line is cut into spans of this length when there are too few lines to share.
constexpr Index kSpan = Index{1} << 12;
constexpr Index kFewLines = 64 * kTotals;
constexpr Index kShortLine = 16;  // Fewer cells side by side are not worth a call of a vector loop.
constexpr Index kLinesAtOnce = 4;

// Cuts each line into `spans`. The result has a line of that many cells for each.
template <class Cell>
void reduce_spans(Context& context, const RowKernels<Cell>& kernels, const LineReduction& operation, Index spans,
                  const HostArray& result) {
  const Lines& lines = operation.lines;
  const Reduction reduction = operation.reduction;
  const Index span = spans == 1 ? lines.length : kSpan;
  Cell* cells = HostArray::of(lines.array).channel<Cell>(0);
  // A row of the result comes from lines.inner spans that lie side by side.
  const auto start_of = [&](Index row) {
    return cells + (spans == 1 ? row * span : row / spans * lines.length + row % spans * span) * lines.inner;
  };
  const auto length_of = [&](Index row) {
    return spans == 1 ? span : std::min(span, lines.length - row % spans * span);
  };

  if (lines.inner == 1) {
    const auto total_of = [&](Cell* line, Index length) {
      if (length >= kShortLine) return context.kernels<Cell>().reduce(reduction, {line}, 1, length);
      double total = line[0];
      for (Index at = 1; at < length; ++at) total = folded(reduction, total, line[at]);
      return total;
    };
    return share_ranges(context.workers(), lines.outer * spans, span * kMoveCost, [&](Index first, Index end) {
      double totals[kTotals];
      for (; first < end; first += kTotals) {
        const Index count = std::min(kTotals, end - first);
        for (Index i = 0; i < count; ++i) totals[i] = total_of(start_of(first + i), length_of(first + i));
        store_quotients(totals, count, operation.divisor, result, first);
      }
    });
  }
  const Index across = divide_up(lines.inner, kTotals);
  const Index cost = span * std::min(lines.inner, kTotals) * kMoveCost;
  share_ranges(context.workers(), lines.outer * spans * across, cost, [&](Index first, Index end) {
    double totals[kTotals + kSpareTotals];
    for (Index item = first; item < end; ++item) {
      const Index row = item / across;
      const Index left = item % across * kTotals;
      const Index width = std::min(kTotals, lines.inner - left);
      std::fill_n(totals, width + kSpareTotals, neutral_of(reduction));
      kernels.fold(reduction, {start_of(row) + left, lines.inner}, length_of(row), width, totals);
      store_quotients(totals, width, operation.divisor, result, row * lines.inner + left);
    }
  });
}

// Cells [first, end) of kLinesAtOnce new lines, which share the work of reading the taps. The last line stands in for
// any past it.
template <class Cell, class Out>
void resample_lines(const Resampling& operation, Index first_line, Index first, Index end, Out* result) {
  const Lines& lines = operation.lines;
  const Index new_length = operation.new_length();
  const Cell* from[kLinesAtOnce];
  Out* to[kLinesAtOnce];
  for (Index i = 0; i < kLinesAtOnce; ++i) {
    const auto [outer, inner] = std::div(std::min(first_line + i, lines.outer * lines.inner - 1), lines.inner);
    from[i] = HostArray::of(lines.array).channel<Cell>(0) + outer * lines.length * lines.inner + inner;
    to[i] = result + outer * new_length * lines.inner + inner;
  }
  for (Index at = first; at < end; ++at) {
    double sums[kLinesAtOnce] = {};
    for (Index tap = at * operation.taps; tap < (at + 1) * operation.taps; ++tap) {
      const double weight = operation.weights[tap];
      if (weight == 0) continue;
#pragma GCC unroll 4
      for (Index i = 0; i < kLinesAtOnce; ++i) sums[i] += weight * from[i][operation.places[tap] * lines.inner];
    }
#pragma GCC unroll 4
    for (Index i = 0; i < kLinesAtOnce; ++i) to[i][at * lines.inner] = static_cast<Out>(sums[i]);
  }
}

template <class Cell>
void resample_by_lines(Workers& workers, const Resampling& operation, const HostArray& result) {
  const Index length = operation.new_length();
  const Index spans = divide_up(length, kSpan);
  const Index items = divide_up(operation.lines.outer * operation.lines.inner, kLinesAtOnce) * spans;
  const Index cost = kLinesAtOnce * std::min(length, kSpan) * operation.taps * kMoveCost;
  share_ranges(workers, items, cost, [&](Index first, Index end) {
    with_cell_type(result.precision(), [&]<class Out>(Out) {
      for (Index item = first; item < end; ++item) {
        const Index at = item % spans * kSpan;
        resample_lines<Cell>(operation, item / spans * kLinesAtOnce, at, std::min(at + kSpan, length),
                             result.channel<Out>(0));
      }
    });
  });
}

// The results of up to kTotals neighbouring lines, from `left`, in a row of lines.inner results.
template <class Cell>
void resample_row(const RowKernels<Cell>& kernels, const Resampling& operation, Index row, Index left,
                  const HostArray& result) {
  const Lines& lines = operation.lines;
  const Cell* old = HostArray::of(lines.array).channel<Cell>(0);
  old += row / operation.new_length() * lines.length * lines.inner + left;
  const Index first_tap = row % operation.new_length() * operation.taps;
  const Index width = std::min(kTotals, lines.inner - left);
  double sums[kTotals + kSpareTotals];
  std::fill_n(sums, width + kSpareTotals, 0);
  for (Index tap = first_tap; tap < first_tap + operation.taps; ++tap) {
    const double weight = operation.weights[tap];
    if (weight != 0) kernels.add(weight, old + operation.places[tap] * lines.inner, width, sums);
  }
  store_quotients(sums, width, 1, result, row * lines.inner + left);
}

}  // namespace

ArrayPtr Tensors::perform(const LineReduction& operation) const {
  const Lines& lines = operation.lines;
  const auto reduced = [&](const LineReduction& step, Index spans) {
    auto result = std::make_shared<HostArray>(step.shape, step.precision);
    with_cell_type(lines.array->precision(), [&]<class Cell>(Cell) {
      reduce_spans(context_, std::get<RowKernels<Cell>>(kernels_), step, spans, *result);
    });
    return result;
  };
  if (lines.length <= kSpan || lines.outer * lines.inner >= kFewLines) return reduced(operation, 1);
  const Index spans = divide_up(lines.length, kSpan);
  const LineReduction first{{spans, lines.inner, lines.outer}, Precision::f64, lines, operation.reduction};
  LineReduction rest = operation;
  rest.lines = {reduced(first, spans), lines.outer, spans, lines.inner};
  return perform(rest);
}

ArrayPtr Tensors::perform(const Resampling& operation) const {
  auto result = std::make_shared<HostArray>(operation.shape, operation.precision);
  const Lines& lines = operation.lines;
  with_cell_type(lines.array->precision(), [&]<class Cell>(Cell) {
    if (lines.inner < kShortLine) return resample_by_lines<Cell>(context_.workers(), operation, *result);
    const Index across = divide_up(lines.inner, kTotals);
    const Index items = lines.outer * operation.new_length() * across;
    const Index cost = std::min(lines.inner, kTotals) * operation.taps * kMoveCost;
    share_ranges(context_.workers(), items, cost, [&](Index first, Index end) {
      for (Index item = first; item < end; ++item) {
        resample_row(std::get<RowKernels<Cell>>(kernels_), operation, item / across, item % across * kTotals, *result);
      }
    });
  });
  return result;
}

}  // namespace cnum::cpu
