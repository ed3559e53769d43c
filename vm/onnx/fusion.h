// Fewer passes over the cells.
#pragma once

#include <vector>

#include "vm/onnx/lowering.h"

namespace cnum::onnx {

// Takes into each convolution the padding before it, and the constant factors and offsets and the activation after it,
// where nothing else reads what lies between. Steps that this leaves unread stay in the list.
void fuse_layers(Lowered& lowered);

inline constexpr int kUnread = -1;

// For each task, the task in whose pass it is computed, or kUnread. That is itself, but for a cell function whose
// readers are all in one Map of as many cells.
std::vector<int> passes_of(const Lowered& lowered);

}  // namespace cnum::onnx
