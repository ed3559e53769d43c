// The arguments of the kernels around the Fourier transforms of a wide stencil. Each works on one channel.
#pragma once

#include "backends/cuda/kernels/tensor_calls.h"

namespace cnum::cuda {

// What a padded image holds, as a whole and in square patches. Each number is a maximum. It is stored negated, so that
// it starts at 0 and an atomic minimum keeps it.
struct Survey {
  static constexpr int kSide = 16;
  static constexpr int kGrains = 256;  // Cells on the grid are whole multiples of 1 / kGrains.
  enum Kind : std::uint8_t { kZero, kOnGrid, kOffGrid, kNotFinite };

  std::int64_t* numbers = nullptr;
  Index across = 1;

  static constexpr Index patches_along(Index length) { return (length + kSide - 1) / kSide; }
  static constexpr Index count_for(Index height, Index width) {
    return 2 + patches_along(height) * patches_along(width);
  }

  // The bits of the largest finite size, as a double.
  constexpr std::int64_t* largest() const { return numbers; }
  constexpr std::int64_t* kind() const { return numbers + 1; }
  constexpr std::int64_t* kind_at(Index row, Index col) const {
    return numbers + 2 + row / kSide * across + col / kSide;
  }
};

// An image, and the larger plane in whose top left corner it lies with its margin. A periodic image may instead be as
// large as the plane, and is then only shifted.
struct Padding {
  Tensor source;
  Image image;
  Margin margin;
  Index height = 1;
  Index width = 1;
  void* plane = nullptr;
  Survey survey;
};

// Fills the plane, with 0 past the margin. A thread takes one column of a patch. If there is a survey, which must be
// clear, cells that are not finite become 0 too.
struct Pad : Padding, Bounds<256, false, 2> {};

// spectrum = spectrum * conjugate(weights) * scale
struct Correlate : Bounds<256, false> {
  void* spectrum = nullptr;
  const void* weights = nullptr;
  Index frequencies = 1;
  Scalar scale;
};

// Copies the sums from the plane's top left corner to the result, and mends those that a transform cannot give.
struct Review : Padding, Bounds<256, false, 2> {
  Tensor result;
  const Weight* weights = nullptr;  // The heaviest first.
  int taps = 0;
  Scalar total_weight;  // Of their sizes.
  Scalar step;          // Sums of cells on the grid are multiples of this. Only in f64, and else 0.
};

}  // namespace cnum::cuda
