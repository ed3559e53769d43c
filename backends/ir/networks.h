// Genes and dynamics, as their equations define them. The passes turn each into an ir::Step. Arrays are as for a Map.
#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "backends/ir/map.h"

namespace cnum {

enum class Method : std::uint8_t {
  euler,
  heun,
  rk4,
  merson,     // Of fourth order, in five stages. It is stable along the imaginary axis too.
  chebyshev,  // Runge-Kutta-Chebyshev, of second order. With s stages it is stable for h |eigenvalue| < 0.65 (s^2 - 1).
  discrete,   // For Dynamics: the program gives the next state itself, and x' is (next - x) / step.
};

// What genes and dynamics share. Their arrays all have this precision.
struct Stepping {
  Shape shape;
  Precision precision = Precision::f32;
  Boundary boundary;
  Method method = Method::euler;
  double step = 0.1;  // h, in time units; positive.
  ArrayPtr mask;      // If there is one, x' is 0 wherever it is not positive.
  int stages = 0;     // Of Method::chebyshev: at least 2.
  // For Dynamics that are not discrete. The run then has twice the layers: after the state come the sums, over its
  // steps, of the size of each step's estimated error. That takes one more stage, but not with Method::merson.
  bool estimates_error = false;
  // For discrete Dynamics that stand for a loop of assignments. Each step then gives the bits that Maps would, with
  // denormal numbers kept, and a state that is infinite or NaN is no error.
  bool is_exact = false;
};

// An array, or a number that stands for a constant one (and so has the boundary outside it too).
using Field = std::variant<double, ArrayPtr>;

// Each cell's own copy of each weight is weight * (1 + sigma * normal_at(key, cell_index(...))).
struct Mismatch {
  enum class Part : std::uint8_t { z, feedback, control };
  double sigma = 0;
  std::uint64_t seed = 1;

  // By the weight's place, so that a cell keeps its errors when another weight becomes zero. z is at (0, 0).
  std::uint64_t key(Part part, const Tap& tap) const;
};

// Products of two fixed-point numbers have twice the fraction bits, and a double must hold their sums exactly.
inline constexpr int kMaxFractionBits = 20;

// x' = -x + sum(A * y) + sum(B * u) + z + bias. At a fixed boundary u, x and y all have its value outside; at the
// others, y outside is the y of the cell that stands for that place.
struct Gene {
  // For a gradient. A template that has variables takes the place of its taps, zeros and all.
  struct Variables {
    Variable z = 0, input = 0, start = 0, bias = 0;
    Matrix feedback, control;
  };

  Stepping stepping;
  double z = 0;
  Taps feedback;                          // A
  Taps control;                           // B
  std::optional<minivm::Program> output;  // y from its one input x; none means clamp(x, -1, 1).
  Field input;                            // U
  Field start;                            // X0
  Field bias;
  std::optional<Mismatch> mismatch;
  // Fixed-point Euler, computed and given in f64 at either precision. With q(v) = floor(v * 2^bits + 1/2) / 2^bits:
  //   x = q(X0),   y = q(output(x)),   x <- q(q(1 - h) x + sum(q(hA) * y) + sum(q(hB) * q(u)) + q(h (z + bias))),
  // and a fixed boundary's value is rounded too.
  std::optional<int> bits;

  // If they differ. They then take the place of the stepping's boundary, which is their ir::base_of().
  std::optional<Sides> sides;
  std::shared_ptr<const Variables> variables;
};

// Where in a run the rates are taken.
struct Instant {
  std::int64_t step = 0;
  double share = 0;  // Of that step, from 0 to 1.
  // A term that is 0 in all other rates of the step, and has this factor in these, adds just h times itself. It is 0
  // but in the last rates of Euler's, Heun's and the classical method, and means nothing if errors are estimated.
  double alone = 0;
};

// Parameters that change in the course of a run. None is a stencil's weight.
struct Signals {
  std::vector<minivm::ParameterId> parameters;
  std::function<void(const Instant&, std::span<double> values)> at;
};

// Layers that evolve together: result i of the program is the rate of input i. Inputs after the layers are constant.
// `row` and `col` are images like any other here, with the boundary around them.
struct Dynamics {
  Stepping stepping;
  minivm::Program rates;
  Arrays inputs;
  Signals signals;
};

}  // namespace cnum
