// The module that has OpenCV's lettering and colour maps. Its font has ASCII only.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "vm/io/picture_codecs.h"

namespace cnum::io {

using Rgb = std::array<std::uint8_t, 3>;

// Each has 256 colours. Those of `labels` are as unlike as they can be.
inline constexpr std::array<std::string_view, 10> kColourMaps{"gray",    "viridis", "magma",    "inferno",  "plasma",
                                                              "cividis", "turbo",   "twilight", "coolwarm", "labels"};

struct Drawing {
  // How much ink each pixel has, for a line of text that is `size` pixels high. It is cut off at `most`.
  Picture (*lettering)(const std::string& text, int size, const Shape& most);
  std::vector<Rgb> (*colour_map)(std::string_view name);
};

}  // namespace cnum::io
