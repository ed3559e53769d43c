#pragma once

#include <algorithm>

#include "backends/ir/taps.h"

namespace cnum {

// Rows [top, bottom) and columns [left, right) of the endless plane.
struct Rect {
  Index top = 0;
  Index bottom = 0;
  Index left = 0;
  Index right = 0;

  static Rect of(const Shape& shape) { return {0, shape.height, 0, shape.width}; }

  Index height() const { return bottom - top; }
  Index width() const { return right - left; }
  bool empty() const { return bottom <= top || right <= left; }
  bool operator==(const Rect&) const = default;

  Rect moved(Index down, Index across) const { return {top + down, bottom + down, left + across, right + across}; }
  Rect grown(const Margin& margin, Index times = 1) const {
    return {top - times * margin.up, bottom + times * margin.down, left - times * margin.left,
            right + times * margin.right};
  }
  Rect within(const Rect& other) const {
    return {std::max(top, other.top), std::min(bottom, other.bottom), std::max(left, other.left),
            std::min(right, other.right)};
  }
};

}  // namespace cnum
