// Cells of either precision. The branch is the same for all threads, and spares a kernel for each mix of types.
#pragma once

#include "backends/cuda/kernels/platform.h"
#include "backends/cuda/kernels/tensor_calls.h"

namespace CNUM_KERNELS {

template <class Real>
CNUM_DEVICE Real load_cell(const Tensor& tensor, Index cell) {
  if (tensor.precision == Precision::f32) return static_cast<const float*>(tensor.cells)[cell];
  return static_cast<Real>(static_cast<const double*>(tensor.cells)[cell]);
}

template <class Real>
CNUM_DEVICE void store_cell(const Tensor& tensor, Index cell, Real value) {
  if (tensor.precision == Precision::f32) {
    static_cast<float*>(tensor.cells)[cell] = static_cast<float>(value);
  } else {
    static_cast<double*>(tensor.cells)[cell] = value;
  }
}

// Shares cells [0, count) among all threads of the launch.
template <class Work>
CNUM_DEVICE void for_own_cells(Index count, const Thread& thread, Work work) {
  const Index stride = Index{thread.blocks()} * thread.threads();
  for (Index cell = Index{thread.block()} * thread.threads() + thread.index(); cell < count; cell += stride) work(cell);
}

// Takes the last digit off `number`.
CNUM_DEVICE Index take_digit(Index& number, Index base) {
  const Index rest = number / base;
  const Index digit = number - rest * base;
  number = rest;
  return digit;
}

}  // namespace CNUM_KERNELS
