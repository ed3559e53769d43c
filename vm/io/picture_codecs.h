// All that cnum sees of the module that holds OpenCV's imgcodecs and the other picture libraries. The module turns
// bytes into samples and back; what the samples mean as cells is decided outside it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/base/shape.h"

namespace cnum::io {

// OpenCV's own limits, kept for every format in both directions.
inline constexpr Index kMaxPictureSide = Index{1} << 20;
inline constexpr Index kMaxPicturePixels = Index{1} << 30;
inline constexpr std::size_t kMaxPictureBytes = 2'000'000'000;  // It counts a file's bytes in an int.

enum class SampleType : std::uint8_t { u8, u16, f32, f64 };

// Upright, row by row with no gaps, the samples of a pixel together. 0 is black, or transparent.
struct Picture {
  Shape shape;  // The channels are grey or blue, green and red, and then alpha if there are 2 or 4.
  SampleType type = SampleType::u8;
  double full_scale = 255;     // White, or opaque.
  bool premultiplied = false;  // The colours are already weighted by alpha.
  std::shared_ptr<void> samples;
};

// Both throw Error with the cause alone, and print nothing.
struct PictureCodecs {
  // The format is told from the bytes.
  Picture (*decode)(std::string bytes);

  // `ending` is in lower case, with its dot, and names a format that holds the picture.
  std::vector<std::uint8_t> (*encode)(const Picture& picture, const std::string& ending);
};

// Loads the module on the first call.
const PictureCodecs& picture_codecs();

}  // namespace cnum::io
