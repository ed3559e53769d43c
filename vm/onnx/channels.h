// Where a model keeps its channels. ONNX does not say, so it is read from the nodes and the declared sides.
#pragma once

#include "vm/onnx/model.h"

namespace cnum::onnx {

// Whether the model's one input is N x H x W x C. Where the model leaves that open, the image that is fed decides.
bool takes_channels_last(const Model& model, const Shape& image);

// For a model that takes them so: whether its output has them last too.
bool gives_channels_last(const Model& model);

}  // namespace cnum::onnx
