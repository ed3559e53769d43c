#include "vm/onnx/store.h"

#include <string_view>

namespace cnum::onnx {
namespace {

Index hash_of(const std::vector<double>& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  return static_cast<Index>(std::hash<std::string_view>()(bytes));
}

template <class Kept, class Make>
std::shared_ptr<Kept> kept_or_made(std::weak_ptr<Kept>& place, Make make) {
  std::shared_ptr<Kept> kept = place.lock();
  if (!kept) place = kept = make();
  return kept;
}

}  // namespace

std::shared_ptr<Layer> Store::layer(Convolution operation) {
  operation.precision = precision_;
  Key key{hash_of(operation.weights), hash_of(operation.bias), operation.inputs,
          operation.outputs,          operation.groups,        static_cast<Index>(operation.activation)};
  for (const Window& window : {operation.rows, operation.cols}) {
    key.insert(key.end(), {window.size, window.stride, window.dilation, window.before, window.after});
  }
  return kept_or_made(layers_[key], [&] { return backend_.prepare(operation); });
}

ArrayPtr Store::array(const Tensor& known, const Shape& shape) {
  return kept_or_made(arrays_[{hash_of(*known.known), shape.height, shape.width, shape.channels, shape.filters}], [&] {
    std::shared_ptr<Array> array = backend_.allocate(shape, precision_);
    write_cells(*array, *known.known);
    return array;
  });
}

}  // namespace cnum::onnx
