#pragma once

#include <span>

#include "vm/onnx/lowering.h"
#include "vm/onnx/plan.h"
#include "vm/onnx/store.h"

namespace cnum::onnx {

// Gives each task an array. `inputs` and `result` are the shapes of the arrays that hold those tensors.
Plan schedule(Lowered lowered, std::span<const Shape> inputs, const Shape& result, Store& store);

}  // namespace cnum::onnx
