#include "backends/cuda/convolution.h"

#include <map>
#include <utility>

#include "backends/cuda/convolution_tables.h"
#include "backends/cuda/tiling.h"

namespace cnum::cuda {
namespace {

Index tiles_down(const Shape& shape, int width_log2) {
  return divide_up(shape.height, Convolve::kTileCells >> width_log2);
}

Index tiles_across(const Shape& shape, int width_log2) { return divide_up(shape.width, Index{1} << width_log2); }

// A tile as wide as a warp meets each bank of shared memory once. Another must save a fifth of the tiles.
int width_log2_for(const Shape& shape) {
  const auto tiles = [&](int width_log2) { return tiles_down(shape, width_log2) * tiles_across(shape, width_log2); };
  int best = 5;
  for (const int other : {4, 3, 7, 0}) {
    if (5 * tiles(other) <= 4 * tiles(best)) best = other;
  }
  return best;
}

// A layer's tables on the device, for one shape of tile.
class PackedLayer {
 public:
  PackedLayer(Memory& memory, const Convolution& layer, int width_log2) : memory_(memory), precision_(layer.precision) {
    const ConvolutionTables tables = tables_of(layer, width_log2);
    launch_ = {.threads = tables.warps * kWarp, .shared_bytes = tables.shared_bytes};
    call_ = {.output_blocks = upload(tables.output_blocks),
             .rounds = upload(tables.rounds),
             .patches = upload(tables.patches),
             .terms = upload(tables.terms),
             .weights = upload_rounded(tables.weights),
             .bias = upload_rounded(layer.bias),
             .output_block_count = std::ssize(tables.output_blocks),
             .width_log2 = width_log2,
             .patch_width = tables.patch_width,
             .patch_cells = tables.patch_cells,
             .inputs = layer.inputs,
             .outputs = layer.outputs,
             .row_stride = layer.rows.stride,
             .col_stride = layer.cols.stride,
             .activation = layer.activation};
  }

  void launch(const Array& input, const Array& result) {
    call_.input = plane_of(input).origin;
    call_.result = plane_of(result).origin;
    call_.input_shape = input.shape();
    call_.shape = result.shape();
    call_.down = tiles_down(call_.shape, call_.width_log2);
    call_.across = tiles_across(call_.shape, call_.width_log2);
    launch_.blocks = call_.shape.channels / call_.outputs * call_.down * call_.across * call_.output_block_count;
    memory_.device().launch(launch_, typed(precision_, call_));
  }

 private:
  template <class Item>
  const Item* upload(const std::vector<Item>& items) {
    if (items.empty()) return nullptr;
    buffers_.push_back(memory_.upload(items.data(), items.size() * sizeof(Item)));
    return static_cast<const Item*>(buffers_.back().get());
  }

  const void* upload_rounded(const std::vector<double>& numbers) {
    if (precision_ == Precision::f64) return upload(numbers);
    return upload(std::vector<float>(numbers.begin(), numbers.end()));
  }

  Memory& memory_;
  Precision precision_;
  std::vector<Buffer> buffers_;
  Launch launch_;
  Convolve call_;
};

// The tiles depend on the image, so the weights are packed when the first one comes.
class DeviceLayer final : public Layer {
 public:
  DeviceLayer(const Context& context, Convolution layer) : context_(context), layer_(std::move(layer)) {}

  ArrayPtr run(const ArrayPtr& input) override {
    ArrayPtr result = context_.array(layer_.result_shape(input->shape()), layer_.precision);
    const int width_log2 = width_log2_for(result->shape());
    packed_.try_emplace(width_log2, context_.memory(), layer_, width_log2).first->second.launch(*input, *result);
    return result;
  }

 private:
  const Context& context_;
  Convolution layer_;
  std::map<int, PackedLayer> packed_;
};

}  // namespace

std::unique_ptr<Layer> prepare(const Context& context, const Convolution& operation) {
  return std::make_unique<DeviceLayer>(context, operation);
}

}  // namespace cnum::cuda
