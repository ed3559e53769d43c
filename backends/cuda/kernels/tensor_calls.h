// The arguments of the kernels for tensor operations and pooling.
#pragma once

#include "backends/cuda/kernels/arguments.h"
#include "backends/ir/tensor_geometry.h"

namespace cnum::cuda {

// An array as a run of cells.
struct Tensor {
  void* cells = nullptr;
  Precision precision = Precision::f32;
};

// A Box, whose corners are the first cells of `from` and `to`. The kernel's type is that of `to`.
struct BoxArguments {
  Tensor from;
  void* to = nullptr;
  Table<Box::Axis, 8> axes;
};

// Without a source it writes `fill`.
struct CopyBox : BoxArguments, Bounds<256, false> {
  Index cells = 0;
  Scalar fill;
};

// A block for each tile of the box's planes.
struct TransposeBox : BoxArguments, Bounds<256, true> {
  static constexpr int kPitch = kWarp + 1;  // Of a tile in shared memory: a column meets every bank.
};

// How threads share the outer * inner lines of a fold. A line is cut into `parts` of `span` cells, and `lanes` threads
// take each part. `abreast` neighbouring threads have neighbouring lines. Both counts are powers of two.
struct LineGroups {
  static constexpr int kThreads = 256;

  Index outer = 1;
  Index length = 1;
  Index inner = 1;
  Index span = 1;
  Index parts = 1;
  int lanes = 1;
  int abreast = 1;
  Tensor result;  // Lines of `parts` cells.
  double divisor = 1;
};

struct FoldLines : Bounds<LineGroups::kThreads, true> {
  LineGroups groups;
  Tensor lines;
  Reduction reduction = Reduction::sum;
};

struct Factor {
  Tensor tensor;
  Index batch_stride = 0;
  Index stride = 0;
  Index depth_stride = 1;
};

struct Factors {
  Factor left;
  Factor right;
  Index rows = 1;
  Index cols = 1;
};

// A product with few rows or columns, as a fold with a line for each result.
struct Dots : Factors, Bounds<LineGroups::kThreads, true> {
  LineGroups groups;
};

// A block makes a tile of the result from one part of the depth, and each thread a patch of the tile.
struct Multiply : Factors, Bounds<256, true, 2> {
  static constexpr int kTile = 64;
  static constexpr int kPatch = 4;
  static constexpr int kSlice = 16;              // Of the depth, in shared memory at once.
  static constexpr int kPitch = kTile + kPatch;  // Spreads the steps of a slice over the banks.

  Index depth = 1;
  Index span = 1;
  Index parts = 1;
  Tensor result;  // A matrix for each part of each product of the batch.
};

struct Resample : Bounds<256, false> {
  Tensor lines;
  Tensor result;
  Index cells = 1;
  Index length = 1;
  Index new_length = 1;
  Index inner = 1;
  Index taps = 1;
  Table<Index, 64> places;
  Table<double, 64> weights;
};

struct Pool : Bounds<256, false> {
  Tensor input;
  Tensor result;
  Shape input_shape;
  Shape shape;
  Window rows;
  Window cols;
  Pooling::Kind kind = Pooling::Kind::max;
};

}  // namespace cnum::cuda
