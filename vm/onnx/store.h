#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backends/interface/backend.h"
#include "vm/onnx/tensor.h"

namespace cnum::onnx {

// The weights on the back end. Plans for different sizes of input share them, and they last while some plan does.
class Store {
 public:
  Store(Backend& backend, Precision precision) : backend_(backend), precision_(precision) {}

  Backend& backend() const { return backend_; }
  Precision precision() const { return precision_; }

  std::shared_ptr<Layer> layer(Convolution operation);
  ArrayPtr array(const Tensor& known, const Shape& shape);

 private:
  // The sizes, and a hash of the values. Folding makes those anew for each plan, and a copy would double the memory.
  using Key = std::vector<Index>;

  Backend& backend_;
  Precision precision_;
  std::map<Key, std::weak_ptr<Layer>> layers_;
  std::map<Key, std::weak_ptr<const Array>> arrays_;
};

}  // namespace cnum::onnx
