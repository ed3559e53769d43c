// Every kernel, as the host sees it: a call is a struct of arguments, and its type picks the kernel.
#pragma once

#include <variant>

#include "backends/cuda/kernels/arguments.h"
#include "backends/cuda/kernels/bit_calls.h"
#include "backends/cuda/kernels/convolution_call.h"
#include "backends/cuda/kernels/fourier_calls.h"
#include "backends/cuda/kernels/primitive_calls.h"
#include "backends/cuda/kernels/tensor_calls.h"
#include "backends/interface/hopfield_lowering.h"
#include "backends/ir/networks.h"
#include "backends/ir/selection.h"

namespace cnum::cuda {

struct Instruction {
  enum class Kind : std::uint8_t {
    constant,  // slot = value
    row,       // slot = the cell's row
    col,       // slot = its column
    gather,    // slot = value + the sum over weights [operands[1], operands[2]) of planes[operands[0]]
    function,  // slot = opcode of the slots `operands`
    // slot = a * b + c, a * b - c and c - a * b of those slots, rounded once.
    product_plus,
    product_minus,
    minus_product,
    store,  // planes[operands[0]] = slot
    fold,   // The thread's partial result takes in the slot.
  };
  Kind kind = Kind::constant;
  minivm::Opcode opcode = minivm::Opcode::parameter;
  int slot = 0;
  std::array<int, 3> operands{};
  int start = -1;  // If it is a slot, a gather starts from that and not from `value`.
  Scalar value;
};

struct Interpret : Bounds<128, false, 4> {
  Image image;
  Tiling tiling;
  Table<Instruction, 24> code;
  Weights weights;
  Table<Plane, 12> planes;
  int slots = 0;
  void* scratch = nullptr;  // Holds the slots of all blocks, if they are too many for shared memory.
  StatusRequest status;     // Whether all that is stored is finite.
  Reduction reduction = Reduction::sum;
  double* partials = nullptr;  // One a thread, if the code folds.
};

// Each block folds kSpan values into one.
struct Fold : Bounds<256, true> {
  static constexpr int kSpan = 16 * kThreads;
  Reduction reduction = Reduction::sum;
  const double* values = nullptr;
  Index count = 0;
  double* results = nullptr;
};

struct Random : Bounds<256, false> {
  Noise noise;
  void* cells = nullptr;
};

// A gene with the standard output function whose cells ignore their neighbours' outputs. The drive is bias + z + the
// weighted input.
struct Uncoupled : Bounds<128, false> {
  Image image;
  Tiling tiling;
  Operand state;
  Operand bias;
  Operand mask;
  Plane input;
  Weights control;
  Scalar z;
  Scalar feedback;
  Scalar step;
  Scalar log_decay;  // Of what one step leaves of a held cell's distance from its goal.
  std::int64_t steps = 0;
  bool holds = false;  // Whether a saturated cell that is driven to stay so has a speed of 0.
  // Each result is optional, and has the gene's shape.
  void* next_state = nullptr;
  void* output = nullptr;
  void* whole_drive = nullptr;
  StatusRequest status;
};

// Left to itself, ptxas spills a few registers of it in f64.
template <>
struct Typed<double, Uncoupled> : Uncoupled {
  static constexpr int kBlocksPerProcessor = 4;
};

// A synchronous pass of Hopfield recall, a thread a cell.
template <class Real>
struct Spins : Bounds<256, false> {
  RecallCells<Real> pass;
};

// An asynchronous pass, by one block. It needs a Real of shared memory a thread.
template <class Real>
struct SpinsInTurn : Bounds<256, true> {
  RecallCells<Real> pass;
};

// Stream compaction: lists the positive cells of `image`. Given a list, it is a pass of a radix sort instead, and
// orders that list by one digit of the cells' ranks. A launch with no `compacted` only counts, into `places`; the next
// takes their running sums.
struct Compact : Bounds<128, false> {
  static constexpr int kRun = 64;
  const void* image = nullptr;
  const Index* list = nullptr;
  Index count = 0;
  int buckets = 1;  // A power of two.
  int shift = 0;    // The digit's lowest bit.
  Index runs = 0;
  Index* places = nullptr;  // Buckets x runs.
  Index* compacted = nullptr;
};

// Gives the total of each run of numbers. Once `totals` holds the sum before each run but the first, a launch that
// spreads replaces each number with the sum before it.
struct Tally : Bounds<128, false> {
  static constexpr int kRun = 32;
  Index* numbers = nullptr;
  Index count = 0;
  Index* totals = nullptr;
  bool spreads = false;
};

// The rows of a Selection, from a list of cells.
struct Tabulate : Bounds<256, false> {
  const Index* list = nullptr;
  Index count = 0;
  const void* values = nullptr;
  Index width = 1;
  void* table = nullptr;
};

// The benchmark's baseline: one Euler step of a 3 x 3 gene with a boundary of 0, a thread a cell.
struct NaiveStep : Bounds<256, false> {
  int side = 1;
  std::array<float, 9> feedback{};
  float step = 0;
  const float* state = nullptr;
  const float* drive = nullptr;
  float* next_state = nullptr;
};

using Call =
    std::variant<Typed<float, Interpret>, Typed<double, Interpret>, Fold, Random, Typed<float, Uncoupled>,
                 Typed<double, Uncoupled>, Spins<float>, Spins<double>, SpinsInTurn<float>, SpinsInTurn<double>,
                 Typed<float, Compact>, Typed<double, Compact>, Tally, Typed<float, Tabulate>, Typed<double, Tabulate>,
                 NaiveStep, Typed<float, CopyBox>, Typed<double, CopyBox>, Typed<float, TransposeBox>,
                 Typed<double, TransposeBox>, FoldLines, Resample, Pool, Typed<float, Dots>, Typed<double, Dots>,
                 Typed<float, Multiply>, Typed<double, Multiply>, Typed<float, Convolve>, Typed<double, Convolve>,
                 Regions, Bins, Typed<float, Pad>, Typed<double, Pad>, Typed<float, Correlate>,
                 Typed<double, Correlate>, Typed<float, Review>, Typed<double, Review>, Census, PackBits, UnpackBits>;

template <class Arguments>
Call typed(Precision precision, const Arguments& arguments) {
  if (precision == Precision::f32) return Typed<float, Arguments>{arguments};
  return Typed<double, Arguments>{arguments};
}

}  // namespace cnum::cuda
