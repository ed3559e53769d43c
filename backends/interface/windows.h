// Images with what their sides put around them, as arrays.
#pragma once

#include "backends/interface/backend.h"

namespace cnum {

// The cells of `area`, which may lie anywhere on the plane.
ArrayPtr window_of(Backend& backend, const ArrayPtr& array, const Sides& sides, const Rect& area);

// The Map's cells with `sides` in place of its boundary, by way of a larger image. It has no `bounded` node.
ArrayPtr map_through_windows(Backend& backend, const Map& map, const Sides& sides);

}  // namespace cnum
