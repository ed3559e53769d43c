// All that differs between a kernel compiled by nvcc and the same kernel compiled for the emulator. One program holds
// both, so each goes in a namespace of its own, CNUM_KERNELS.
#pragma once

#include <cmath>

#ifdef __CUDACC__

#define CNUM_KERNELS cnum::cuda::on_gpu
#define CNUM_DEVICE __device__ __forceinline__
#define CNUM_UNROLL _Pragma("unroll")

namespace CNUM_KERNELS {

extern __shared__ __align__(32) unsigned char shared_memory[];

struct Thread {
  CNUM_DEVICE int index() const { return static_cast<int>(threadIdx.x); }
  CNUM_DEVICE int threads() const { return static_cast<int>(blockDim.x); }
  CNUM_DEVICE int block() const { return static_cast<int>(blockIdx.x); }
  CNUM_DEVICE int blocks() const { return static_cast<int>(gridDim.x); }
  CNUM_DEVICE void* shared() const { return shared_memory; }
  CNUM_DEVICE void barrier() const { __syncthreads(); }
  // A barrier that tells whether all threads of the block vote true.
  CNUM_DEVICE bool all(bool vote) const { return __syncthreads_and(vote) != 0; }
};

// NaN gives -1. The state itself stays NaN, and is reported.
template <class Real>
CNUM_DEVICE Real saturated(Real x) {
  return std::fmin(std::fmax(x, Real{-1}), Real{1});
}

}  // namespace CNUM_KERNELS

#else

#include "backends/cuda/emulator/thread.h"

#define CNUM_KERNELS cnum::cuda::emulated
#define CNUM_DEVICE inline
#define CNUM_UNROLL

namespace CNUM_KERNELS {

using Thread = EmulatedThread;

template <class Real>
Real saturated(Real x) {
  const Real raised = x > -1 ? x : -1;
  return raised < 1 ? raised : 1;
}

}  // namespace CNUM_KERNELS

#endif
