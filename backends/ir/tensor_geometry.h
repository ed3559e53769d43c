// What fast back ends work out about a tensor operation before they touch a cell.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "backends/ir/layers.h"
#include "backends/ir/tensor_operations.h"

namespace cnum {

// A piece of a Rearrangement with as few axes as it can have, but at least two. The last two are its plane: the
// columns write with the shortest stride, and the rows read with a shorter one than theirs if any axis does.
struct Box {
  struct Axis {
    Index side = 1;
    Index from = 0;
    Index to = 0;
  };

  explicit Box(const Rearrangement::Piece& piece);

  const Axis& rows() const { return axes[axes.size() - 2]; }
  const Axis& cols() const { return axes.back(); }
  Index cells() const;
  // Whether the plane is read down its columns and written along its rows.
  bool transposes() const;

  Index from = 0;
  Index to = 0;
  std::vector<Axis> axes;
};

// Taps [first, end) of a window.
struct TapRange {
  Index first = 0;
  Index end = 0;

  constexpr Index count() const { return end - first; }
};

// Those whose place is from `low` to below `high`.
constexpr TapRange taps_within(const Window& window, Index position, Index low, Index high) {
  const Index start = window.place(position, 0);
  const auto taps_before = [&](Index place) {
    if (place <= start) return Index{0};
    return place - start >= window.span() ? window.size : (place - start + window.dilation - 1) / window.dilation;
  };
  return {taps_before(low), taps_before(high)};
}

// How many taps a mean counts along one axis of an image.
constexpr Index counted_taps(Pooling::Kind kind, const Window& window, Index position, Index side) {
  const bool padded = kind == Pooling::Kind::padded_mean;
  return taps_within(window, position, padded ? -window.before : 0, padded ? side + window.after : side).count();
}

// The same as `pooling`, if its one window is the whole image.
std::optional<LineReduction> as_line_reduction(const Pooling& pooling);

}  // namespace cnum
