// The tensor operations and layers. How work is cut up depends on its sizes alone, so no thread count changes a bit.
#pragma once

#include <functional>

#include "backends/cpu/context.h"
#include "backends/cpu/host_array.h"
#include "backends/cpu/tensors/convolution_kernels.h"
#include "backends/cpu/tensors/tensor_kernels.h"
#include "backends/ir/layers.h"
#include "backends/ir/tensor_operations.h"

namespace cnum::cpu {

class Tensors {
 public:
  explicit Tensors(Context& context) : context_(context) {}

  ArrayPtr perform(const Rearrangement& operation) const;
  ArrayPtr perform(const LineReduction& operation) const;
  ArrayPtr perform(const Resampling& operation) const;
  ArrayPtr perform(const Product& operation) const;
  ArrayPtr perform(const Pooling& operation) const;
  ArrayPtr perform(const WeightGradient& operation) const;
  std::unique_ptr<Layer> prepare(const Convolution& operation) const;

 private:
  Context& context_;
  TensorKernels kernels_ = choose_tensor_kernels();
  ConvolutionKernelTables convolution_kernels_ = choose_convolution_kernels();
};

// Calls `work` on ranges that together cover [0, items), where an item takes about `cost` operations on single cells.
void share_ranges(Workers& workers, Index items, Index cost, const std::function<void(Index first, Index end)>& work);

// Rounds values / divisor into cells of `array`, from cell `first` on.
void store_quotients(const double* values, Index count, double divisor, const HostArray& array, Index first);

// What a cell that goes to or from memory costs, in the operations of Workers::count_for().
inline constexpr Index kMoveCost = 8;
// How many totals are kept at once, and the room that RowKernels need after them.
inline constexpr Index kTotals = 1024;
inline constexpr Index kSpareTotals = kMaxVectorBytes / sizeof(double);

}  // namespace cnum::cpu
