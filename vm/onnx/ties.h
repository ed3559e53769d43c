// Exporters write sizes into a model as constants. Such a node may run at another size, and give nonsense.
#pragma once

#include "vm/onnx/invocation.h"

namespace cnum::onnx {

// Whether the node fails to follow a change of size. It has been lowered twice, at the declared size and at a larger
// one, and has given those results.
bool is_tied(const Invocation& declared, const Tensor& declared_result, const Invocation& larger,
             const Tensor& larger_result);

}  // namespace cnum::onnx
