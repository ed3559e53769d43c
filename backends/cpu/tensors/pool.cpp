// A window is folded down its columns, and then along the row of their totals.
#include <vector>

#include "backends/cpu/tensors/tensors.h"
#include "backends/ir/tensor_geometry.h"

namespace cnum::cpu {
namespace {

// Up to this stride, a window at every column costs less on vectors than only the wanted ones do without.
constexpr Index kMostVectorStride = 4;

template <class Cell>
class RowPooler {
 public:
  RowPooler(const TensorKernels& kernels, const Pooling& pooling, const HostArray& result)
      : kernels_(kernels), pooling_(pooling), input_(pooling.input->shape()), result_(result) {}

  // Columns [left, right) of one row of the result.
  void pool(Index channel, Index row, Index left, Index right) {
    const Window& cols = pooling_.cols;
    low_ = std::clamp<Index>(cols.place(left, 0), 0, input_.width);
    const Index high = std::clamp<Index>(cols.place(right - 1, cols.size - 1) + 1, low_, input_.width);
    fold_columns(channel, row, high - low_);

    const Index row_start = (channel * pooling_.shape.height + row) * pooling_.shape.width;
    Cell* out = result_.channel<Cell>(0) + row_start;
    const Index height = counted_taps(pooling_.kind, pooling_.rows, row, input_.height);
    // The windows from `first` to below `end` lie wholly in the image.
    const Index first = std::clamp(divide_up(cols.before, cols.stride), left, right);
    const Index room = input_.width + cols.before - cols.span();
    const bool on_vectors = room >= 0 && cols.stride <= kMostVectorStride;
    const Index end = on_vectors ? std::clamp(room / cols.stride + 1, first, right) : first;
    for (Index col = left; col < first; ++col) out[col] = one_window(col, height);
    if (first < end) whole_windows(first, end, height, row_start);
    for (Index col = end; col < right; ++col) out[col] = one_window(col, height);
  }

 private:
  void fold_columns(Index channel, Index row, Index width) {
    columns_.assign(width + kSpareTotals, neutral_of(reduction_));
    const TapRange taps = taps_within(pooling_.rows, row, 0, input_.height);
    if (taps.count() == 0) return;
    const Cell* top = HostArray::of(pooling_.input).channel<Cell>(channel);
    top += pooling_.rows.place(row, taps.first) * input_.width + low_;
    std::get<RowKernels<Cell>>(kernels_).fold(reduction_, {top, pooling_.rows.dilation * input_.width}, taps.count(),
                                              width, columns_.data());
  }

  Cell one_window(Index col, Index height) const {
    const TapRange taps = taps_within(pooling_.cols, col, 0, input_.width);
    double total = neutral_of(reduction_);
    for (Index tap = taps.first; tap < taps.end; ++tap) {
      total = folded(reduction_, total, columns_[pooling_.cols.place(col, tap) - low_]);
    }
    return static_cast<Cell>(total / divisor(height, counted_taps(pooling_.kind, pooling_.cols, col, input_.width)));
  }

  void whole_windows(Index first, Index end, Index height, Index row_start) {
    const Window& cols = pooling_.cols;
    const Index width = (end - first - 1) * cols.stride + 1;
    windows_.assign(width + kSpareTotals, neutral_of(reduction_));
    std::get<RowKernels<double>>(kernels_).fold(reduction_, {&columns_[cols.place(first, 0) - low_], cols.dilation},
                                                cols.size, width, windows_.data());
    if (cols.stride > 1) {
      for (Index i = 1; i < end - first; ++i) windows_[i] = windows_[i * cols.stride];
    }
    store_quotients(windows_.data(), end - first, divisor(height, cols.size), result_, row_start + first);
  }

  double divisor(Index height, Index width) const {
    return reduction_ == Reduction::max ? 1 : std::max(1.0, static_cast<double>(height) * static_cast<double>(width));
  }

  const TensorKernels& kernels_;
  const Pooling& pooling_;
  const Shape& input_;
  const HostArray& result_;
  Reduction reduction_ = pooling_.kind == Pooling::Kind::max ? Reduction::max : Reduction::sum;
  Index low_ = 0;  // The image's column of the first of `columns_`.
  std::vector<double> columns_;
  std::vector<double> windows_;
};

}  // namespace

ArrayPtr Tensors::perform(const Pooling& operation) const {
  if (const auto reduction = as_line_reduction(operation)) return perform(*reduction);
  const Shape& shape = operation.shape;
  const Shape& input = operation.input->shape();
  auto result = std::make_shared<HostArray>(shape, operation.input->precision());
  const Index width = std::min(shape.width, divide_up(kTotals, operation.cols.stride));
  const Index across = divide_up(shape.width, width);
  const Index taps = std::min(operation.rows.size, input.height) + std::min(operation.cols.size, input.width);
  const Index cost = taps * std::min(width * operation.cols.stride, input.width) * kMoveCost;
  share_ranges(context_.workers(), shape.channels * shape.height * across, cost, [&](Index first, Index end) {
    with_cell_type(result->precision(), [&]<class Cell>(Cell) {
      RowPooler<Cell> pooler(kernels_, operation, *result);
      for (Index item = first; item < end; ++item) {
        const Index row = item / across;
        const Index left = item % across * width;
        pooler.pool(row / shape.height, row % shape.height, left, std::min(left + width, shape.width));
      }
    });
  });
  return result;
}

}  // namespace cnum::cpu
