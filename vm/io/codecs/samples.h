// What the formats do alike with samples.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "vm/io/picture_codecs.h"

namespace cnum::io {

// Throws Error unless the size is within the limits for pictures.
void check_picture_size(Index height, Index width);

// All zero, with the full scale of its type.
Picture blank_picture(const Shape& shape, SampleType type);

Index bytes_a_sample(SampleType type);

template <class Sample = std::uint8_t>
Sample* row_of(const Picture& picture, Index row) {
  return static_cast<Sample*>(picture.samples.get()) + row * picture.shape.width * picture.shape.channels;
}

inline Index bytes_a_row(const Picture& picture) {
  return picture.shape.width * picture.shape.channels * bytes_a_sample(picture.type);
}

inline std::uint8_t* bytes_of_row(const Picture& picture, Index row) {
  return static_cast<std::uint8_t*>(picture.samples.get()) + row * bytes_a_row(picture);
}

// For a type that is u8 or u16.
template <class Visit>
auto with_small_type(SampleType type, const Visit& visit) {
  return type == SampleType::u8 ? visit(std::uint8_t{}) : visit(std::uint16_t{});
}

// The sample at `index` in a row of samples of up to 16 bits, packed from the highest bit down.
inline std::uint16_t packed_sample(const void* row, Index index, int bits) {
  const auto* bytes = static_cast<const std::uint8_t*>(row);
  const Index end = (index + 1) * bits;
  std::uint32_t window = 0;
  for (Index at = index * bits / 8; at * 8 < end; ++at) window = window << 8 | bytes[at];
  return window >> (-end & 7) & ((1U << bits) - 1);
}

// Room for an encoder. What stays untouched costs no memory, while a vector that grows holds its bytes twice.
std::vector<std::uint8_t> room_to_encode(const Picture& picture);

struct Palette {
  std::vector<std::array<std::uint16_t, 4>> entries;  // Blue, green, red and alpha.
  std::uint16_t full_scale = 255;

  bool is_grey() const;
};

// `stored` has the numbers, and perhaps alpha. A number past the palette's end is black.
Picture through_palette(const Picture& stored, Palette palette);

// A copy of a picture of u8 or u16, which is opaque unless it had alpha.
Picture with_alpha(const Picture& picture);

// `orientation` is as numbered in TIFF and EXIF.
Picture upright(const Picture& picture, int orientation);

}  // namespace cnum::io
