// A convolution whose weights may be trained.
#pragma once

#include "vm/gradients/tape.h"

namespace cnum::gradients {

class TrainedLayer : public std::enable_shared_from_this<TrainedLayer> {
 public:
  // Of one group.
  TrainedLayer(Backend& backend, Convolution layer) : layer_(std::move(layer)), forward_(backend.prepare(layer_)) {}

  // `weights` and `bias` are the arrays that its numbers were read from. The bias may have one cell for all, or be
  // null.
  ArrayPtr run(Tape& tape, const ArrayPtr& input, const ArrayPtr& weights, const ArrayPtr& bias);

 private:
  void pull_back(const Backward& backward, const Tape::Operands& operands);
  void pull_to_input(const Backward& backward, ArrayPtr seed, Adjoint& adjoint);

  Convolution layer_;
  std::unique_ptr<Layer> forward_;
  std::unique_ptr<Layer> transposed_;
};

}  // namespace cnum::gradients
