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
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "backends/base/draws.h"
#include "backends/ir/taps.h"

namespace cnum::minivm {

// Functions of the values a, b and c of one cell: X(opcode, spelling in CDO, operands, gives a truth, formula, slopes).
// The slopes are by each operand in turn, as the terms of terms.h, and v is the function's value. The last two
// functions are defined only for the operands that draws.h names.
#define CNUM_CELL_FUNCTIONS(X)                                                                                 \
  X(negate, "-", 1, false, (-a), -1)                                                                           \
  X(abs, "abs", 1, false, std::abs(a), sign(a))                                                                \
  X(sat, "sat", 1, false, (a < -1 ? -1 : a > 1 ? 1 : a), v == a)                                               \
  X(sign, "sign", 1, false, (a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a), 0)                                      \
  X(sqrt, "sqrt", 1, false, std::sqrt(a), 0.5 / v)                                                             \
  X(exp, "exp", 1, false, std::exp(a), v)                                                                      \
  X(log, "log", 1, false, std::log(a), 1 / a)                                                                  \
  X(tanh, "tanh", 1, false, std::tanh(a), 1 - v * v)                                                           \
  X(sigmoid, "sigmoid", 1, false, (1 / (1 + std::exp(-a))), v*(1 - v))                                         \
  X(sin, "sin", 1, false, std::sin(a), cos(a))                                                                 \
  X(cos, "cos", 1, false, std::cos(a), -sin(a))                                                                \
  X(floor, "floor", 1, false, std::floor(a), 0)                                                                \
  X(round, "round", 1, false, std::round(a), 0)                                                                \
  X(bipolar, "bipolar", 1, false, (a > 0 ? 1 : -1), 0)                                                         \
  X(logical_not, "not", 1, true, (!(a > 0)), 0)                                                                \
  X(add, "+", 2, false, (a + b), 1, 1)                                                                         \
  X(subtract, "-", 2, false, (a - b), 1, -1)                                                                   \
  X(multiply, "*", 2, false, (a * b), b, a)                                                                    \
  X(divide, "/", 2, false, (a / b), 1 / b, -v / b)                                                             \
  X(modulo, "%", 2, false, floored_modulo(a, b), 1, (v - a) / b)                                               \
  X(power, "^", 2, false, std::pow(a, b), b* pow(a, b - 1), choose(v != 0, v * log(a), 0))                     \
  X(atan2, "atan2", 2, false, std::atan2(a, b), b / hypot(a, b) / hypot(a, b), -a / hypot(a, b) / hypot(a, b)) \
  X(hypot, "hypot", 2, false, std::hypot(a, b), choose(v, a / v, 0), choose(v, b / v, 0))                      \
  X(min, "min", 2, false, (a < b || a != a ? a : b), v == a, v != a)                                           \
  X(max, "max", 2, false, (a > b || a != a ? a : b), v == a, v != a)                                           \
  X(less, "<", 2, true, (a < b), 0)                                                                            \
  X(less_equal, "<=", 2, true, (a <= b), 0)                                                                    \
  X(greater, ">", 2, true, (a > b), 0)                                                                         \
  X(greater_equal, ">=", 2, true, (a >= b), 0)                                                                 \
  X(equal, "==", 2, true, (a == b), 0)                                                                         \
  X(not_equal, "!=", 2, true, (a != b), 0)                                                                     \
  X(logical_and, "and", 2, true, (a > 0 && b > 0), 0)                                                          \
  X(logical_or, "or", 2, true, (a > 0 || b > 0), 0)                                                            \
  X(clamp, "clamp", 3, false,                                                                                  \
    (b != b || c != c ? b + c                                                                                  \
     : a < b          ? b                                                                                      \
     : a > c          ? c                                                                                      \
                      : a),                                                                                             \
    v == a, v != a && v == b, v != a && v != b)                                                                \
  X(select, "?", 3, false, (a > 0 ? b : c), 0, a > 0, !a)                                                      \
  X(uniform, "uniform", 3, false, cnum::draws::uniform(a, b, c), 0)                                            \
  X(normal, "normal", 3, false, cnum::draws::normal(a, b, c), 0)

enum class Opcode : std::uint8_t {
  parameter,  // The number that parameter Node::index has.
  input,      // The operation's input number Node::index.
  row,        // The cell's row, counting on past the image's edge.
  col,        // Likewise its column.
  stencil,    // The sum over Graph::stencils[Node::index] of weight * (operand at that neighbour).
  bounded,    // Its operand inside the image, and what the boundary makes of that outside.
#define CNUM_OPCODE(opcode, spelling, operands, truth, formula, ...) opcode,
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
#define CNUM_ENTRY(opcode, spelling, operands, truth, formula, ...) \
  CellFunction{Opcode::opcode, #opcode, spelling, operands, truth},
    CNUM_CELL_FUNCTIONS(CNUM_ENTRY)
#undef CNUM_ENTRY
};

constexpr bool is_cell_function(Opcode opcode) { return opcode > Opcode::bounded; }

constexpr const CellFunction& cell_function(Opcode opcode) {
  return kCellFunctions[static_cast<std::size_t>(opcode) - static_cast<std::size_t>(kCellFunctions[0].opcode)];
}

// Null if there is none.
constexpr const CellFunction* cell_function_spelt(std::string_view spelling, int operands) {
  for (const CellFunction& function : kCellFunctions) {
    if (function.spelling == spelling && function.operands == operands) return &function;
  }
  return nullptr;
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
#define CNUM_CASE(opcode, spelling, operands, truth, formula, ...) \
  case Opcode::opcode:                                             \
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
// The parameters that a gradient may be taken by. None of them stands for a second number that happens to be equal.
using Variables = std::map<ParameterId, Variable>;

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
  Variables variables;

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
