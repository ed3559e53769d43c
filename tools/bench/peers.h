// What one would run instead of cnum, on one thread. Rates are cell updates a second for Euler steps of a gene with a
// dense feedback template of that side, on a square f32 image.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <vector>

#include "backends/ir/layers.h"

namespace cnum::bench {

inline constexpr float kStep = 0.1F;

double opencv_rate(int size, int side);
double laplacian_seconds(int size);
// OpenCV's dnn on a grey frame, for square windows without padding.
double dnn_seconds(const std::vector<Convolution>& layers, const Shape& frame);
// The best of several schedules; nothing if Halide is not installed.
std::optional<double> halide_rate(int size, int side);
// With the widest vectors that are enabled.
double multiply_adds_per_second();

template <class Work>
double least_seconds(int tries, Work work) {
  double least = std::numeric_limits<double>::infinity();
  while (tries-- > 0) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

}  // namespace cnum::bench
