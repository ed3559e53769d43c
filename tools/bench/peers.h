// What one would run instead of cnum, on one thread. Rates are cell updates a second for Euler steps of a gene with a
// dense feedback template of that side, on a square f32 image.
#pragma once

#include <optional>
#include <vector>

#include "backends/ir/layers.h"
#include "tools/bench/figure.h"

namespace cnum::bench {

inline constexpr float kStep = 0.1F;

Figure opencv_rate(int size, int side);
Figure laplacian_seconds(int size);
// OpenCV's dnn on a grey frame, for square windows without padding.
Figure dnn_seconds(const std::vector<Convolution>& layers, const Shape& frame);
// The best of several schedules; nothing if Halide is not installed.
std::optional<Figure> halide_rate(int size, int side);
// With the widest vectors that are enabled.
Figure multiply_adds_per_second();

}  // namespace cnum::bench
