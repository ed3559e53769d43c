// Images with what their sides put around them, as arrays.
#pragma once

#include "backends/interface/backend.h"

namespace cnum {

// The cells of `area`, which may lie anywhere on the plane.
ArrayPtr window_of(Backend& backend, const ArrayPtr& array, const Sides& sides, const Rect& area);

// A Map as it is computed on a larger image, whose own boundary does not reach the cells of the original.
struct WindowedMap {
  struct Source {
    int input;  // Of the original.
    Rect window;
  };

  Map larger;                   // It has no inputs yet,
  std::vector<Source> sources;  // and these are what they show.
  Rect area;
};

// The Map has no `bounded` node. A plain neighbour of an input that is over `near` away gets a window of its own.
WindowedMap windowed(const Map& map, int near);

// The Map's cells with `sides` in place of its boundary, by way of that.
ArrayPtr map_through_windows(Backend& backend, const Map& map, const Sides& sides);

}  // namespace cnum
