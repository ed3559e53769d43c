#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cnum {

using Index = std::int64_t;

inline constexpr Index kMaxSide = Index{1} << 30;
inline constexpr Index kMaxCells = Index{1} << 40;

constexpr Index divide_up(Index count, Index unit) { return (count + unit - 1) / unit; }

struct Shape {
  Index height = 1;
  Index width = 1;
  Index channels = 1;
  // Not 0 for an array with four axes, such as a layer's weights. They are (filters, channels / filters, height,
  // width).
  Index filters = 0;

  Index plane_cells() const { return height * width; }
  // An array with four axes is a batch: so many images, each with so many channels.
  Index images() const { return filters > 0 ? filters : 1; }
  Index depth() const { return channels / images(); }
  Index cells() const { return height * width * channels; }
  bool operator==(const Shape&) const = default;
};

// "480 x 640" or "480 x 640 x 3"; with four axes, as NumPy writes it: "(16, 6, 5, 5)".
std::string to_string(const Shape& shape);

// Throws Error unless every side is from 1 to kMaxSide and there are at most kMaxCells cells.
void check_limits(const Shape& shape);

// Of an array with four axes, each at least 1. Throws as check_limits() does.
Shape four_axes(Index filters, Index depth, Index height, Index width);

// The shape of a result made from both, where one channel stands for each of many; nothing if they do not fit.
std::optional<Shape> common_shape(const Shape& a, const Shape& b);

}  // namespace cnum
