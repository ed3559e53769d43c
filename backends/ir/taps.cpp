#include "backends/ir/taps.h"

#include <algorithm>

namespace cnum {

Taps all_taps_of(const Matrix& matrix) {
  Taps taps(matrix.entries.size());
  for (Index row = 0, i = 0; row < matrix.height; ++row) {
    for (Index col = 0; col < matrix.width; ++col, ++i)
      taps[i] = {static_cast<int>(row - matrix.height / 2), static_cast<int>(col - matrix.width / 2),
                 matrix.entries[i]};
  }
  return taps;
}

Taps taps_of(const Matrix& matrix) {
  Taps taps = all_taps_of(matrix);
  std::erase_if(taps, [](const Tap& tap) { return tap.weight == 0; });
  return taps;
}

int Margin::widest() const { return std::max({up, down, left, right}); }

Margin reach_of(const Taps& taps) {
  Margin reach;
  for (const Tap& tap : taps) reach = enclosing(reach, {-tap.down, tap.down, -tap.right, tap.right});
  return reach;
}

Margin operator+(const Margin& a, const Margin& b) {
  return {a.up + b.up, a.down + b.down, a.left + b.left, a.right + b.right};
}

Margin enclosing(const Margin& a, const Margin& b) {
  return {std::max(a.up, b.up), std::max(a.down, b.down), std::max(a.left, b.left), std::max(a.right, b.right)};
}

Margin with_reflections(const Margin& reach, Boundary::Kind boundary) {
  if (boundary != Boundary::Kind::zeroflux) return reach;
  return enclosing(reach, {reach.down - 1, reach.up - 1, reach.right - 1, reach.left - 1});
}

}  // namespace cnum
