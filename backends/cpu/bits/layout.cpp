#include "backends/cpu/bits/layout.h"

#include <map>
#include <tuple>

namespace cnum::cpu::bits {

Layout::Layout(const Shape& shape, Boundary::Kind boundary, int halo_rows, int halo_cols)
    : height_(shape.height),
      words_(divide_up(shape.width, kWordBits)),
      halo_rows_(halo_rows),
      halo_cols_(halo_cols),
      boundary_(boundary) {
  std::map<std::tuple<Index, Index, int>, Word> masks;
  for (int bit = 0; bit < kWordBits && bit * words_ < shape.width; ++bit) {
    const Index inside = std::min(words_, shape.width - bit * words_);
    for (Index distance = 0; distance < halo_cols_; ++distance) {
      for (const Index word : {-1 - distance, inside + distance}) {
        const Index col = resolve(boundary, bit * words_ + word, shape.width);
        const auto rotation = static_cast<int>((bit - col / words_ + kWordBits) % kWordBits);
        masks[col == kOutside ? std::tuple(word, kOutside, 0) : std::tuple(word, col % words_, rotation)] |= 1U << bit;
      }
    }
  }
  for (const auto& [move, mask] : masks) {
    moves_.push_back({std::get<0>(move), std::get<1>(move), std::get<2>(move), mask});
  }
}

void Layout::fill_sides(Word* plane, Index top, Index bottom, bool outside) const {
  const Index stride = pitch();
  Word* const first = plane + row_start(top);
  const Index end = (bottom - top) * stride;
  for (const auto [to, from, rotation, mask] : moves_) {
    if (from == kOutside) {
      for (Index at = 0; at < end; at += stride) first[at + to] = (first[at + to] & ~mask) | (outside ? mask : 0);
    } else if (mask == ~Word{0}) {
      for (Index at = 0; at < end; at += stride) first[at + to] = std::rotl(first[at + from], rotation);
    } else {
      for (Index at = 0; at < end; at += stride) {
        first[at + to] = (first[at + to] & ~mask) | (std::rotl(first[at + from], rotation) & mask);
      }
    }
  }
}

void Layout::fill_ends(Word* plane, bool outside) const {
  for (Index distance = 0; distance < halo_rows_; ++distance) {
    for (const Index row : {-1 - distance, height_ + distance}) {
      const Index source = resolve(boundary_, row, height_);
      if (source == kOutside) {
        std::fill_n(plane + row * pitch(), pitch(), outside ? ~Word{0} : 0);
      } else {
        std::copy_n(plane + source * pitch(), pitch(), plane + row * pitch());
      }
    }
  }
}

}  // namespace cnum::cpu::bits
