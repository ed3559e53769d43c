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

// The tasks, after fusion, of a model from part_for() on inputs of those sides. Throws Error if a node is faulty or the
// inputs do not fit. They may differ from what the model declares, so long as nothing in it is tied to that.
Lowered lower(const Model& model, std::span<const Dims> inputs);

}  // namespace cnum::onnx
