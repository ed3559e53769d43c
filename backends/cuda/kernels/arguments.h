// The plain data that kernels take. Cells are untyped and numbers come in both precisions, so that the host code is
// written once; only the kernels are templates.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "backends/base/array.h"
#include "backends/base/boundary.h"
#include "backends/ir/taps.h"

namespace cnum::cuda {

inline constexpr int kWarp = 32;

// The most threads in a block, and how many such blocks the kernel's registers must leave room for; 0 leaves
// that to the compiler.
template <int kMostThreads, bool kWaits, int kLeastBlocks = 0>
struct Bounds {
  static constexpr int kThreads = kMostThreads;
  static constexpr int kBlocksPerProcessor = kLeastBlocks;
  static constexpr bool kHasBarriers = kWaits;
};

template <class Real, class Arguments>
struct Typed : Arguments {};

// Rounded on the host, as most GPUs are slow to convert a double.
class Scalar {
 public:
  constexpr Scalar(double value = 0) : wide_(value), narrow_(static_cast<float>(value)) {}

  template <class Real>
  constexpr Real as() const {
    if constexpr (std::is_same_v<Real, float>) return narrow_;
    return static_cast<Real>(wide_);
  }

 private:
  double wide_;
  float narrow_;
};

// A list that travels with the launch if it is short, and otherwise lies in device memory.
template <class Item, int kShort>
struct Table {
  std::array<Item, kShort> carried{};
  const Item* stored = nullptr;
  int count = 0;

  constexpr const Item& operator[](int i) const { return stored != nullptr ? stored[i] : carried[i]; }
};

struct Weight {
  int down = 0;
  int right = 0;
  Scalar value;
};

using Weights = Table<Weight, 25>;

// Cells in device memory. Pitches count cells; a channel pitch of 0 makes one channel stand for each.
struct Plane {
  void* origin = nullptr;  // Row 0, column 0.
  Index pitch = 0;
  Index channel_pitch = 0;
  Margin reach;  // How far from a cell this launch reads it.
  Precision precision = Precision::f32;
  bool bounded = true;  // If not, it has cells of its own as far outside the image as it is read.
};

// One of a gene's operands: an array of the gene's height, width and precision, or `value` everywhere.
struct Operand {
  const void* cells = nullptr;
  Index channel_pitch = 0;
  Scalar value;
};

struct Image {
  Index height = 1;
  Index width = 1;
  Boundary::Kind boundary = Boundary::Kind::fixed;
  Scalar outside;
};

// The image and a margin, cut into equal tiles whose width is a power of two. Tiles are numbered in reading order,
// channel after channel.
struct Tiling {
  static constexpr int kCellsPerThread = 4;

  int top = 0;  // The first row and column, and one past the last.
  int left = 0;
  int bottom = 1;
  int right = 1;
  int tile_height = 1;
  int width_log2 = 0;
  Index down = 1;
  Index across = 1;
  Index count = 1;
};

// Rows or columns [first, last).
struct Span {
  int first = 0;
  int last = 0;

  constexpr int size() const { return last - first; }
  constexpr bool holds(int place) const { return place >= first && place < last; }
};

// What kernels tell the host.
struct StatusFlags {
  // Raised by storing the request's epoch, so it needs no clearing, and threads that race store the same value.
  std::uint64_t diverged = 0;
  // The bits of the largest speed as a double, negated: an atomic minimum then keeps the largest.
  std::int64_t speed = 0;
};

// What a launch is to find out about the state that it leaves.
struct StatusRequest {
  StatusFlags* flags = nullptr;
  std::uint64_t epoch = 0;
  bool finite = false;
  bool speed = false;  // ir::kSpeed, over these rows and columns.
  Span rows;
  Span cols;
};

}  // namespace cnum::cuda
