// Where cells lie in a bit plane, and how its halo is filled.
//
// A row is cut into 32 strips of `words` cells, and bit j of its word w is column j * words + w. So the neighbours of
// all cells of a word are in one other word, and no gate has to shift. Rows are continued by halo words at both ends,
// and there are halo rows above and below, so a neighbour is always the same distance away in memory.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/base/boundary.h"

namespace cnum::cpu::bits {

using Word = std::uint32_t;
inline constexpr int kWordBits = 32;

// Gates run over whole, aligned lines of so many words.
inline constexpr Index kLineWords = 16;

constexpr Index whole_lines(Index words) { return divide_up(words, kLineWords) * kLineWords; }

// A plane is known by its origin: the first halo word of row 0.
class Layout {
 public:
  Layout(const Shape& shape, Boundary::Kind boundary, int halo_rows, int halo_cols);

  Index words() const { return words_; }
  Index pitch() const { return words_ + 2 * halo_cols_; }
  Index row_start(Index row) const { return row * pitch() + halo_cols_; }
  // Both are whole lines, and leave room for gates to overrun.
  Index origin() const { return whole_lines(row_start(halo_rows_)) + 2 * kLineWords; }
  Index plane_words() const { return 2 * origin() + whole_lines(height_ * pitch()); }
  Index moves_per_row() const { return std::ssize(moves_); }

  // `outside` is the plane's bit beyond a fixed boundary.
  void fill_sides(Word* plane, Index top, Index bottom, bool outside) const;
  // After the sides.
  void fill_ends(Word* plane, bool outside) const;

 private:
  // Within a row, the bits `mask` of one word come from another, rotated; or from outside.
  struct Move {
    Index to;
    Index from;
    int rotation;
    Word mask;
  };

  Index height_;
  Index words_;
  Index halo_rows_;
  Index halo_cols_;
  Boundary::Kind boundary_;
  std::vector<Move> moves_;
};

}  // namespace cnum::cpu::bits
