// The tensor operations and pooling. The order of each sum depends on the operation's sizes alone.
#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/tiling.h"
#include "backends/ir/layers.h"
#include "backends/ir/tensor_operations.h"

namespace cnum::cuda {

// About as many blocks as the largest cards run at once. Sums are cut into parts only to reach that.
inline constexpr Index kFullGrid = 1024;

inline Tensor tensor_of(const Array& array, Index first = 0) {
  return {static_cast<char*>(plane_of(array).origin) + first * cell_bytes(array.precision()), array.precision()};
}

// For a kernel that takes for_own_cells().
template <class Kernel>
Launch launch_over(Index cells) {
  return {std::min(divide_up(cells, Kernel::kThreads), 16 * kFullGrid), Kernel::kThreads};
}

ArrayPtr perform(const Context& context, const Rearrangement& operation);
ArrayPtr perform(const Context& context, const LineReduction& operation);
ArrayPtr perform(const Context& context, const Resampling& operation);
ArrayPtr perform(const Context& context, const Product& operation);
ArrayPtr perform(const Context& context, const Pooling& operation);

}  // namespace cnum::cuda
