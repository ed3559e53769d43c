#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "backends/base/shape.h"

namespace cnum {

// What lies outside an image.
struct Boundary {
  enum class Kind : std::uint8_t {
    fixed,
    zeroflux,  // A mirror: u[-1] = u[0], u[-2] = u[1], and so on, with a period of twice the image.
    nearest,   // The edge repeats.
    periodic,
  };
  // As CDO spells the kinds after `fixed`.
  static constexpr std::array<std::string_view, 3> kWords{"zeroflux", "nearest", "periodic"};

  Kind kind = Kind::fixed;
  double value = 0;  // Of every outside cell, when fixed.

  // Whether sat() of an image has the same boundary as the image.
  bool survives_sat() const { return kind != Kind::fixed || (value >= -1 && value <= 1); }
  bool operator==(const Boundary& other) const {
    return kind == other.kind && std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

// A boundary for each side. If one side is periodic, so is the opposite one. Beyond a corner, the left or right
// side's rule holds, on what the top or bottom has put there.
struct Sides {
  enum Side : std::uint8_t { kLeft, kRight, kTop, kBottom };
  static constexpr std::array<std::string_view, 4> kNames{"left", "right", "top", "bottom"};

  static Sides all(const Boundary& boundary) { return {{boundary, boundary, boundary, boundary}}; }

  std::array<Boundary, 4> of;

  bool are_alike() const { return *this == all(of[kLeft]); }
  bool operator==(const Sides&) const = default;
};

inline constexpr Index kOutside = -1;

// The row or column in [0, size) that stands for `position`, however far out; kOutside where the fixed value does.
constexpr Index resolve(Boundary::Kind kind, Index position, Index size) {
  if (position >= 0 && position < size) return position;
  if (kind == Boundary::Kind::zeroflux) {
    if (position < 0) position = -1 - position;
    if (position >= 2 * size) position %= 2 * size;
    return position < size ? position : 2 * size - 1 - position;
  }
  if (kind == Boundary::Kind::nearest) return std::clamp<Index>(position, 0, size - 1);
  if (kind == Boundary::Kind::periodic) return (position % size + size) % size;
  return kOutside;
}

}  // namespace cnum
