#pragma once

#include <span>
#include <vector>

#include "vm/onnx/model.h"
#include "vm/onnx/recipe.h"

namespace cnum::onnx {

struct Lowered {
  std::vector<Task> tasks;
  Tensor result;
};

struct Feeding {
  bool channels_last = false;  // The inputs' sides are N x H x W x C, but their arrays and the result's are images.
  bool any_size = false;       // The model may run at a size that it does not declare, whatever is tied to that.
};

// The tasks, after fusion, of a model from part_for() on inputs of those sides. Throws Error if a node is faulty or the
// inputs do not fit. They may differ from what the model declares, so long as nothing in it is tied to that.
Lowered lower(const Model& model, std::span<const Dims> inputs, Feeding feeding = {});

}  // namespace cnum::onnx
