#include <utility>

#include "backends/cpu/flush_denormals.h"
#include "backends/cpu/tensors/packed_weights.h"
#include "backends/cpu/tensors/staging.h"
#include "backends/cpu/tensors/tensors.h"

namespace cnum::cpu {
namespace {

template <class Cell>
class PackedLayer final : public Layer {
 public:
  PackedLayer(Workers& workers, const ConvolutionKernels<Cell>& kernels, const Convolution& layer)
      : workers_(workers),
        kernels_(kernels),
        layer_{layer.precision, layer.rows, layer.cols, layer.inputs,    layer.outputs,
               layer.groups,    {},         {},         layer.activation},
        bundles_(pack_weights<Cell>(layer, kernels.block_outputs)) {
    for (const Bundle<Cell>& bundle : bundles_) most_inputs_ = std::max(most_inputs_, std::ssize(bundle.inputs));
  }

  ArrayPtr run(const ArrayPtr& input) override {
    const auto result = std::make_shared<HostArray>(layer_.result_shape(input->shape()), layer_.precision);
    const Staging staging(layer_.rows, layer_.cols, laid_out(result->shape()), most_inputs_, sizeof(Cell));
    const Index bundles = std::ssize(bundles_);
    const Index tasks = input->shape().channels / layer_.inputs * bundles * staging.tiles();
    const Index cost_of_cell = kMoveCost + most_inputs_ * std::ssize(staging.taps());
    share_ranges(workers_, tasks, divide_up(result->shape().cells(), tasks) * cost_of_cell,
                 [&](Index first, Index end) {
                   const FlushDenormals flush;
                   const Scratch scratch(staging, most_inputs_, result->shape());
                   for (Index task = first; task < end; ++task) {
                     const Index plane = task / staging.tiles();
                     run_tile({HostArray::of(input), *result, plane / bundles, staging.tile(task % staging.tiles())},
                              staging, bundles_[plane % bundles], scratch);
                   }
                 });
    return result;
  }

 private:
  // A window of one cell sees an image as one long row.
  Shape laid_out(const Shape& shape) const {
    return layer_.rows == Window() && layer_.cols == Window() ? Shape{1, shape.plane_cells(), shape.channels} : shape;
  }

  struct Tile {
    const HostArray& input;
    const HostArray& result;
    Index image;
    Rect area;
  };

  struct Scratch {
    // An odd number of cache lines, which spreads rows over the cache's sets, with room for a last whole vector.
    static Index pitch_for(Index cells) {
      constexpr Index kLine = kMaxVectorBytes / sizeof(Cell);
      return ((divide_up(cells, kLine) + 1) | 1) * kLine;
    }

    Scratch(const Staging& staging, Index inputs, const Shape& purpose)
        : sums{nullptr, pitch_for(staging.plane_cells())},
          staged{nullptr, pitch_for(staging.channel_cells())},
          buffer((kMaxBlockOutputs * sums.pitch + inputs * staged.pitch) * sizeof(Cell), purpose) {
      sums.origin = buffer.cells<Cell>();
      staged.origin = sums.row(kMaxBlockOutputs);
    }

    View<Cell> sums;
    View<Cell> staged;
    Buffer buffer;
  };

  void run_tile(const Tile& tile, const Staging& staging, const Bundle<Cell>& bundle, const Scratch& scratch) const {
    const Rect& area = tile.area;
    for (Index i = 0; i < std::ssize(bundle.inputs); ++i) {
      const Cell* channel = tile.input.template channel<Cell>(tile.image * layer_.inputs + bundle.inputs[i]);
      staging.stage(channel, laid_out(tile.input.shape()), area, scratch.staged.row(i));
    }
    const Index count = (area.height() - 1) * staging.pitch() + area.width();
    for (const OutputBlock<Cell>& block : bundle.blocks) {
      const Cell* bias = block.bias.data();
      for (const Connections<Cell>& connections : block.connections) {
        kernels_.add(connections, {scratch.staged.origin, scratch.staged.pitch}, staging.taps(), count,
                     std::exchange(bias, nullptr), scratch.sums);
      }
      for (Index i = 0; i < std::ssize(block.bias); ++i) {
        const View<Cell> out{tile.result.template channel<Cell>(tile.image * layer_.outputs + block.first_output + i),
                             laid_out(tile.result.shape()).width};
        kernels_.activate(layer_.activation, {scratch.sums.row(i), staging.pitch()}, area.height(), area.width(),
                          out.moved(area.top, area.left));
      }
    }
  }

  Workers& workers_;
  const ConvolutionKernels<Cell>& kernels_;
  Convolution layer_;  // Without its numbers.
  std::vector<Bundle<Cell>> bundles_;
  Index most_inputs_ = 0;
};

}  // namespace

std::unique_ptr<Layer> Tensors::prepare(const Convolution& operation) const {
  return with_cell_type(operation.precision, [&]<class Cell>(Cell) -> std::unique_ptr<Layer> {
    return std::make_unique<PackedLayer<Cell>>(context_.workers(),
                                               std::get<ConvolutionKernels<Cell>>(convolution_kernels_), operation);
  });
}

}  // namespace cnum::cpu
