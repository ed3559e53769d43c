#pragma once

#include <algorithm>
#include <bit>

#include "backends/base/shape.h"

namespace cnum {

// What lies outside an image.
struct Boundary {
  enum class Kind : std::uint8_t { fixed, zeroflux, periodic };
  Kind kind = Kind::fixed;
  double value = 0;  // Of every outside cell, when fixed.

  // Whether sat() of an image has the same boundary as the image.
  bool survives_sat() const { return kind != Kind::fixed || (value >= -1 && value <= 1); }
  bool operator==(const Boundary& other) const {
    return kind == other.kind && std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

inline constexpr Index kOutside = -1;

// The row or column in [0, size) that stands for `position`, however far out; kOutside where the fixed value does.
constexpr Index resolve(Boundary::Kind kind, Index position, Index size) {
  if (position >= 0 && position < size) return position;
  if (kind == Boundary::Kind::zeroflux) return std::clamp<Index>(position, 0, size - 1);
  if (kind == Boundary::Kind::periodic) return (position % size + size) % size;
  return kOutside;
}

}  // namespace cnum
