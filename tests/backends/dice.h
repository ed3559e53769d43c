// Seeded random choices, the same with every standard library, and arrays filled from them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

#include "backends/base/random.h"
#include "backends/interface/backend.h"

namespace cnum::test {

template <class Draw>
ArrayPtr array_from(Backend& backend, const Shape& shape, Precision precision, Draw draw) {
  const std::shared_ptr<Array> array = backend.allocate(shape, precision);
  std::vector<double> cells(shape.plane_cells());
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for (double& cell : cells) cell = draw();
    write_cells(*array, whole_channel(shape, channel), cells);
  }
  return array;
}

// As the VM judges it.
inline bool is_settled(Run& run, const Shape& shape, double tolerance) {
  return run.measure(ir::kSpeed, tolerance, Rect::of(shape)) < tolerance;
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : key_(random_key(seed, 0)) {}

  double real(double low, double high) { return low + (high - low) * uniform_at(key_, throws_++); }
  // Both ends included.
  int whole(int low, int high) { return low + static_cast<int>(real(0, high - low + 1)); }
  bool one_in(int count) { return whole(1, count) == 1; }
  template <class Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return choices.begin()[whole(0, static_cast<int>(choices.size()) - 1)];
  }

  Precision precision() { return pick({Precision::f32, Precision::f64}); }

  Boundary boundary() {
    using Kind = Boundary::Kind;
    return {pick({Kind::fixed, Kind::zeroflux, Kind::nearest, Kind::periodic}), pick({0.0, -1.0, 0.25, 2.0})};
  }

  // Small, with sides on and beside the multiples of every vector's lanes.
  Shape ragged_shape() {
    const auto side = [&] { return pick<Index>({1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 47}); };
    return {side(), side(), pick<Index>({1, 1, 1, 3})};
  }

  // Longer than a tile or a block one way.
  Shape long_shape() {
    const Shape shape = pick<Shape>({{1, 5003}, {4999, 1}, {3, 1500}, {1100, 5}, {9, 1093}, {1040, 17}, {41, 600}});
    return {shape.height + whole(0, 1), shape.width, pick<Index>({1, 1, 1, 2})};
  }

  // Dense, a cross, or scattered within the radius; the absolute weights add up to `size`.
  Taps taps(int radius, double size) {
    const int pattern = whole(0, 2);
    Taps taps;
    double total = 0;
    for (int down = -radius; down <= radius; ++down) {
      for (int right = -radius; right <= radius; ++right) {
        if ((pattern == 1 && down != 0 && right != 0) || (pattern == 2 && !one_in(2 + radius))) continue;
        taps.push_back({down, right, real(-1, 1)});
        total += std::abs(taps.back().weight);
      }
    }
    for (Tap& tap : taps) tap.weight *= size / total;
    return taps;
  }

  // Of that shape, or at times with one channel for all.
  Shape operand_shape(const Shape& shape) { return one_in(3) ? Shape{shape.height, shape.width} : shape; }

  ArrayPtr array(Backend& backend, const Shape& shape, Precision precision, double amplitude) {
    return array_from(backend, operand_shape(shape), precision, [&] { return real(-amplitude, amplitude); });
  }

  // Cells from -1 to 1. One array in three has a NaN or an infinity among them.
  ArrayPtr spoiled_array(Backend& backend, const Shape& shape, Precision precision) {
    constexpr double kInfinite = std::numeric_limits<double>::infinity();
    const double odd = pick({std::numeric_limits<double>::quiet_NaN(), kInfinite, -kInfinite});
    int countdown = whole(0, 3 * static_cast<int>(shape.cells()) - 1);
    return array_from(backend, shape, precision, [&] { return countdown-- == 0 ? odd : real(-1, 1); });
  }

  // One that fits `side`, with more padding if need be.
  Window window(Index side, int most_taps) {
    Window window{whole(1, most_taps), pick<Index>({1, 1, 1, 2, 2, 3, 5}), pick<Index>({1, 1, 1, 2, 3}),
                  pick<Index>({0, 0, 1, 2, 5}), pick<Index>({0, 0, 1, 2, 5})};
    window.after = std::max(window.after, window.span() - window.before - side);
    return window;
  }

 private:
  std::uint64_t key_;
  Index throws_ = 0;
};

}  // namespace cnum::test
