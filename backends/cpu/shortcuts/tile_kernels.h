// The vector loops of a coupled gene whose small tiles sleep and wake one by one.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>

#include "backends/cpu/geometry.h"

namespace cnum::cpu {

// A row is a cache line of floats, and a column of vectors fits in registers.
inline constexpr Index kTileHeight = 8;
inline constexpr Index kTileWidth = 16;
inline constexpr Index kTileCells = kTileHeight * kTileWidth;

// Some cells of a tile.
class CellSet {
 public:
  // Bit i of `cells` stands for column `col` + i.
  void add(Index row, Index col, std::uint64_t cells = 1) {
    const Index first = row * kTileWidth + col;
    words_[first / 64] |= cells << (first % 64);
  }
  bool empty() const { return !meets(*this); }
  bool meets(const CellSet& other) const {
    return ((words_[0] & other.words_[0]) | (words_[1] & other.words_[1])) != 0;
  }

 private:
  static_assert(kTileCells == 128);
  std::array<std::uint64_t, 2> words_{};
};

template <class Cell>
struct TileCells {
  struct Weight {
    Index offset;  // In cells of y.
    Cell value;
  };

  std::span<const Weight> feedback;
  Cell* state;        // kTileCells, aligned.
  const Cell* drive;  // Likewise.
  bool has_frozen;    // If so, a drive of NaN marks a cell that keeps its x and y.
  View<Cell> output;  // With aligned rows, and whatever the feedback reads around it.
};

template <class Cell>
struct TileKernels {
  // Moves each x toward its present goal, all but `decay` of the way, and writes the new y at the pitch of the old.
  // Gives the cells that were not at rest.
  CellSet (*relax)(const TileCells<Cell>& tile, Cell decay, Cell* next_output) = nullptr;
  // The largest |x'| of any cell that is not at rest.
  Cell (*speed)(const TileCells<Cell>& tile) = nullptr;
};

using TileKernelTables = std::tuple<TileKernels<float>, TileKernels<double>>;

// For the best instruction set of this processor.
TileKernelTables choose_tile_kernels();

}  // namespace cnum::cpu
