// The vector loops over bit planes.
#pragma once

#include <array>
#include <tuple>

#include "backends/cpu/bits/layout.h"

namespace cnum::cpu::bits {

// Cells are compared by their bits, so that -0 is not 0.
template <class Cell>
struct Packing {
  Index (*count)(const Cell* cells, Index length, Cell number) = nullptr;
  // Sets the bits of a row's cells that hold the number, and clears the others.
  void (*match)(const Cell* cells, Index width, Cell number, Word* row, Index words) = nullptr;
  // Writes the number to the cells whose bits are set.
  void (*paint)(Cell* cells, Index width, Cell number, const Word* row, Index words) = nullptr;
};

struct BitKernels {
  // Outputs are aligned, and `length` is whole lines. Only the adder has a second output.
  using Loop = void (*)(const Word* a, const Word* b, const Word* c, Word* out, Word* second, Index length);

  std::array<Loop, 256> gates{};  // By their tables.
  Loop adder = nullptr;           // Parity and majority.
  std::tuple<Packing<float>, Packing<double>> packings;
};

BitKernels choose_bit_kernels();

}  // namespace cnum::cpu::bits
