// The vector loops of a stencil by Fourier transform, compiled once for each instruction set.
//
// A tile is kept as strips, each two vectors wide. A strip's left and right halves are the real and imaginary parts of
// one complex transform down its columns, so no lanes mix. For the transforms along rows, a vector's worth of
// frequencies is turned into a line, which is laid out like a strip.
#pragma once

#include <span>
#include <tuple>

#include "backends/cpu/geometry.h"
#include "backends/cpu/wide/passes.h"

namespace cnum::cpu::wide {

// What is transformed: the finite cells, or a 1 for each cell of some kind.
enum class Reading : std::uint8_t { values, not_finite, not_zero, off_grid };

struct Survey {
  double largest = 0;   // Of the finite cells' sizes.
  double marked = 0;    // The number of ones; with Reading::values, of cells that are not finite.
  double infinite = 0;  // Only counted with Reading::not_finite.
};

struct Extremes {
  double least = 0;
  double largest = 0;
};

// A vector of weights, by its first one's place in the stencil's box.
struct Span {
  Index row;
  Index col;
};

template <class Cell>
struct FourierKernels {
  Index lanes = 1;

  // `from` may be the strip itself. Cells are off the grid unless they are multiples of `grain`, a power of two.
  Survey (*load)(Reading reading, Cell grain, View<const Cell> from, Index rows, Cell* strip) = nullptr;
  // Meanwhile these fetch a strip's worth of cells at `ahead` into the cache, if that is not null.
  void (*forward)(const Passes<Cell>& passes, Cell* strip, View<const Cell> ahead) = nullptr;
  void (*inverse)(const Passes<Cell>& passes, Cell* strip, View<const Cell> ahead) = nullptr;
  // Between the strips and the line of the frequencies from `first`. Going to the line doubles the values.
  void (*to_line)(const Passes<Cell>& down, Index first, View<Cell> strips, Index count, Cell* line) = nullptr;
  void (*from_line)(const Passes<Cell>& down, Index first, View<Cell> strips, Index count, Cell* line) = nullptr;
  // forward(), times the spectrum, and inverse().
  void (*filter)(const Passes<Cell>& passes, const Cell* spectrum, Cell* line) = nullptr;
  // Copies out the first rows and columns. Gives the least size in those rows, and the largest in all `length`.
  Extremes (*store)(const Cell* strip, Index length, Index rows, Index cols, View<Cell> to) = nullptr;
  // Where `marks` is about 0, rounds a sum to a multiple of `step`, or to 0 if that is 0. Counts the other sums that
  // are below `doubt` in size, and notes their places in the strip. `marks` and `places` may be null.
  Index (*review)(Cell* strip, const Cell* marks, Index rows, Index cols, Cell step, Cell doubt,
                  std::int32_t* places) = nullptr;
  // One cell's sum, tap by tap. Cells under a zero weight do not count.
  Cell (*weigh)(std::span<const Span> spans, const Cell* weights, View<const Cell> box) = nullptr;
};

using FourierTables = std::tuple<FourierKernels<float>, FourierKernels<double>>;

// For the best instruction set of this processor.
FourierTables choose_fourier_kernels();

}  // namespace cnum::cpu::wide
