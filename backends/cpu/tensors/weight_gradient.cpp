// The input is staged as for the convolution itself, and the seeds likewise, with zeros in the unused places. Each
// weight's slope is then the sum of the products of two long rows.
#include <algorithm>

#include "backends/cpu/flush_denormals.h"
#include "backends/cpu/host_array.h"
#include "backends/cpu/tensors/staging.h"
#include "backends/cpu/tensors/tensors.h"

namespace cnum::cpu {
namespace {

template <class Cell>
class TileCorrelator {
 public:
  TileCorrelator(const WeightGradient& operation, const Staging& staging, const ConvolutionKernels<Cell>& kernels)
      : operation_(operation),
        staging_(staging),
        kernels_(kernels),
        pitch_(pitch_for(staging.channel_cells())),
        buffer_((operation.layer.inputs + operation.layer.outputs) * pitch_ * sizeof(Cell), operation.seed->shape()) {}

  void add(Index image, const Rect& area, double* totals) {
    const Convolution& layer = operation_.layer;
    const HostArray& input = HostArray::of(operation_.input);
    const HostArray& seed = HostArray::of(operation_.seed);
    const Index count = round_up(area.height() * staging_.pitch(), kernels_.lanes);
    const Index width = seed.shape().width;
    // Cells are read where they lie if they are whole vectors, and need no padding.
    const bool is_one_run = layer.rows == Window() && layer.cols == Window() && area.width() == width &&
                            area.height() * width % kernels_.lanes == 0;
    const bool seeds_lie_well = is_one_run || area.width() % kernels_.lanes == 0;
    Cell* room = buffer_.cells<Cell>();
    lines_.clear();
    for (Index i = 0; i < layer.inputs; ++i, room += pitch_) {
      const Cell* channel = input.channel<Cell>(image * layer.inputs + i);
      if (is_one_run) {
        lines_.push_back(channel + area.top * area.width());
        continue;
      }
      // The last rows run on past what is staged, and no leftover NaN may meet the seeds' zeros there.
      const bool is_whole = area == staging_.tile(0).moved(area.top, area.left);
      std::fill(room + (is_whole ? staging_.channel_cells() : 0), room + pitch_, 0);
      staging_.stage(channel, input.shape(), area, room);
      for (const Index tap : staging_.taps()) lines_.push_back(room + tap);
    }
    seeds_.clear();
    for (Index i = 0; i < layer.outputs; ++i, room += pitch_) {
      const View<Cell> cells =
          View<Cell>{seed.channel<Cell>(image * layer.outputs + i), seed.shape().width}.moved(area.top, area.left);
      seeds_.push_back(seeds_lie_well ? cells.origin : room);
      for (Index row = 0; !seeds_lie_well && row < area.height(); ++row) {
        Cell* end = std::copy_n(cells.row(row), area.width(), room + row * staging_.pitch());
        std::fill(end, room + (row + 1 < area.height() ? (row + 1) * staging_.pitch() : count), 0);
      }
    }
    const RowsInPairs rows{area.height(), area.width(), width, staging_.pitch()};
    kernels_.correlate(seeds_, lines_, seeds_lie_well && !is_one_run ? rows : RowsInPairs{1, count}, totals);
  }

 private:
  // An odd number of cache lines, with room for the furthest tap.
  static Index pitch_for(Index cells) {
    constexpr Index kLine = kMaxVectorBytes / sizeof(Cell);
    return ((divide_up(cells + Staging::kMaxShift, kLine) + 1) | 1) * kLine;
  }

  const WeightGradient& operation_;
  const Staging& staging_;
  const ConvolutionKernels<Cell>& kernels_;
  Index pitch_;
  Buffer buffer_;
  std::vector<const Cell*> seeds_;
  std::vector<const Cell*> lines_;
};

}  // namespace

ArrayPtr Tensors::perform(const WeightGradient& operation) const {
  constexpr Index kMostParts = 16;
  constexpr Index kMostTotals = Index{1} << 22;
  const Convolution& layer = operation.layer;
  const Shape& seeds = operation.seed->shape();
  const Staging staging(layer.rows, layer.cols, seeds, std::min(layer.inputs, layer.outputs),
                        static_cast<Index>(cell_bytes(layer.precision)));
  const Index weights = operation.shape().cells();
  const Index tasks = seeds.channels / layer.outputs * staging.tiles();
  const Index parts = std::clamp<Index>(kMostTotals / weights, 1, std::min(tasks, kMostParts));
  std::vector<double> totals(parts * weights);
  const Index cost = divide_up(seeds.cells() / layer.outputs, parts) * (weights + kMoveCost);
  with_cell_type(layer.precision, [&]<class Cell>(Cell) {
    share_ranges(context_.workers(), parts, cost, [&](Index first, Index end) {
      const FlushDenormals flush;
      TileCorrelator<Cell> correlator(operation, staging, std::get<ConvolutionKernels<Cell>>(convolution_kernels_));
      for (Index part = first; part < end; ++part) {
        for (Index task = tasks * part / parts; task < tasks * (part + 1) / parts; ++task)
          correlator.add(task / staging.tiles(), staging.tile(task % staging.tiles()), &totals[part * weights]);
      }
    });
  });
  for (Index part = 1; part < parts; ++part) {
    for (Index i = 0; i < weights; ++i) totals[i] += totals[part * weights + i];
  }
  const auto result = std::make_shared<HostArray>(operation.shape(), layer.precision);
  store_quotients(totals.data(), weights, 1, *result, 0);
  return result;
}

}  // namespace cnum::cpu
