#include "backends/base/shape.h"

#include <algorithm>

#include "backends/base/error.h"

namespace cnum {

std::string to_string(const Shape& shape) {
  if (shape.filters != 0) {
    return "(" + std::to_string(shape.filters) + ", " + std::to_string(shape.channels / shape.filters) + ", " +
           std::to_string(shape.height) + ", " + std::to_string(shape.width) + ")";
  }
  std::string text = std::to_string(shape.height) + " x " + std::to_string(shape.width);
  if (shape.channels != 1) text += " x " + std::to_string(shape.channels);
  return text;
}

void check_limits(const Shape& shape) {
  const auto [least, most] = std::minmax({shape.height, shape.width, shape.channels});
  if (least < 1) throw Error("an image of " + to_string(shape) + " has no cells");
  if (most > kMaxSide || shape.plane_cells() > kMaxCells / shape.channels) {
    throw Error("an image of " + to_string(shape) + " is too large: the limits are 2^30 a side and 2^40 cells");
  }
}

Shape four_axes(Index filters, Index depth, Index height, Index width) {
  check_limits({filters, depth});  // So that their product does not overflow.
  const Shape shape{height, width, filters * depth, filters};
  check_limits(shape);
  return shape;
}

std::optional<Shape> common_shape(const Shape& a, const Shape& b) {
  if (a.height != b.height || a.width != b.width) return std::nullopt;
  if (a.channels != b.channels && a.channels != 1 && b.channels != 1) return std::nullopt;
  if (a.channels != b.channels) return a.channels > b.channels ? a : b;
  if (a.filters != b.filters && a.filters != 0 && b.filters != 0) return std::nullopt;
  return a.filters != 0 ? a : b;
}

}  // namespace cnum
