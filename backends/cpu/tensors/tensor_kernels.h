// The vector loops of the tensor operations, compiled once for each instruction set. They take cells of one type into
// sums of the same type or a wider one.
#pragma once

#include <tuple>

#include "backends/cpu/geometry.h"
#include "backends/ir/networks.h"

namespace cnum::cpu {

// These work in whole vectors: they read up to kMaxVectorBytes past the end of a row, and change as many past the
// end of `totals`.
template <class Cell>
struct RowKernels {
  // Each total takes in the cells of its column; a NaN wins.
  void (*fold)(Reduction reduction, View<const Cell> cells, Index height, Index width, double* totals) = nullptr;
  void (*add)(double weight, const Cell* row, Index width, double* totals) = nullptr;
};

// Both add a product to `sums`, which has a row for each of the left factor's. That factor's rows run along the depth.
template <class Cell, class Sum>
struct ProductKernels {
  static constexpr Index kDotLines = 4;

  Index strip = 1;
  // `right` has a row of `strip` cells for each step of the depth.
  void (*add_strip)(View<const Sum> left, Index rows, View<const Cell> right, Index depth, View<Sum> sums) = nullptr;
  // `right` has `lines` rows along the depth. Sums are changed up to the next multiple of kDotLines.
  void (*add_dots)(View<const Sum> left, Index rows, View<const Cell> right, Index lines, Index depth,
                   View<Sum> sums) = nullptr;
};

using TensorKernels = std::tuple<RowKernels<float>, RowKernels<double>, ProductKernels<float, float>,
                                 ProductKernels<float, double>, ProductKernels<double, double>>;

// For the best instruction set of this processor.
TensorKernels choose_tensor_kernels();

}  // namespace cnum::cpu
