// Seeded cases with wide stencils, which are the same on every back end.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/backends/dice.h"

namespace cnum::test::wide {

enum class Weights : std::uint8_t { positive, signed_, whole, separable, whole_separable };
enum class Cells : std::uint8_t { noise, constant, whole, large_whole, mostly_whole, patch, spike, fading, extreme };

// They reach `least` cells each way, or a few more.
Taps wide_taps(Dice& dice, Weights kind, int least = 10);

Map stencil_map(const Taps& taps, const ArrayPtr& operand, const Boundary& boundary);

// One stencil on one array, which at times has NaNs or infinities.
class SumCase {
 public:
  SumCase(int number, Weights of_weights, Cells of_cells, std::optional<Shape> given = {});

  std::string description() const;
  Map map_on(Backend& backend) const;
  // It holds each sum against `ref`, to the size of its own terms. So zeros stay zeros, and a huge cell spoils nothing
  // far from it.
  std::function<void(const std::vector<double>&)> checker() const;

  int seed;
  Weights weights;
  Cells kind;
  Shape shape;
  Precision precision;
  Boundary boundary;
  Taps taps;

 private:
  Dice dice_;
};

// A wide stencil of a computed value, within an expression. All numbers are whole, so the result is exact.
Map nested_map(Backend& backend, int seed);

// B is wide, and so is A if it `feeds_back`.
Gene wide_gene(Backend& backend, int seed, const Shape& shape, bool feeds_back);

}  // namespace cnum::test::wide
