// MiniVM, the one expression engine. Output functions, image expressions, the classic instructions and `dynamics` all
// become a Graph: a list of nodes, each a function of earlier ones. A graph holds no numbers but refers to parameters,
// so what a back end has made of it serves again when only the numbers change.
//
// A node has a value at every cell of the endless plane. Only `input` and `bounded` know where the image ends: they
// follow the operation's boundary outside it. Every node's value is rounded to the operation's precision. `+ - * /`,
// `sqrt` and all that compares or selects give the same bits on every back end; `stencil`, `power`, `modulo` and the
// transcendental functions agree within rounding, and exactly where the result is a small whole number.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "backends/base/draws.h"
#include "backends/ir/taps.h"

namespace cnum::minivm {

// Functions of the values a, b and c of one cell: X(opcode, spelling in CDO, operands, gives a truth, formula). The
// last two are defined only for the operands that draws.h names.
#define CNUM_CELL_FUNCTIONS(X)                                                        \
  X(negate, "-", 1, false, (-a))                                                      \
  X(abs, "abs", 1, false, std::abs(a))                                                \
  X(sat, "sat", 1, false, (a < -1 ? -1 : a > 1 ? 1 : a))                              \
  X(sign, "sign", 1, false, (a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a))                \
  X(sqrt, "sqrt", 1, false, std::sqrt(a))                                             \
  X(exp, "exp", 1, false, std::exp(a))                                                \
  X(log, "log", 1, false, std::log(a))                                                \
  X(tanh, "tanh", 1, false, std::tanh(a))                                             \
  X(sigmoid, "sigmoid", 1, false, (1 / (1 + std::exp(-a))))                           \
  X(sin, "sin", 1, false, std::sin(a))                                                \
  X(cos, "cos", 1, false, std::cos(a))                                                \
  X(floor, "floor", 1, false, std::floor(a))                                          \
  X(round, "round", 1, false, std::round(a))                                          \
  X(bipolar, "bipolar", 1, false, (a > 0 ? 1 : -1))                                   \
  X(logical_not, "not", 1, true, (!(a > 0)))                                          \
  X(add, "+", 2, false, (a + b))                                                      \
  X(subtract, "-", 2, false, (a - b))                                                 \
  X(multiply, "*", 2, false, (a * b))                                                 \
  X(divide, "/", 2, false, (a / b))                                                   \
  X(modulo, "%", 2, false, floored_modulo(a, b))                                      \
  X(power, "^", 2, false, std::pow(a, b))                                             \
  X(atan2, "atan2", 2, false, std::atan2(a, b))                                       \
  X(hypot, "hypot", 2, false, std::hypot(a, b))                                       \
  X(min, "min", 2, false, (a < b || a != a ? a : b))                                  \
  X(max, "max", 2, false, (a > b || a != a ? a : b))                                  \
  X(less, "<", 2, true, (a < b))                                                      \
  X(less_equal, "<=", 2, true, (a <= b))                                              \
  X(greater, ">", 2, true, (a > b))                                                   \
  X(greater_equal, ">=", 2, true, (a >= b))                                           \
  X(equal, "==", 2, true, (a == b))                                                   \
  X(not_equal, "!=", 2, true, (a != b))                                               \
  X(logical_and, "and", 2, true, (a > 0 && b > 0))                                    \
  X(logical_or, "or", 2, true, (a > 0 || b > 0))                                      \
  X(clamp, "clamp", 3, false, (b != b || c != c ? b + c : a < b ? b : a > c ? c : a)) \
  X(select, "?", 3, false, (a > 0 ? b : c))                                           \
  X(uniform, "uniform", 3, false, cnum::draws::uniform(a, b, c))                      \
  X(normal, "normal", 3, false, cnum::draws::normal(a, b, c))

enum class Opcode : std::uint8_t {
  parameter,  // The number that parameter Node::index has.
  input,      // The operation's input number Node::index.
  row,        // The cell's row, counting on past the image's edge.
  col,        // Likewise its column.
  stencil,    // The sum over Graph::stencils[Node::index] of weight * (operand at that neighbour).
  bounded,    // Its operand inside the image, and what the boundary makes of that outside.
#define CNUM_OPCODE(opcode, spelling, operands, truth, formula) opcode,
  CNUM_CELL_FUNCTIONS(CNUM_OPCODE)
#undef CNUM_OPCODE
};

struct CellFunction {
  Opcode opcode;
  std::string_view name;
  std::string_view spelling;
  int operands;
  bool gives_truth;
};

inline constexpr std::array kCellFunctions{
#define CNUM_ENTRY(opcode, spelling, operands, truth, formula) \
  CellFunction{Opcode::opcode, #opcode, spelling, operands, truth},
    CNUM_CELL_FUNCTIONS(CNUM_ENTRY)
#undef CNUM_ENTRY
};

constexpr bool is_cell_function(Opcode opcode) { return opcode > Opcode::bounded; }

constexpr const CellFunction& cell_function(Opcode opcode) {
  return kCellFunctions[static_cast<std::size_t>(opcode) - static_cast<std::size_t>(kCellFunctions[0].opcode)];
}

constexpr int operand_count(Opcode opcode) {
  if (is_cell_function(opcode)) return cell_function(opcode).operands;
  return opcode == Opcode::stencil || opcode == Opcode::bounded ? 1 : 0;
}

// The remainder that has its divisor's sign.
template <class Real>
constexpr Real floored_modulo(Real a, Real b) {
  const Real remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

// The definition of a cell function.
template <class Real>
constexpr Real apply(Opcode opcode, Real a, Real b = 0, Real c = 0) {
  switch (opcode) {
#define CNUM_CASE(opcode, spelling, operands, truth, formula) \
  case Opcode::opcode:                                        \
    return static_cast<Real>(formula);
    CNUM_CELL_FUNCTIONS(CNUM_CASE)
#undef CNUM_CASE
    default:
      return 0;
  }
}

using NodeId = std::int32_t;
using ParameterId = std::int32_t;
using Parameters = std::vector<double>;

struct Node {
  Opcode opcode = Opcode::parameter;
  std::array<NodeId, 3> operands{};  // The first operand_count(opcode) count, and name earlier nodes.
  std::int32_t index = 0;

  auto operator<=>(const Node&) const = default;
};

// The weight of a plain neighbour, such as a[0,1]: always 1.
inline constexpr ParameterId kUnitWeight = -1;

// A Tap whose weight is a parameter.
struct Weight {
  int down = 0;
  int right = 0;
  ParameterId parameter = kUnitWeight;

  double in(std::span<const double> parameters) const { return parameter == kUnitWeight ? 1 : parameters[parameter]; }
  auto operator<=>(const Weight&) const = default;
};

using Stencil = std::vector<Weight>;

// Such a stencil copies a cell, and keeps the sign of a zero.
inline bool is_plain_neighbour(const Stencil& stencil) {
  return stencil.size() == 1 && stencil.front().parameter == kUnitWeight;
}

// Appends the weights to `parameters`. Equal ones share a parameter, so a back end can see a template's symmetry.
Stencil stencil_of(const Taps& taps, Parameters& parameters);
Taps taps_of(const Stencil& stencil, std::span<const double> parameters);

// No expression is longer, and no node but an `input` is needed further outside the image. In a network, inputs are not
// either. A Map may read an input at any distance up to kMaxSide.
inline constexpr std::size_t kMaxNodes = 1'000'000;
inline constexpr int kMaxMargin = 255;

struct Graph {
  std::vector<Node> nodes;        // Each is needed by a result.
  std::vector<Stencil> stencils;  // None is empty.
  std::vector<NodeId> results;

  bool uses(Opcode opcode) const;
  bool knows_place() const { return uses(Opcode::row) || uses(Opcode::col); }
  bool operator==(const Graph&) const = default;
};

struct Program : Graph {
  Parameters parameters;

  bool operator==(const Program&) const = default;
};

// The program whose result is `function` of its one input; or with Opcode::input, that input itself.
Program unary(Opcode function);

// The value of each node, in doubles, in an image of one cell. The program has no stencil.
void evaluate(const Program& program, std::span<const double> inputs, std::vector<double>& values);

// Numbers the graph's inputs from 0, and gives their old numbers: first `leading`, then the others that it reads.
std::vector<int> renumber_inputs(Graph& graph, std::vector<int> leading = {});

// For each node, how far around a block of cells it is needed for the results on that block. Throws Error past
// kMaxMargin.
std::vector<Margin> margins_of(const Graph& graph);

// How far from a cell the results there look: the margin that encloses all others.
Margin reach_of(const Graph& graph);
// Likewise, but with the cells that `boundary` reflects into view.
Margin reach_of(const Graph& graph, Boundary::Kind boundary);
Margin reach_of(const Stencil& stencil);

}  // namespace cnum::minivm
