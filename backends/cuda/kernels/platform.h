// All that differs between a kernel compiled by nvcc and the same kernel compiled for the emulator. One program holds
// both, so each goes in a namespace of its own, CNUM_KERNELS.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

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

// For memory that other threads change during the launch.
CNUM_DEVICE std::int64_t load_fresh(const std::int64_t* place) {
  return *static_cast<const volatile std::int64_t*>(place);
}
CNUM_DEVICE std::int64_t bits_of(double value) { return __double_as_longlong(value); }
CNUM_DEVICE void atomic_add(double* place, double value) { atomicAdd(place, value); }
CNUM_DEVICE void atomic_min(std::int64_t* place, std::int64_t value) {
  atomicMin(reinterpret_cast<long long*>(place), static_cast<long long>(value));
}
// Tells whether it did.
CNUM_DEVICE bool replace_if(std::int64_t* place, std::int64_t expected, std::int64_t value) {
  using Word = unsigned long long;
  return atomicCAS(reinterpret_cast<Word*>(place), Word(expected), Word(value)) == Word(expected);
}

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

inline std::int64_t bits_of(double value) { return std::bit_cast<std::int64_t>(value); }

// Emulated threads take turns, and only at barriers.
inline std::int64_t load_fresh(const std::int64_t* place) { return *place; }
inline void atomic_add(double* place, double value) { *place += value; }
inline void atomic_min(std::int64_t* place, std::int64_t value) { *place = value < *place ? value : *place; }
inline bool replace_if(std::int64_t* place, std::int64_t expected, std::int64_t value) {
  if (*place != expected) return false;
  *place = value;
  return true;
}

template <class Real>
Real saturated(Real x) {
  const Real raised = x > -1 ? x : -1;
  return raised < 1 ? raised : 1;
}

}  // namespace CNUM_KERNELS

#endif
