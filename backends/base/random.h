// Random numbers as a pure function of a seed and a cell's index, so that they do not depend on who computes them.
// Scripts rely on these exact numbers: changing a constant here changes their results.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "backends/base/shape.h"

// For what kernels call and cannot be constexpr.
#ifdef __CUDACC__
#define CNUM_ALSO_ON_GPU __host__ __device__
#else
#define CNUM_ALSO_ON_GPU
#endif

namespace cnum {

// The output function of SplitMix64 (Steele, Lea and Flood, 2014), for the n-th state after `state`.
constexpr std::uint64_t split_mix(std::uint64_t state, std::uint64_t n) {
  std::uint64_t bits = state + (n + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

// Names one of a seed's independent sequences.
constexpr std::uint64_t random_key(std::uint64_t seed, std::uint64_t stream) {
  return split_mix(split_mix(seed, 0), stream);
}

constexpr Index cell_index(const Shape& shape, Index channel, Index row, Index col) {
  return (channel * shape.height + row) * shape.width + col;
}

// In [0, 1).
constexpr double uniform_at(std::uint64_t key, Index index) {
  return static_cast<double>(split_mix(key, static_cast<std::uint64_t>(index)) >> 11) * 0x1p-53;
}

// With mean 0 and deviation 1, by the Box-Muller transform.
CNUM_ALSO_ON_GPU inline double normal_at(std::uint64_t key, Index index) {
  return std::sqrt(-2 * std::log(1 - uniform_at(key, 2 * index))) *
         std::cos(2 * std::numbers::pi * uniform_at(key, 2 * index + 1));
}

}  // namespace cnum
