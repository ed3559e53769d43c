// The arguments of the kernels that take images to bit planes and back.
#pragma once

#include "backends/cuda/kernels/tensor_calls.h"

namespace cnum::cuda {

// 32 cells of a column, the top one in bit 0. These words lie by plane, channel, column and row.
using Bits = std::uint32_t;
inline constexpr int kCellsPerWord = 32;

// Adds the numbers that an image holds to a list, until that is full. It needs a list's worth of shared memory.
struct Census : Bounds<256, true> {
  static constexpr int kSlots = 33;
  // A key is the complement of a double's bits, so cleared memory is an empty list. These two are of NaNs.
  static constexpr std::int64_t kEmpty = 0;
  static constexpr std::int64_t kAnyNaN = 1;

  Tensor image;
  Index cells = 0;
  std::int64_t* list = nullptr;
};

// An image, and planes that hold each cell's place among `numbers`, the lowest bit first.
struct Coding : Bounds<256, false> {
  static constexpr int kMostBits = 5;

  Tensor image;
  Index channel_pitch = 0;  // Of the image.
  Shape shape;
  Bits* planes = nullptr;
  int bits = 0;
  int count = 0;
  std::array<double, 1 << kMostBits> numbers{};
};

struct PackBits : Coding {};
struct UnpackBits : Coding {};

constexpr Index column_words(const Shape& shape) { return divide_up(shape.height, kCellsPerWord); }
constexpr Index plane_words(const Shape& shape) { return shape.channels * shape.width * column_words(shape); }

}  // namespace cnum::cuda
