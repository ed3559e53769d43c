// The networks by which the GPU's speed is judged.
#pragma once

#include "backends/ir/minivm_builder.h"
#include "tests/backends/dice.h"

namespace cnum::test {

inline Gene dense_gene(const Shape& shape, int radius, Boundary::Kind boundary) {
  Dice dice(1);
  Gene gene{{shape, Precision::f32, {boundary}, Method::euler, 0.5}};
  for (int down = -radius; down <= radius; ++down) {
    for (int right = -radius; right <= radius; ++right) gene.feedback.push_back({down, right, dice.real(-0.1, 0.1)});
  }
  return gene;
}

// Its two inputs are left to the caller.
inline Dynamics gray_scott(const Shape& shape) {
  using enum minivm::Opcode;
  minivm::Builder b;
  const auto times = [&](double number, minivm::NodeId node) { return b.apply(multiply, b.constant(number), node); };
  const Taps laplace{{-1, 0, 1}, {0, -1, 1}, {0, 0, -4}, {0, 1, 1}, {1, 0, 1}};
  const minivm::NodeId u = b.input(0);
  const minivm::NodeId v = b.input(1);
  const minivm::NodeId reaction = b.apply(multiply, b.apply(multiply, u, v), v);
  const minivm::NodeId feed = times(0.035, b.apply(subtract, b.constant(1), u));
  const std::array rates{
      b.apply(add, b.apply(subtract, times(0.16, b.stencil(u, laplace)), reaction), feed),
      b.apply(subtract, b.apply(add, times(0.08, b.stencil(v, laplace)), reaction), times(0.095, v))};
  return {{shape, Precision::f32, {Boundary::Kind::periodic}, Method::euler, 1}, b.extract(rates)};
}

}  // namespace cnum::test
