#include "vm/io/codecs/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "backends/base/error.h"
#include "vm/io/codecs/decoders.h"

namespace cnum::io {
namespace {

// With all else as in `picture`.
Picture blank_like(Picture picture, const Shape& shape) {
  picture.shape = shape;
  picture.samples = blank_picture(shape, picture.type).samples;
  return picture;
}

}  // namespace

void check_picture_size(Index height, Index width) {
  if (std::min(height, width) < 1) throw Error("the picture is empty");
  if (std::max(height, width) > kMaxPictureSide || height * width > kMaxPicturePixels) {
    throw Error(fmt::format("a picture of {} x {} is beyond 2^20 a side or 2^30 pixels", height, width));
  }
}

Picture blank_picture(const Shape& shape, SampleType type) {
  check_picture_size(shape.height, shape.width);
  if (shape.cells() > 5 * kMaxPicturePixels) throw std::bad_alloc();
  // Unlike a vector it touches no page, so a header that promises too much costs nothing.
  const std::shared_ptr<void> samples(std::calloc(shape.cells(), bytes_a_sample(type)), std::free);
  if (!samples) throw std::bad_alloc();
  const double full_scale = with_sample_type(type, []<class Sample>(Sample) {
    return std::is_integral_v<Sample> ? static_cast<double>(std::numeric_limits<Sample>::max()) : 1;
  });
  return {.shape = shape, .type = type, .full_scale = full_scale, .samples = samples};
}

Index bytes_a_sample(SampleType type) {
  return with_sample_type(type, [](auto sample) { return Index{sizeof sample}; });
}

std::vector<std::uint8_t> room_to_encode(const Picture& picture) {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(picture.shape.height * bytes_a_row(picture) * 3 / 2);
  return bytes;
}

bool Palette::is_grey() const {
  return std::ranges::all_of(entries, [](const auto& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; });
}

Picture through_palette(const Picture& stored, Palette palette) {
  const std::uint16_t opaque = palette.full_scale;
  const bool stores_alpha = stored.has_alpha();
  const bool has_alpha =
      stores_alpha || std::ranges::any_of(palette.entries, [&](const auto& entry) { return entry[3] != opaque; });
  palette.entries.resize(stored.type == SampleType::u8 ? 256 : 65536, {0, 0, 0, opaque});
  const Shape plane{stored.shape.height, stored.shape.width};
  Picture picture =
      blank_picture({plane.height, plane.width, has_alpha ? 4 : 3}, opaque > 255 ? SampleType::u16 : SampleType::u8);
  const Picture indices = stores_alpha ? blank_like(stored, plane) : stored;
  with_small_type(stored.type, [&]<class Number>(Number) {
    with_small_type(picture.type, [&]<class Sample>(Sample) {
      const Number* from = row_of<Number>(stored, 0);
      auto* to = row_of<Sample>(picture, 0);
      for (Index i = 0; i < plane.cells(); ++i, from += stored.shape.channels, to += picture.shape.channels) {
        const auto& entry = palette.entries[*from];
        for (int colour = 0; colour < 3; ++colour) to[colour] = entry[colour];
        if (has_alpha) to[3] = entry[3];
        if (!stores_alpha) continue;
        to[3] = static_cast<Sample>(std::lround(from[1] / stored.full_scale * opaque));
        row_of<Number>(indices, 0)[i] = *from;
      }
    });
  });
  picture.indices = std::make_shared<Picture>(indices);
  return picture;
}

Picture with_alpha(const Picture& picture) {
  const Index stride = picture.shape.channels;
  Picture copy = blank_like(picture, {picture.shape.height, picture.shape.width, picture.colours() + 1});
  with_small_type(picture.type, [&]<class Sample>(Sample) {
    const Sample* from = row_of<Sample>(picture, 0);
    auto* to = row_of<Sample>(copy, 0);
    if (picture.has_alpha()) return static_cast<void>(std::copy_n(from, picture.shape.cells(), to));
    for (Index pixel = 0; pixel < picture.shape.plane_cells(); ++pixel) {
      for (Index colour = 0; colour < stride; ++colour) *to++ = *from++;
      *to++ = static_cast<Sample>(picture.full_scale);
    }
  });
  return copy;
}

// Orientations 5 to 8 are 1 to 4 after a transposition.
Picture upright(const Picture& picture, int orientation) {
  if (orientation < 2 || orientation > 8) return picture;
  const bool transposed = orientation > 4;
  const int flip = (orientation - 1) % 4;  // None, left to right, both ways, top to bottom.
  Shape shape = picture.shape;
  if (transposed) std::swap(shape.height, shape.width);
  Picture turned = blank_like(picture, shape);
  const Index size = shape.channels * bytes_a_sample(picture.type);
  const std::uint8_t* from = row_of(picture, 0);
  std::uint8_t* to = row_of(turned, 0);
  for (Index row = 0; row < shape.height; ++row) {
    answer_interrupt();
    const Index y = flip >= 2 ? shape.height - 1 - row : row;
    for (Index col = 0; col < shape.width; ++col) {
      const Index x = flip == 1 || flip == 2 ? shape.width - 1 - col : col;
      to = std::copy_n(from + (transposed ? x * shape.height + y : y * shape.width + x) * size, size, to);
    }
  }
  if (picture.indices) turned.indices = std::make_shared<Picture>(upright(*picture.indices, orientation));
  return turned;
}

}  // namespace cnum::io
