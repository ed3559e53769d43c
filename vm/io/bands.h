// Files stream through Array::read and Array::write in bands, so that a large image is never held twice.
#pragma once

#include <algorithm>

#include "backends/base/array.h"

namespace cnum::io {

// Over all channels. Few enough to stay in cache between the file and the array.
inline constexpr Index kBandCells = Index{1} << 16;

// Calls `visit` with regions of channel 0 that cover it in reading order: whole rows, or pieces of a very long one.
template <class Visit>
void for_each_band(const Shape& shape, const Visit& visit) {
  const Index pixels = std::max<Index>(kBandCells / shape.channels, 1);
  const Index width = std::min(pixels, shape.width);
  const Index height = pixels / width;
  for (Index row = 0; row < shape.height; row += height) {
    for (Index col = 0; col < shape.width; col += width) {
      visit(Region{0, row, col, std::min(height, shape.height - row), std::min(width, shape.width - col)});
    }
  }
}

inline Region in_channel(Region band, Index channel) {
  band.channel = channel;
  return band;
}

}  // namespace cnum::io
