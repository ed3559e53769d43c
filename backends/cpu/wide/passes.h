// The tables of a fast Fourier transform of one length.
#pragma once

#include <vector>

#include "backends/base/shape.h"

namespace cnum::cpu::wide {

// Decimation in frequency, in place. Frequencies stay in scrambled order, which the inverse undoes.
template <class Cell>
struct Passes {
  struct Pass {
    Index radix;
    Index stride;                // Between the points of a butterfly.
    std::vector<Cell> twiddles;  // For each butterfly of a block, and each of its points but the first: cos, sin.
  };

  // `points` is at least 2, and has no prime factor above 5.
  explicit Passes(Index points);

  Index length;
  std::vector<Pass> passes;
  std::vector<Index> places;  // Of each frequency.
};

}  // namespace cnum::cpu::wide
